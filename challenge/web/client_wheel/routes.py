"""The download of the client wheel, and the API route that gives its URL."""

import io

from django.conf import settings
from django.http import FileResponse, HttpRequest
from django.urls import reverse
from django.views.decorators.http import require_safe
from ninja import Field, Router, Schema

from irmaboard.challenge.core.exceptions import NotFoundError
from irmaboard.challenge.web.client_wheel.builder import get_client_wheel

router = Router(tags=["Client"])


class ClientWheel(Schema):
    url: str = Field(description="Give it to `pip install`. It changes with the client's code.")


def get_wheel_url() -> str:
    return settings.SITE_URL + reverse("client_wheel", args=[get_client_wheel().file_name])


@router.get(
    "/client",
    auth=None,
    response=ClientWheel,
    operation_id="get_client",
    summary="Get the URL of this site's client wheel",
)
def describe_client(request: HttpRequest) -> dict[str, str]:
    return {"url": get_wheel_url()}


@require_safe
def download_wheel(request: HttpRequest, file_name: str) -> FileResponse:
    wheel = get_client_wheel()
    if file_name != wheel.file_name:
        raise NotFoundError.from_message(
            f"This site has another version of the client. Run: pip install {get_wheel_url()}",
            code="client_wheel_not_found",
        )
    return FileResponse(io.BytesIO(wheel.content), as_attachment=True, filename=wheel.file_name)

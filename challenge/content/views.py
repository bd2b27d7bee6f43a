"""The organizers' page of extra files and page images, and the route that serves those images."""

from django.contrib.auth.decorators import login_required
from django.http import FileResponse, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.utils.cache import get_conditional_response

from irmaboard.challenge.content.image_encoding import get_content_type
from irmaboard.challenge.content.selectors import (
    get_page_image,
    list_image_uses,
    list_image_warnings,
)
from irmaboard.challenge.core.storage.files import file_storage
from irmaboard.challenge.tasks.selectors import resolve_context
from irmaboard.challenge.web.context import get_organizer_page_context


@login_required
def show_content(request: HttpRequest, slug: str) -> HttpResponse:
    """List the extra files and the page images, with forms that upload more."""
    page_context = get_organizer_page_context(request, slug)
    challenge = page_context.challenge
    return page_context.render_page(
        "content/content.html",
        extra_files=challenge.extra_files.select_related("phase").order_by("name"),
        image_uses=list_image_uses(challenge),
        image_warnings=list_image_warnings(challenge),
    )


def serve_page_image(request: HttpRequest, slug: str, name: str) -> HttpResponseBase:
    """Send the image `name`. Browsers revalidate it, since its audience and content can change."""
    context = resolve_context(request.user, slug)
    image = get_page_image(context.challenge, context.role, name)
    etag = f'"{image.file["sha256"]}"'
    response = get_conditional_response(request, etag) or FileResponse(
        file_storage.open_stream(image.file["name"]),
        content_type=get_content_type(image.name),
        filename=image.name,
    )
    response["ETag"] = etag
    return response

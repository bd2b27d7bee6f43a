"""The API route that downloads a static archive."""

from django.http import FileResponse
from ninja import Router

from irmaboard.challenge.archives.services import get_archive_download
from irmaboard.challenge.datasets.responses import build_download_response
from irmaboard.challenge.tasks.selectors import resolve_organizer_context
from irmaboard.challenge.web.authentication import TokenRequest

router = Router(tags=["Organizing"])


@router.get(
    "/challenges/{slug}/archive",
    operation_id="download_archive",
    summary="Static archive",
    description=(
        "The zip of the public pages that `make-archive` has a worker build. The response is 404 "
        "until it is ready, and 409 if the job has failed."
    ),
)
def download_archive(request: TokenRequest, slug: str) -> FileResponse:
    download = get_archive_download(resolve_organizer_context(request.auth, slug))
    return build_download_response(request, f"{slug}-archive.zip", download)

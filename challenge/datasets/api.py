"""API routes that list and send a participant's downloads."""

from django.http import FileResponse
from django.utils import timezone
from ninja import Router, Schema
from ninja.errors import AuthenticationError

from irmaboard.challenge import policy
from irmaboard.challenge.core.exceptions import PermissionDeniedError
from irmaboard.challenge.datasets.downloads import get_download, list_downloads
from irmaboard.challenge.datasets.responses import build_download_response
from irmaboard.challenge.tasks.selectors import resolve_context
from irmaboard.challenge.web.authentication import Bearer, TokenRequest, allow_anonymous

router = Router(tags=["Data"])


class DataFile(Schema):
    name: str
    about: str
    size: int
    sha256: str


class DataFiles(Schema):
    phase: str
    files: list[DataFile]


@router.get(
    "/challenges/{slug}/data",
    operation_id="challenge_datasets_api_list_files",
    summary="List Files",
    description="The files that you can download now.",
    response=DataFiles,
)
def list_files(request: TokenRequest, slug: str, phase: str = "") -> DataFiles:
    context = resolve_context(request.auth, slug, phase)
    policy.require_data_access(context.role)
    files = [
        DataFile(name=name, about=file.description, size=file.size, sha256=file.sha256)
        for name, file in list_downloads(context.role, context.phase, timezone.now()).items()
    ]
    return DataFiles(phase=context.phase.slug, files=files)


@router.get(
    "/challenges/{slug}/data/{name}",
    operation_id="challenge_datasets_api_download",
    summary="Download",
    description="One of them. `Range: bytes=N-` resumes it. A public extra file needs no token.",
    auth=[Bearer(), allow_anonymous],
)
def download_file(request: TokenRequest, slug: str, name: str, phase: str = "") -> FileResponse:
    context = resolve_context(request.auth, slug, phase)
    try:
        file = get_download(context.role, context.phase, name, timezone.now())
    except PermissionDeniedError:
        if context.role.user_id is None:
            raise AuthenticationError from None
        raise
    return build_download_response(request, name, file)

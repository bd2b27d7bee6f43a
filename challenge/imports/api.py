"""API routes that upload dataset files and report on their import."""

from typing import Any, Literal

from django.utils import timezone
from ninja import Router, Schema, Status
from ninja.security import django_auth
from pydantic import ConfigDict, Field

from irmaboard.challenge.imports import services
from irmaboard.challenge.imports.models import TRAINING, Upload
from irmaboard.challenge.imports.report import DataReport, build_data_report
from irmaboard.challenge.imports.selectors import get_latest_import, list_set_states
from irmaboard.challenge.tasks.selectors import resolve_organizer_context
from irmaboard.challenge.web.authentication import Bearer, TokenRequest
from irmaboard.challenge.web.raw_bodies import RAW_BODY_SCHEMA, get_content_length

router = Router(tags=["Organizing"])


class UploadDetail(Schema):
    model_config = ConfigDict(title="Uploaded")

    id: int
    part: str
    kind: str
    name: str
    size: int
    sha256: str

    @staticmethod
    def resolve_part(upload: Upload) -> str:
        return upload.phase.slug if upload.phase else TRAINING


class ImportStatus(Schema):
    model_config = ConfigDict(title="Files")

    files: list[UploadDetail]
    pending: list[str] = Field(description="The sets whose files are not imported as they are now.")
    unimported: list[int] = Field(description="The ids of the files that are not imported.")
    status: Literal["queued", "running", "done", "failed", "cancelled"] | None
    progress: dict[str, Any]
    reason: str = Field(description="Why the import failed, such as missing or damaged images.")
    report: DataReport | None


@router.put(
    "/challenges/{slug}/files/{part}/{kind}/{name}",
    operation_id="challenge_imports_api_upload",
    summary="Upload",
    description=(
        "Send one file as the request's body, as `curl -T` does. `part` is `training` or a phase."
    ),
    response={201: UploadDetail},
    auth=[Bearer(), django_auth],
    openapi_extra={"requestBody": RAW_BODY_SCHEMA},
)
def upload_file(
    request: TokenRequest, slug: str, part: str, kind: Upload.Kind, name: str
) -> Status[Upload]:
    return Status(
        201,
        services.upload_file(
            user=request.auth,
            slug=slug,
            set_name=part,
            kind=kind,
            name=name,
            size=get_content_length(request),
            read=request.read,
            now=timezone.now(),
        ),
    )


@router.get(
    "/challenges/{slug}/files",
    operation_id="challenge_imports_api_files",
    summary="Files",
    description="The uploads, the state of their import, and the data report.",
    url_name="files",
    response=ImportStatus,
)
def get_import_status(request: TokenRequest, slug: str) -> dict[str, Any]:
    context = resolve_organizer_context(request.auth, slug)
    latest_import = get_latest_import(context.challenge)
    states = list_set_states(context.challenge, timezone.now())
    return {
        "files": context.challenge.uploads.select_related("phase").order_by("pk"),
        "pending": [state.name for state in states if state.is_pending],
        "unimported": [upload.pk for state in states for upload in state.new_uploads],
        "status": latest_import and latest_import.job.state,
        "progress": latest_import.job.progress if latest_import else {},
        "reason": latest_import.job.failure_message if latest_import else "",
        "report": build_data_report(context),
    }

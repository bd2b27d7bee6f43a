"""API routes that upload and list extra files and page images."""

from typing import Any

from django.utils import timezone
from ninja import Router, Schema, Status
from ninja.security import django_auth
from pydantic import ConfigDict, Field

from irmaboard.challenge.content import services
from irmaboard.challenge.content.forms import Audience, ExtraFileSettings
from irmaboard.challenge.content.models import ExtraFile, PageImage
from irmaboard.challenge.content.selectors import (
    get_extra_file_settings,
    list_image_uses,
    list_image_warnings,
)
from irmaboard.challenge.core.markdown import build_image_snippet
from irmaboard.challenge.datasets.extra_files import list_accessible_extra_files
from irmaboard.challenge.tasks.selectors import resolve_context, resolve_organizer_context
from irmaboard.challenge.web.authentication import Bearer, TokenRequest, allow_anonymous
from irmaboard.challenge.web.raw_bodies import RAW_BODY_SCHEMA, get_content_length
from irmaboard.evaluation.validation import validate_model

router = Router(tags=["Organizing"])
_UPLOAD_HELP = (
    "Send the file as the request's body, as `curl -T` does. It replaces the file of that name. "
    "With `replaces`, the response is 409 unless that is the present file's SHA-256, or `none` for "
    "a new name."
)


class ExtraFileDetail(Schema):
    model_config = ConfigDict(title="ExtraFile")

    name: str
    description: str
    audience: Audience
    with_phase: str
    size: int
    sha256: str
    withheld_reason: str = Field(description="Unless it is empty, only organizers get the file.")


class PageImageDetail(Schema):
    model_config = ConfigDict(title="PageImage")

    name: str
    size: int
    sha256: str
    markdown: str = Field(description="Shows the image in a page or an announcement.")


class PageImageUse(PageImageDetail):
    model_config = ConfigDict(title="PageImageUse")

    used_in: list[str]


class PageImageList(Schema):
    model_config = ConfigDict(title="PageImages")

    images: list[PageImageUse]
    warnings: list[str] = Field(description="Images that are on another host, or not uploaded.")


@router.get(
    "/challenges/{slug}/extra-files",
    operation_id="list_extra_files",
    summary="List Extra Files",
    description="Those that you can download now, from `/challenges/{slug}/data/{name}`.",
    url_name="extra_files",
    response=list[ExtraFileDetail],
    auth=[Bearer(), allow_anonymous],
    tags=["Data"],
)
def list_extra_files(request: TokenRequest, slug: str) -> list[dict[str, Any]]:
    context = resolve_context(request.auth, slug)
    rows = list_accessible_extra_files(context.role, context.challenge, timezone.now())
    return list(map(_serialize_extra_file, rows))


@router.put(
    "/challenges/{slug}/extra-files/{name}",
    operation_id="upload_extra_file",
    summary="Upload Extra File",
    description=f"{_UPLOAD_HELP} A replaced file keeps each setting that you omit.",
    response={201: ExtraFileDetail},
    auth=[Bearer(), django_auth],
    openapi_extra={"requestBody": RAW_BODY_SCHEMA},
)
def upload_extra_file(
    request: TokenRequest,
    slug: str,
    name: str,
    description: str | None = None,
    audience: Audience | None = None,
    with_phase: str | None = None,
    replaces: str = "",
) -> Status[dict[str, Any]]:
    values = {"description": description, "audience": audience, "with_phase": with_phase}
    form = validate_model(
        ExtraFileSettings, {key: value for key, value in values.items() if value is not None}
    )
    upload = _build_upload_request(request, slug, name, replaces)
    extra_file = services.upload_extra_file(upload, form.get_submitted_fields())
    return Status(201, _serialize_extra_file(extra_file))


@router.get(
    "/challenges/{slug}/page-images",
    operation_id="list_page_images",
    summary="List Page Images",
    description="The uploaded images, with their Markdown and the texts that show them.",
    url_name="page_images",
    response=PageImageList,
)
def list_page_images(request: TokenRequest, slug: str) -> dict[str, Any]:
    challenge = resolve_organizer_context(request.auth, slug).challenge
    uses = list_image_uses(challenge)
    return {
        "images": [_serialize_image(image) | {"used_in": titles} for image, titles in uses],
        "warnings": list_image_warnings(challenge),
    }


@router.put(
    "/challenges/{slug}/page-images/{name}",
    operation_id="upload_page_image",
    summary="Upload Page Image",
    description=f"{_UPLOAD_HELP} It is stored as JPEG or PNG, without metadata.",
    response={201: PageImageDetail},
    auth=[Bearer(), django_auth],
    openapi_extra={"requestBody": RAW_BODY_SCHEMA},
)
def upload_page_image(
    request: TokenRequest, slug: str, name: str, replaces: str = ""
) -> Status[dict[str, Any]]:
    image = services.upload_page_image(_build_upload_request(request, slug, name, replaces))
    return Status(201, _serialize_image(image))


def _build_upload_request(
    request: TokenRequest, slug: str, name: str, replaces: str
) -> services.UploadRequest:
    size = get_content_length(request)
    return services.UploadRequest(request.auth, slug, name, size, request.read, replaces)


def _serialize_extra_file(row: ExtraFile) -> dict[str, Any]:
    fields = {"name": row.name, "withheld_reason": row.withheld_reason}
    return {**row.file, **fields, **get_extra_file_settings(row)}


def _serialize_image(image: PageImage) -> dict[str, Any]:
    return {**image.file, "name": image.name, "markdown": build_image_snippet(image.name)}

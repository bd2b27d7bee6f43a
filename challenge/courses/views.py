"""Organizers' pages and downloads: the class list and the grade sheet."""

from base64 import b64decode, b64encode
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.core.files.uploadedfile import UploadedFile
from django.http import Http404, HttpResponse
from django.shortcuts import redirect
from django.utils.http import content_disposition_header

from irmaboard.challenge.core.exceptions import ConflictError, get_status_code
from irmaboard.challenge.courses import exports, selectors
from irmaboard.challenge.courses.grade_sheet import GradeSheet, list_references
from irmaboard.challenge.courses.list_table import MAX_FILE_BYTES
from irmaboard.challenge.courses.models import GradeReference
from irmaboard.challenge.courses.reader import IdentifierColumnError
from irmaboard.challenge.courses.services import enroll_class
from irmaboard.challenge.courses.spreadsheets import CONTENT_TYPES
from irmaboard.challenge.web.authentication import AuthenticatedRequest
from irmaboard.challenge.web.context import PageContext, get_organizer_page_context
from irmaboard.evaluation.problems import InputError
from irmaboard.evaluation.readers.files.input_file import InputFile


@login_required
def show_class_list(request: AuthenticatedRequest, slug: str) -> HttpResponse:
    """Show the class list. A POST previews an uploaded list or, with `digest`, enrolls it."""
    page_context = get_organizer_page_context(request, slug)
    if request.method != "POST":
        return _render_class_list(page_context)
    file = None
    try:
        file = _read_posted_file(request)
        return _preview_or_enroll(page_context, request, file)
    except IdentifierColumnError as error:
        return _render_preview(page_context, file, error, columns=error.columns)
    except InputError as error:
        return _render_class_list(page_context, error)


@login_required
def download_class_list(request: AuthenticatedRequest, slug: str, kind: str) -> HttpResponse:
    """Send the class list with the personal links."""
    page_context = get_organizer_page_context(request, slug)
    _require_known_kind(kind)
    data = exports.export_personal_links(page_context, request.user, kind)
    return build_table_response(data, f"{slug}-class-list", kind)


@login_required
def show_grades(request: AuthenticatedRequest, slug: str) -> HttpResponse:
    """Show the grade sheet of the phase that `?phase=` names."""
    page_context = get_organizer_page_context(request, slug)
    return page_context.render_page(
        "courses/grades.html",
        sheet=exports.export_grade_sheet(page_context, request.user, page_context.now),
        references=list_references(page_context),
        has_chosen_reference=GradeReference.objects.filter(phase=page_context.phase).exists(),
        has_mail=settings.IS_MAIL_CONFIGURED,
    )


@login_required
def download_grades(request: AuthenticatedRequest, slug: str, kind: str) -> HttpResponse:
    """Send the grade sheet of the phase that `?phase=` names."""
    page_context = get_organizer_page_context(request, slug)
    _require_known_kind(kind)
    sheet = exports.export_grade_sheet(page_context, request.user, page_context.now)
    return build_grades_response(sheet, kind)


def build_grades_response(sheet: GradeSheet, kind: str) -> HttpResponse:
    """Return `sheet` as an attachment. `kind` is "csv" or "xlsx"."""
    name = f"{sheet.phase.challenge.slug}-grades-{sheet.phase.slug}"
    return build_table_response(exports.serialize_grade_sheet(sheet, kind), name, kind)


def build_table_response(data: bytes, stem: str, kind: str) -> HttpResponse:
    """Return `data` as an attachment named `stem`, with the extension `kind`."""
    disposition = content_disposition_header(True, f"{stem}.{kind}")
    return HttpResponse(data, CONTENT_TYPES[kind], headers={"Content-Disposition": disposition})


def read_upload(upload: UploadedFile[bytes]) -> InputFile:
    """Return `upload`, truncated to one byte more than the size that the reader accepts."""
    return InputFile(upload.name or "class list", upload.read(MAX_FILE_BYTES + 1))


def _require_known_kind(kind: str) -> None:
    if kind not in CONTENT_TYPES:
        raise Http404


def _read_posted_file(request: AuthenticatedRequest) -> InputFile:
    """Return the upload, or the copy that its preview sends back. The site stores neither."""
    if upload := request.FILES.get("file"):
        return read_upload(upload)
    try:
        return InputFile(request.POST["file_name"], b64decode(request.POST["content"]))
    except KeyError, ValueError:
        raise InputError.from_message("Choose a file.", code="file_required") from None


def _preview_or_enroll(
    page_context: PageContext, request: AuthenticatedRequest, file: InputFile
) -> HttpResponse:
    challenge, conflict = page_context.challenge, None
    parsed = selectors.parse_upload(page_context, file, request.POST.get("column", ""))
    if digest := request.POST.get("digest"):
        try:
            plan = enroll_class(challenge, parsed, actor=request.user, expected_digest=digest)
        except ConflictError as error:
            conflict = error
        else:
            messages.success(request, f"The class list is saved: {plan.summary}.")
            return redirect("class_list", challenge.slug)
    plan = selectors.plan_enrollment(challenge, parsed)
    return _render_preview(page_context, file, conflict, columns=parsed.columns, plan=plan)


def _render_preview(
    page_context: PageContext,
    file: InputFile | None,
    error: InputError | ConflictError | None,
    **variables: Any,
) -> HttpResponse:
    return page_context.render_page(
        "courses/preview.html",
        status=get_status_code(error) if error else 200,
        file_name=file and file.name,
        content=file and b64encode(file.data).decode(),
        form_error=error,
        has_mail=settings.IS_MAIL_CONFIGURED,
        **variables,
    )


def _render_class_list(page_context: PageContext, error: InputError | None = None) -> HttpResponse:
    states = selectors.list_enrollment_states(page_context)
    return page_context.render_page(
        "courses/class_list.html",
        status=get_status_code(error) if error else 200,
        states=states,
        unconfirmed=[state.enrollment for state in states if state.candidates],
        joined_count=sum(state.status == "joined" for state in states),
        has_mail=settings.IS_MAIL_CONFIGURED,
        form_error=error,
    )

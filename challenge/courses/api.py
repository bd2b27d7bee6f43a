"""API endpoints for the class list and the grade sheet."""

from datetime import datetime
from typing import Any, Literal

from django.http import HttpResponse
from django.utils import timezone
from ninja import File, Form, Router, Schema, UploadedFile
from pydantic import Field

from irmaboard.challenge.courses import exports, selectors
from irmaboard.challenge.courses.grade_sheet import GradeSheet
from irmaboard.challenge.courses.services import enroll_class
from irmaboard.challenge.courses.views import (
    build_grades_response,
    build_table_response,
    read_upload,
)
from irmaboard.challenge.runs.schemas import ColumnDescription
from irmaboard.challenge.tasks.selectors import resolve_organizer_context
from irmaboard.challenge.web.authentication import TokenRequest

router = Router(tags=["Organizing"])


class EnrolledPerson(Schema):
    id: int = Field(alias="enrollment.pk")
    identifier: str = Field(alias="enrollment.identifier")
    name: str = Field(alias="enrollment.name")
    cells: dict[str, str] = Field(alias="enrollment.cells")
    on_list: bool = Field(alias="enrollment.is_listed")
    status: Literal["joined", "not_approved", "invited", "not_invited"]
    link: str = Field(description="The open invitation's URL.")
    username: str
    evidence: str | None = Field(description="Why the account is taken to be this person's.")
    candidates: list[str] = Field(description="Other accounts that may be this person's.")


class ListedPerson(Schema):
    identifier: str
    name: str
    cells: dict[str, str]
    change: Literal["new", "updated", "unchanged"]


class MissingPerson(Schema):
    id: int
    identifier: str
    name: str


class EnrollmentResult(Schema):
    applied: bool
    digest: str = Field(description="Send it with the file to apply exactly this preview.")
    columns: list[str]
    identifier_column: str
    name_columns: list[str]
    notes: list[str] = Field(description="The encoding, and each skipped line.")
    people: list[ListedPerson]
    missing: list[MissingPerson] = Field(description="Still enrolled, but not in this file.")


class Grade(Schema):
    name: str
    identifier: str
    on_list: Literal["yes", "no_longer", "no"]
    cells: dict[str, str]
    username: str
    account_evidence: str
    team: str
    status: Literal["ranked", "not_ranked", "no_run", "not_joined", "no_account"]
    final_score: float | None
    rank: int | None = Field(description="Among the participants' teams.")
    beats_reference: bool | None
    final_run: int | None
    run_count: int
    late_runs: int
    extended_until: datetime | None
    answers: dict[str, str]


class GradeReferenceDetail(Schema):
    label: str
    final_score: float


class Grades(Schema):
    phase: str = Field(alias="phase.slug")
    column: ColumnDescription
    reference: GradeReferenceDetail | None
    provisional: bool = Field(alias="is_provisional")
    warnings: list[str]
    rows: list[Grade]


@router.get(
    "/challenges/{slug}/class-list",
    operation_id="get_class_list",
    summary="Class List",
    description="The enrolled people, with their accounts and personal links.",
    response=list[EnrolledPerson],
)
def get_class_list(request: TokenRequest, slug: str) -> list[selectors.EnrollmentState]:
    return selectors.list_enrollment_states(resolve_organizer_context(request.auth, slug))


@router.post(
    "/challenges/{slug}/class-list",
    operation_id="upload_class_list",
    summary="Enroll",
    description=(
        "Enroll the people in a CSV or XLSX file. `column` names the one with their addresses or "
        "usernames, if that is ambiguous. With `preview`, nothing is saved."
    ),
    response=EnrollmentResult,
)
def upload_class_list(
    request: TokenRequest,
    slug: str,
    file: File[UploadedFile],
    column: Form[str] = "",
    preview: Form[bool] = False,
    digest: Form[str] = "",
) -> dict[str, Any]:
    context = resolve_organizer_context(request.auth, slug)
    parsed = selectors.parse_upload(context, read_upload(file), column)
    if preview:
        plan = selectors.plan_enrollment(context.challenge, parsed)
    else:
        plan = enroll_class(context.challenge, parsed, actor=request.auth, expected_digest=digest)
    return vars(parsed) | {
        "applied": not preview,
        "digest": plan.digest,
        "people": [vars(row) | {"change": plan.changes[row.identifier]} for row in parsed.people],
        "missing": plan.missing,
    }


@router.get(
    "/challenges/{slug}/class-list.{kind}",
    operation_id="download_class_list",
    summary="Personal Links",
    description="The class list with each person's link, for a mail merge.",
)
def download_class_list(
    request: TokenRequest, slug: str, kind: Literal["csv", "xlsx"]
) -> HttpResponse:
    context = resolve_organizer_context(request.auth, slug)
    data = exports.export_personal_links(context, request.auth, kind)
    return build_table_response(data, f"{slug}-class-list", kind)


@router.get(
    "/challenges/{slug}/grades",
    operation_id="get_grades",
    summary="Grade Sheet",
    description=(
        "One row per enrolled person and per other participant, with private scores. `reference` "
        "names the baseline or reference run to compare with, instead of the chosen one."
    ),
    response=Grades,
)
def get_grades(
    request: TokenRequest, slug: str, phase: str = "", reference: str = ""
) -> GradeSheet:
    context = resolve_organizer_context(request.auth, slug, phase)
    exports.require_phase_choice(context, phase)
    return exports.export_grade_sheet(context, request.auth, timezone.now(), reference)


@router.get(
    "/challenges/{slug}/grades.{kind}",
    operation_id="download_grades",
    summary="Grade Sheet File",
    description="The grade sheet as a file.",
)
def download_grades(
    request: TokenRequest,
    slug: str,
    kind: Literal["csv", "xlsx"],
    phase: str = "",
    reference: str = "",
) -> HttpResponse:
    return build_grades_response(get_grades(request, slug, phase, reference), kind)

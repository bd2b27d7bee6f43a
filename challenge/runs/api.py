"""API endpoints for submitting, checking and reading runs."""

from datetime import datetime
from typing import Annotated, Any, Literal

from django.http import FileResponse
from django.utils import timezone
from ninja import File, Form, Router, Schema, Status, UploadedFile
from pydantic import ConfigDict, Field

from irmaboard.challenge.core.pagination import PAGE_SIZE
from irmaboard.challenge.questions.forms import AnswersForm
from irmaboard.challenge.questions.selectors import get_visible_run_answers
from irmaboard.challenge.runs import services
from irmaboard.challenge.runs.columns import get_board_columns
from irmaboard.challenge.runs.forms import RunDescriptionForm
from irmaboard.challenge.runs.schemas import ColumnDescription, MetricValues
from irmaboard.challenge.runs.selectors import (
    VisibleRun,
    get_visible_run,
    get_visible_runs,
    list_runs,
)
from irmaboard.challenge.runs.uploads import (
    RunUpload,
    list_missing_schemes,
    serialize_readings,
    wrap_uploaded_files,
)
from irmaboard.challenge.runs.views import build_run_file_response
from irmaboard.challenge.tasks.selectors import (
    resolve_context,
    resolve_organizer_context,
    resolve_submission_context,
)
from irmaboard.challenge.web.authentication import Bearer, TokenRequest, allow_anonymous
from irmaboard.evaluation.validation import validate_model

router = Router(tags=["Runs"])


class Reading(Schema):
    file: str
    schemes: list[str]
    ignored_columns: list[str]
    notes: list[str] = Field([], description="What was assumed: a class order, or an encoding.")


class CheckResponse(Schema):
    model_config = ConfigDict(title="Checked")

    phase: str
    readings: list[Reading] = Field(description="Which schemes each file was read as.")
    missing_schemes: list[str] = Field(description="If there are any, the run has no total.")


class RunDetail(Schema):
    id: int
    status: Literal["queued", "running", "scored", "failed"]
    readings: list[Reading]
    phase: str
    name: str
    method: str
    link: str
    answers: dict[str, str] = Field(description="By question key. Other teams get public ones.")
    team: str = Field(
        description="On a pseudonymous board, another team's pseudonym, and then `name`, `method` "
        "and `link` are empty."
    )
    late: bool = Field(description="Whether it is from after the deadline, and so is not ranked.")
    submitted_by: str | None = Field(description="The submitter's username. Null for other teams.")
    received_at: datetime
    scores: dict[str, float | None] = Field(
        description="The public value of each scheme's first metric, and `total` if it covers them "
        "all. Null is undefined. Empty in a phase without feedback."
    )
    metrics: MetricValues
    columns: list[ColumnDescription] = Field(description="How the public values are displayed.")
    ladder: bool = Field(description="If so, `scores` are the team's Ladder values after it.")
    intervals: dict[str, tuple[float, float]] = Field(
        description="95% confidence intervals, by column name."
    )
    resampling_unit: Literal["image", "group"] = Field(
        description="`group` if the intervals resample patients, or copies of an image, together."
    )
    error_rates: dict[str, float]
    private_scores: dict[str, float | None] = Field(
        description="For organizers, and after the reveal."
    )
    private_scores_withheld: bool = Field(
        description="For a late run, while another phase or challenge holds the images private."
    )
    private_metrics: MetricValues
    private_intervals: dict[str, tuple[float, float]]
    final: bool | None = Field(description="Whether its team chose it. Null for other teams.")
    exclusion: Literal["", "withdrawn", "hidden", "disqualified"]
    reason: str = Field(description="Why it failed, or is hidden or disqualified.")


class SubmissionResponse(Schema):
    model_config = ConfigDict(title="Accepted")

    id: int
    status: Literal["queued", "running", "scored", "failed"]
    readings: list[Reading]
    missing_schemes: list[str] = Field(description="If there are any, the run has no total.")
    is_new: bool = Field(description="False if your team had sent these labels before.")
    late: bool = Field(description="Whether it is from after the deadline, and so is not ranked.")


class ExtensionDetail(Schema):
    phase: str
    team: str
    closes_at: datetime


class RunList(Schema):
    model_config = ConfigDict(title="Runs")

    count: int
    rows: list[RunDetail]


@router.post(
    "/challenges/{slug}/runs",
    operation_id="challenge_runs_api_submit",
    summary="Submit",
    description=(
        "Submit one run, which may be several files. Sending it again returns the "
        "same run. `scheme` is for files that do not state theirs: a scheme, or "
        "`FILE=SCHEME` for each file. `answers` is a JSON object with the answers to the run "
        "questions, by key. A rejected run is answered with 422 and its "
        "`problems`, one over quota with 429, and one outside the phase's dates with "
        "403. If the phase accepts late runs, `late=true` confirms that a run after your "
        "deadline is sent although it is not ranked."
    ),
    response={202: SubmissionResponse},
)
def submit_run(
    request: TokenRequest,
    slug: str,
    file: File[list[UploadedFile]] = [],  # noqa: B006 - ninja copies defaults
    name: Form[str] = "",
    method: Form[str] = "",
    link: Form[str] = "",
    answers: Form[str] = "",
    scheme: Form[list[str]] = [],  # noqa: B006
    phase: Form[str] = "",
    late: Form[bool] = False,
) -> Status[object]:
    now = timezone.now()
    context = resolve_submission_context(
        request.auth, slug, phase or request.GET.get("phase", ""), now, allow_late=late
    )
    description = validate_model(RunDescriptionForm, {"name": name, "method": method, "link": link})
    raw_answers = validate_model(AnswersForm, {"answers": answers}).answers
    upload = RunUpload(wrap_uploaded_files(file), description, scheme, answers=raw_answers)
    run, is_new = services.submit_run(
        user=request.auth, context=context, upload=upload, received_at=now, allow_late=late
    )
    covered_schemes = {name for reading in run.readings for name in reading["schemes"]}
    missing_names = list_missing_schemes(context.phase, covered_schemes)
    response = {"id": run.pk, "status": run.status, "readings": run.readings, "is_new": is_new}
    return Status(202, response | {"missing_schemes": missing_names, "late": run.is_late})


@router.post(
    "/challenges/{slug}/checks",
    operation_id="challenge_runs_api_check",
    summary="Check",
    description=(
        "Read a run as a submission would be read. Nothing is stored, and no quota is used."
    ),
    response=CheckResponse,
)
def check_run(
    request: TokenRequest,
    slug: str,
    file: File[list[UploadedFile]] = [],  # noqa: B006
    scheme: Form[list[str]] = [],  # noqa: B006
    phase: Form[str] = "",
) -> dict[str, Any]:
    now = timezone.now()
    context = resolve_submission_context(
        request.auth, slug, phase or request.GET.get("phase", ""), now
    )
    upload = RunUpload(wrap_uploaded_files(file), schemes=scheme)
    parsed_labels = services.check_run(user=request.auth, context=context, upload=upload, now=now)
    return {
        "phase": context.phase.slug,
        "readings": serialize_readings(parsed_labels),
        "missing_schemes": list_missing_schemes(context.phase, parsed_labels.predictions),
    }


@router.get(
    "/challenges/{slug}/runs",
    operation_id="challenge_runs_api_list_runs",
    summary="List Runs",
    description=(
        "Your team's runs, newest first and 50 a page. Organizers get everyone's. "
        "Runs that you sent for a team that you have left are listed too, with "
        "`final` null."
    ),
    response=RunList,
)
def list_phase_runs(
    request: TokenRequest,
    slug: str,
    phase: str = "",
    page: Annotated[int, Field(ge=1, le=1_000_000)] = 1,
) -> dict[str, Any]:
    context = resolve_context(request.auth, slug, phase)
    runs = list_runs(context)
    page_runs = list(runs[(page - 1) * PAGE_SIZE : page * PAGE_SIZE])
    return {
        "count": runs.count(),
        "rows": _serialize_runs(get_visible_runs(context.role, page_runs)),
    }


@router.get(
    "/challenges/{slug}/extensions",
    operation_id="challenge_runs_api_list_extensions",
    summary="List Extensions",
    description="Each team's own deadline in each phase where it has one, including past ones.",
    response=list[ExtensionDetail],
    tags=["Organizing"],
)
def list_extensions(request: TokenRequest, slug: str) -> list[ExtensionDetail]:
    context = resolve_organizer_context(request.auth, slug)
    team_names = dict(context.challenge.teams.values_list("pk", "name"))
    return [
        ExtensionDetail(phase=phase.slug, team=team_names[team_id], closes_at=closes_at)
        for phase in context.phases
        for team_id, closes_at in sorted(phase.extended_deadlines.items())
    ]


@router.get(
    "/runs/{int:run_id}",
    operation_id="challenge_runs_api_detail",
    summary="Detail",
    description="A run of your team, or one that is on a board.",
    response=RunDetail,
    auth=[Bearer(), allow_anonymous],
)
def get_run(request: TokenRequest, run_id: int) -> dict[str, Any]:
    return _serialize_runs([get_visible_run(request.auth, run_id)])[0]


@router.get(
    "/runs/{int:run_id}/files/{int:number}",
    operation_id="challenge_runs_api_original",
    summary="Original",
    description="One of the files of your team's run, counted from 0.",
)
def download_run_file(request: TokenRequest, run_id: int, number: int) -> FileResponse:
    return build_run_file_response(get_visible_run(request.auth, run_id), number)


def _serialize_runs(rows: list[VisibleRun]) -> list[dict[str, Any]]:
    answers = get_visible_run_answers(rows[0].role, [row.run for row in rows]) if rows else {}
    return [_serialize_run(row) | {"answers": answers[row.run.pk]} for row in rows]


def _serialize_run(visible_run: VisibleRun) -> dict[str, Any]:
    run = visible_run.run
    return vars(visible_run.scores) | {
        **visible_run.description,
        "id": run.pk,
        "status": run.status,
        "late": run.is_late,
        "readings": run.readings if visible_run.can_view_files else [],
        "phase": run.phase.slug,
        "columns": list(map(vars, get_board_columns(run.phase, final=False).values())),
        "ladder": run.phase.ladder,
        "team": visible_run.team_name,
        "submitted_by": visible_run.submitter_name,
        "received_at": run.received_at,
        "final": run.is_chosen if visible_run.can_view_private_fields else None,
        "exclusion": visible_run.exclusion,
        "reason": run.job.failure_message or visible_run.exclusion_reason,
    }

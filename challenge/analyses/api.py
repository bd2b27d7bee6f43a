"""API routes for reports, reference runs and paper packs."""

from typing import Any, Literal

from django.http import FileResponse
from django.utils import timezone
from ninja import File, Form, Router, Schema, Status, UploadedFile
from pydantic import Field

from irmaboard.challenge import policy
from irmaboard.challenge.analyses import ranking_services
from irmaboard.challenge.analyses.forms import ReferenceDescriptionForm
from irmaboard.challenge.analyses.models import RankingAnalysis, Report
from irmaboard.challenge.analyses.ranking_results import RankingResult
from irmaboard.challenge.analyses.selectors import list_reference_runs
from irmaboard.challenge.analyses.services import (
    export_paper_pack,
    get_or_create_report,
    retry_report,
)
from irmaboard.challenge.datasets.responses import build_download_response
from irmaboard.challenge.runs.models import Run
from irmaboard.challenge.runs.uploads import RunUpload, wrap_uploaded_files
from irmaboard.challenge.tasks.selectors import resolve_context, resolve_organizer_context
from irmaboard.challenge.web.authentication import TokenRequest
from irmaboard.challenge.workflows import reference_runs
from irmaboard.evaluation.problems import InputError, join_words
from irmaboard.evaluation.validation import validate_model

router = Router()


class ReportState(Schema):
    status: Literal["queued", "running", "done", "failed"] = Field(alias="job.state")
    reason: str = Field(alias="job.failure_message", description="Why it failed. Otherwise empty.")
    result: dict[str, Any] | None


class ReferenceRun(Schema):
    id: int = Field(description="The run's id. `GET /runs/ID` has its scores.")
    name: str = Field(alias="team.name")
    phase: str = Field(alias="phase.slug")
    status: Literal["queued", "running", "scored", "failed"]


@router.get(
    "/runs/{int:run_id}/report",
    operation_id="challenge_analyses_api_report",
    summary="Report",
    description=(
        "Where the run fails or, with `other`, how the two differ. Ask again until it "
        "is `done` or `failed`."
    ),
    response=ReportState,
    tags=["Runs"],
)
def get_report(request: TokenRequest, run_id: int, other: int | None = None) -> Report:
    return get_or_create_report(request.auth, run_id, other, timezone.now())


@router.post(
    "/runs/{int:run_id}/report",
    operation_id="challenge_analyses_api_retry_failed_report",
    summary="Retry Failed Report",
    description=(
        "Queues a report or comparison again if it has failed, and otherwise changes nothing."
    ),
    response=ReportState,
    tags=["Runs"],
)
def retry_failed_report(request: TokenRequest, run_id: int, other: int | None = None) -> Report:
    return retry_report(request.auth, run_id, other, timezone.now())


@router.post(
    "/challenges/{slug}/reference-runs",
    operation_id="add_reference_run",
    summary="Add Reference Run",
    description=(
        "Adds a named run that takes no rank, from files as a participant would send them. It "
        "needs no open phase and uses no quota. Sending it again returns the same run. With "
        "several phases, `phase` is required."
    ),
    response={202: ReferenceRun},
    tags=["Organizing"],
)
def add_reference_run(
    request: TokenRequest,
    slug: str,
    file: File[list[UploadedFile]] = [],  # noqa: B006 - ninja copies defaults
    name: Form[str] = "",
    method: Form[str] = "",
    link: Form[str] = "",
    scheme: Form[list[str]] = [],  # noqa: B006
    phase: Form[str] = "",
) -> Status[Run]:
    phase_slug = phase or request.GET.get("phase", "")
    context = resolve_context(request.auth, slug, phase_slug)
    policy.require_organizer(context.role)
    if not phase_slug and len(context.phases) > 1:
        phase_slugs = join_words([listed.slug for listed in context.phases], "or")
        raise InputError.from_message(
            f"The challenge has several phases. Set phase to {phase_slugs}.", code="phase_required"
        )
    fields = {"name": name, "method": method, "link": link}
    description = validate_model(ReferenceDescriptionForm, fields)
    upload = RunUpload(wrap_uploaded_files(file), description, scheme)
    run, _ = reference_runs.add_reference_run(
        user=request.auth, context=context, upload=upload, now=timezone.now()
    )
    return Status(202, run)


@router.get(
    "/challenges/{slug}/reference-runs",
    operation_id="list_reference_runs",
    summary="List Reference Runs",
    description="The reference runs of every phase, oldest first within each.",
    response=list[ReferenceRun],
    tags=["Organizing"],
)
def list_challenge_references(request: TokenRequest, slug: str) -> list[Run]:
    context = resolve_organizer_context(request.auth, slug)
    return [run for phase in context.phases for run in list_reference_runs(phase)]


@router.get(
    "/challenges/{slug}/paper",
    operation_id="challenge_analyses_api_paper",
    summary="Paper",
    description=(
        "The zip that `make-paper-pack` has a worker make. It holds the test labels. "
        "If the data have changed since, this starts a new one and answers 404 until "
        "that is ready. It answers 409 if the job has failed."
    ),
    tags=["Organizing"],
)
def download_paper_pack(request: TokenRequest, slug: str) -> FileResponse:
    download = export_paper_pack(resolve_organizer_context(request.auth, slug), request.auth)
    return build_download_response(request, f"{slug}-paper.zip", download)


class RankingAnalysisState(Schema):
    status: Literal["queued", "running", "done", "failed"] = Field(alias="job.state")
    reason: str = Field(alias="job.failure_message", description="Why it failed. Otherwise empty.")
    is_outdated: bool = Field(description="Whether runs or teams have changed since `result`.")
    result: RankingResult | None


@router.get(
    "/challenges/{slug}/ranking-analysis",
    operation_id="get_ranking_analysis",
    summary="Ranking Analysis",
    description=(
        "The stability of a phase's ranking, other ranking methods, ensembles, subgroups and near "
        "copies. The first request starts it. Ask again until it is `done` or `failed`."
    ),
    response=RankingAnalysisState,
    tags=["Organizing"],
)
def get_ranking_analysis(request: TokenRequest, slug: str, phase: str = "") -> RankingAnalysis:
    context = resolve_organizer_context(request.auth, slug, phase)
    return ranking_services.get_or_create_ranking_analysis(context)


@router.post(
    "/challenges/{slug}/ranking-analysis",
    operation_id="refresh_ranking_analysis",
    summary="Refresh Ranking Analysis",
    description="Queues it again if it has failed or is outdated, and otherwise changes nothing.",
    response=RankingAnalysisState,
    tags=["Organizing"],
)
def refresh_ranking_analysis(request: TokenRequest, slug: str, phase: str = "") -> RankingAnalysis:
    context = resolve_organizer_context(request.auth, slug, phase)
    return ranking_services.refresh_ranking_analysis(context)

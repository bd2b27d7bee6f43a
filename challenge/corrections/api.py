"""API routes that propose a correction, and show the effect of a correction or of new metrics."""

from typing import Any, Literal

from ninja import File, Router, Schema, Status, UploadedFile
from pydantic import ConfigDict, Field

from irmaboard.challenge.corrections import services
from irmaboard.challenge.corrections.selectors import (
    get_pending_correction,
    get_pending_scoring_change,
)
from irmaboard.challenge.runs.api import Reading
from irmaboard.challenge.runs.uploads import serialize_readings, wrap_uploaded_files
from irmaboard.challenge.tasks.forms import ScoringForm
from irmaboard.challenge.tasks.scoring_settings import get_scoring_settings
from irmaboard.challenge.tasks.selectors import resolve_organizer_context
from irmaboard.challenge.web.authentication import TokenRequest

router = Router(tags=["Organizing"])


class LabelChange(Schema):
    model_config = ConfigDict(title="Change")

    image: str
    source_id: str
    scheme: str
    old: str
    new: str


class StandingChange(Schema):
    model_config = ConfigDict(title="Move")

    ranking: Literal["public", "final"]
    board: str
    team: str
    old_rank: int | None = Field(description="Null, like `old`, if the score is undefined.")
    new_rank: int | None = Field(description="Null, like `new`, if the score is undefined.")
    old: float | None
    new: float | None


class CorrectionProposal(Schema):
    model_config = ConfigDict(title="Proposal")

    id: int = Field(description="Send it as `correction` to apply or discard only this proposal.")
    file_names: list[str]
    status: Literal["queued", "running", "done", "failed", "cancelled"] = Field(alias="job.state")
    is_confirmed: bool
    changes: list[LabelChange]
    moves: list[StandingChange] | None = Field(description="Null until every run is scored.")


class ProposalResponse(CorrectionProposal):
    model_config = ConfigDict(title="Proposed")

    readings: list[Reading] = Field(description="Which columns were read, and which left out.")


class TruthState(Schema):
    version: int | None = Field(description="Of the truth that the boards show.")
    proposal: CorrectionProposal | None


class UndefinedRun(Schema):
    run: int
    team: str
    metrics: list[str] = Field(description="Each `SCHEME/METRIC` whose predictions the run lacks.")
    reason: str = Field(description="Why its files would now be rejected, if they would.")


class PhasePreview(Schema):
    phase: str
    run_count: int
    decision_run_count: int = Field(description="Runs whose labels count as scores of 0 and 1.")
    undefined_runs: list[UndefinedRun]
    moves: list[StandingChange]


class ScoringProposal(Schema):
    id: int = Field(description="Send it as `change` to apply or discard only this proposal.")
    status: Literal["queued", "running", "done", "failed", "cancelled"]
    is_confirmed: bool
    scoring: ScoringForm
    phases: list[PhasePreview] | None = Field(description="Null until every run is scored.")


class ScoringState(Schema):
    scoring: ScoringForm = Field(description="The rules that the boards show.")
    proposal: ScoringProposal | None


@router.post(
    "/challenges/{slug}/correction",
    operation_id="challenge_corrections_api_propose_correction",
    summary="Propose Correction",
    description="Propose corrected labels. Nothing changes until `apply-correction`.",
    response={202: ProposalResponse},
)
def propose_correction(
    request: TokenRequest, slug: str, file: File[list[UploadedFile]], phase: str = ""
) -> Status[object]:
    files = wrap_uploaded_files(file)
    correction, parsed_labels = services.propose_correction(
        user=request.auth, slug=slug, phase_slug=phase, files=files
    )
    return Status(
        202,
        vars(correction)
        | {"job.state": correction.job.state, "readings": serialize_readings(parsed_labels)},
    )


@router.get(
    "/challenges/{slug}/correction",
    operation_id="challenge_corrections_api_correction",
    summary="Correction",
    description="The proposed correction, with how scores and ranks would move.",
    response=TruthState,
)
def get_correction(request: TokenRequest, slug: str, phase: str = "") -> dict[str, Any]:
    selected_phase = resolve_organizer_context(request.auth, slug, phase).phase
    return {
        "version": selected_phase.truth and selected_phase.truth.version,
        "proposal": get_pending_correction(selected_phase),
    }


@router.get(
    "/challenges/{slug}/scoring",
    operation_id="get_scoring",
    summary="Scoring",
    description="The metrics and ranking, and any proposed ones with how the ranks would move.",
    response=ScoringState,
)
def get_scoring(request: TokenRequest, slug: str) -> dict[str, Any]:
    challenge = resolve_organizer_context(request.auth, slug).challenge
    change = get_pending_scoring_change(challenge)
    proposal = change and {
        "id": change.pk,
        "status": change.job.state,
        "is_confirmed": change.is_confirmed,
        "scoring": get_scoring_settings(challenge, change.scoring),
        "phases": change.previews,
    }
    return {"scoring": get_scoring_settings(challenge, challenge.scoring), "proposal": proposal}

"""API routes that list, create, describe and export challenges."""

from datetime import datetime
from typing import Any, Literal

from django.db.models import QuerySet
from django.http import FileResponse, StreamingHttpResponse
from django.utils import timezone
from ninja import Body, Router, Schema, Status
from pydantic import ConfigDict, Field

from irmaboard.challenge.datasets.responses import build_download_response
from irmaboard.challenge.datasets.scoring import load_scoring_rules
from irmaboard.challenge.runs.quota import get_quota
from irmaboard.challenge.tasks.forms import (
    ChallengeSettings,
    NewChallengeForm,
    ScoringForm,
    get_challenge_settings,
)
from irmaboard.challenge.tasks.models import Challenge, Phase
from irmaboard.challenge.tasks.scoring_settings import get_scoring_settings
from irmaboard.challenge.tasks.selectors import (
    list_visible_challenges,
    list_visible_pages,
    resolve_context,
    resolve_organizer_context,
)
from irmaboard.challenge.tasks.services.challenges import create_draft
from irmaboard.challenge.tasks.views import build_export_response
from irmaboard.challenge.teams.models import Team
from irmaboard.challenge.teams.selectors import list_notice_texts
from irmaboard.challenge.web.authentication import Bearer, TokenRequest, allow_anonymous
from irmaboard.challenge.workflows.export import export_truth

router = Router(tags=["Challenges"])


class ChallengeSummary(Schema):
    model_config = ConfigDict(title="Listed")

    slug: str
    title: str
    is_published: bool


class RemainingQuota(Schema):
    model_config = ConfigDict(title="QuotaLeft")

    left: int
    left_today: int | None
    left_in_all: int | None
    renews_at: datetime | None


class PhaseDetail(Schema):
    name: str
    state: Literal["upcoming", "open", "closed", "revealed"] = Field(
        description="For your team, which may have an extension."
    )
    schemes: list[str]
    public_share: float
    ladder: bool
    scoring: ScoringForm = Field(description="A revealed phase keeps the rules that it had.")
    daily_quota: int | None
    total_quota: int | None
    final_runs: int
    data_at: datetime | None
    opens_at: datetime | None
    closes_at: datetime | None
    deadline: datetime | None = Field(description="Your team's: `closes_at`, or its extension.")
    late_runs: bool = Field(description="Whether it scores unranked runs after the deadline.")
    list_late_runs: bool
    reveal_at: datetime | None
    labels_released_at: datetime | None
    quota: RemainingQuota | None = Field(description="Your team's. Null without a team or a limit.")


class PageDetail(Schema):
    model_config = ConfigDict(title="OwnPage")

    slug: str
    title: str
    text: str
    participants_only: bool


class AnnouncementDetail(Schema):
    model_config = ConfigDict(title="Announced")

    id: int
    title: str
    text: str
    at: datetime


class ChallengeDetail(ChallengeSummary):
    model_config = ConfigDict(title="ChallengeDetail")

    settings: ChallengeSettings
    scoring: ScoringForm = Field(
        description="The metrics and ranking, as `edit-scoring` takes them."
    )
    benchmark: bool
    terms_version: int
    organizers: list[str]
    phases: list[PhaseDetail]
    current_phase: str
    pages: list[PageDetail]
    announcements: list[AnnouncementDetail]
    team: str | None = Field(description="Yours.")
    has_accepted: bool = Field(description="Whether you have accepted the present terms.")
    organizes: bool
    notices: list[str] = Field(description="For you, such as a declined request.")


@router.get(
    "/challenges",
    operation_id="challenge_tasks_api_list_challenges",
    summary="List Challenges",
    description="The published ones, and your drafts.",
    response=list[ChallengeSummary],
    auth=[Bearer(), allow_anonymous],
)
def list_challenges(request: TokenRequest) -> QuerySet[Challenge]:
    return list_visible_challenges(request.auth)


@router.post(
    "/challenges",
    operation_id="challenge_tasks_api_create",
    summary="Create",
    description="Create a draft, with one phase named `test`.",
    response={201: ChallengeSummary},
    tags=["Organizing"],
)
def create_challenge(request: TokenRequest, form: Body[NewChallengeForm]) -> Status[Challenge]:
    return Status(201, create_draft(request.auth, form))


@router.get(
    "/challenges/{slug}",
    operation_id="challenge_tasks_api_challenge_detail",
    summary="Challenge Detail",
    description="The settings, phases, pages and announcements, and your team's quota.",
    response=ChallengeDetail,
    auth=[Bearer(), allow_anonymous],
)
def get_challenge(request: TokenRequest, slug: str) -> dict[str, Any]:
    context, now = resolve_context(request.auth, slug), timezone.now()
    challenge, team = context.challenge, context.role.team
    return vars(challenge) | {
        "settings": get_challenge_settings(challenge),
        "scoring": get_scoring_settings(challenge, challenge.scoring),
        "organizers": challenge.organizers.values_list("username", flat=True),
        "phases": [
            vars(phase)
            | {"name": phase.slug, "state": phase.get_state(now, context.role.team_id)}
            | {"deadline": phase.get_deadline(context.role.team_id)}
            | {"scoring": _serialize_phase_scoring(phase)}
            | {"quota": team and _serialize_quota(team, phase, now)}
            for phase in context.phases
        ],
        "current_phase": context.phase.slug,
        "pages": list_visible_pages(challenge, context.role),
        "announcements": challenge.announcements.order_by("-pk"),
        "team": team and team.name,
        "has_accepted": context.role.has_accepted_terms,
        "organizes": context.role.is_organizer,
        "notices": list_notice_texts(challenge, context.role),
    }


@router.get(
    "/challenges/{slug}/export",
    operation_id="challenge_tasks_api_export",
    summary="Export",
    description=(
        "The whole challenge as a zip, test labels included. Unpacked, `publish` reads it."
    ),
    tags=["Organizing"],
)
def download_export(request: TokenRequest, slug: str) -> StreamingHttpResponse:
    return build_export_response(resolve_organizer_context(request.auth, slug), request.auth)


@router.get(
    "/challenges/{slug}/truth",
    operation_id="challenge_tasks_api_truth",
    summary="Truth",
    description="A phase's labels as CSV, with the split and each image's id in your own files.",
    tags=["Organizing"],
)
def download_truth(request: TokenRequest, slug: str, phase: str = "") -> FileResponse:
    context = resolve_organizer_context(request.auth, slug, phase)
    return build_download_response(
        request, f"{context.phase.slug}-truth.csv", export_truth(context, request.auth)
    )


def _serialize_phase_scoring(phase: Phase) -> dict[str, Any]:
    challenge = phase.challenge
    scoring = load_scoring_rules(phase).config.model_dump() if phase.truth_id else challenge.scoring
    return get_scoring_settings(challenge, scoring)


def _serialize_quota(team: Team, phase: Phase, now: datetime) -> RemainingQuota | None:
    quota = get_quota(team, phase, now=now)
    if quota is None:
        return None
    return RemainingQuota(
        left=quota.remaining,
        left_today=quota.remaining_today,
        left_in_all=quota.remaining_total,
        renews_at=quota.renews_at,
    )

"""Queries for challenges, phases and pages."""

from dataclasses import dataclass, replace
from datetime import datetime

from django.db.models import F, Q, QuerySet
from django.utils import timezone

from irmaboard.challenge import policy
from irmaboard.challenge.accounts.models import User
from irmaboard.challenge.core.exceptions import NotFoundError
from irmaboard.challenge.core.prepared import (
    prepare_instances,
)
from irmaboard.challenge.roles import OPERATOR, Role, Viewer, get_role
from irmaboard.challenge.tasks.models import Challenge, Page, Phase
from irmaboard.evaluation.problems import InputError, join_words, quote_value

#: The order of a challenge's phases, as arguments of `order_by`.
PHASE_ORDER = (F("opens_at").asc(nulls_first=True), "pk")


@dataclass(frozen=True)
class ChallengeContext:
    """The challenge and phase that a request addresses, and the caller's role in the challenge."""

    challenge: Challenge
    #: All phases of the challenge, ordered by opening time. Never empty.
    phases: list[Phase]
    phase: Phase
    role: Role


def resolve_context(viewer: Viewer | OPERATOR, slug: str, phase_slug: str = "") -> ChallengeContext:
    """Return the context of `viewer` in the challenge `slug`.

    An empty `phase_slug` selects the current phase. Raises NotFoundError if the challenge or the
    phase does not exist. A draft exists only for its organizers and for `OPERATOR`.
    """
    # PostgreSQL rejects a text parameter that contains NUL.
    phases = _select_phases(slug) if slug.isprintable() else []
    role = get_role(viewer, phases[0].challenge) if phases else Role()
    if not phases or not (phases[0].challenge.is_published or role.is_organizer):
        raise NotFoundError.from_message(
            f"There is no challenge {quote_value(slug)}.", code="challenge_not_found"
        )
    challenge = phases[0].challenge
    for phase in phases:
        phase.challenge = challenge
    if phase_slug:
        return ChallengeContext(challenge, phases, _get_phase_by_slug(phases, phase_slug), role)
    current_phase = get_current_phase(phases, timezone.now(), role.team_id)
    return ChallengeContext(challenge, phases, current_phase, role)


def resolve_organizer_context(user: User, slug: str, phase_slug: str = "") -> ChallengeContext:
    """Like `resolve_context`, but raise PermissionDeniedError unless `user` is an organizer."""
    context = resolve_context(user, slug, phase_slug)
    policy.require_organizer(context.role)
    return context


def resolve_submission_context(
    user: User, slug: str, phase_slug: str, now: datetime, *, allow_late: bool = False
) -> ChallengeContext:
    """Like `resolve_context`, but require `phase_slug` if several phases are open at `now`.

    A run consumes the quota of its phase, so the phase is never guessed. With `allow_late`, a
    phase that accepts late runs counts as open.
    """
    context = resolve_context(user, slug, phase_slug)
    if phase_slug:
        return context
    team_id = context.role.team_id
    open_phases = [
        phase
        for phase in context.phases
        if phase.get_state(now, team_id) == "open"
        or (allow_late and phase.accepts_late_run(now, team_id))
    ]
    if len(open_phases) > 1:
        choices = join_words([phase.slug for phase in open_phases], "or")
        raise InputError.from_message(
            f"Several phases accept runs. Choose the phase: {choices}.", code="phase_required"
        )
    return replace(context, phase=open_phases[0]) if open_phases else context


def list_visible_challenges(viewer: Viewer) -> QuerySet[Challenge]:
    """Return the published challenges and the drafts of `viewer`, newest first."""
    is_organized = Q(pk__in=viewer.organized.values("pk")) if isinstance(viewer, User) else Q()
    return Challenge.objects.filter(Q(is_published=True) | is_organized).order_by("-pk")


def get_current_phase(phases: list[Phase], now: datetime, team_id: int | None = None) -> Phase:
    """Return the last of `phases` open for `team_id`, else the last closed, else the first."""
    started_phases = [phase for phase in phases if phase.has_opened(now)]
    open_phases = [phase for phase in started_phases if not phase.has_closed(now, team_id)]
    return (open_phases or started_phases or phases[:1])[-1]


def list_unfinalized_phases(challenge: Challenge) -> list[Phase]:
    """Return the phases of `challenge` whose rules can still change."""
    return [phase for phase in challenge.phases.order_by("pk") if not phase.is_finalized]


def has_runs(phase: Phase) -> bool:
    """Return whether `phase` has a run, or an unfinished baseline that will produce one."""
    return phase.runs.exists() or phase.baselines.filter(job__due_at__isnull=False).exists()


def can_view_page(role: Role, page: Page) -> bool:
    return not page.participants_only or policy.can_access_data(role)


def list_visible_pages(challenge: Challenge, role: Role) -> list[Page]:
    """Return the custom pages of `challenge` that `role` may read, oldest first."""
    return [page for page in challenge.pages.order_by("pk") if can_view_page(role, page)]


def get_custom_page(context: ChallengeContext, slug: str) -> Page:
    """Return the page `slug`. Raises NotFoundError if it is absent or hidden from the role."""
    page = context.challenge.pages.filter(slug=slug).first() if slug.isprintable() else None
    if page is None or not can_view_page(context.role, page):
        raise NotFoundError.from_message(
            f"There is no page {quote_value(slug)}.", code="page_not_found"
        )
    return page


@prepare_instances(related=["challenge"])
def _select_phases(slug: str) -> QuerySet[Phase]:
    phases = Phase.objects.filter(challenge__slug=slug)
    return phases.order_by(*PHASE_ORDER)


def _get_phase_by_slug(phases: list[Phase], slug: str) -> Phase:
    for phase in phases:
        if phase.slug == slug:
            return phase
    choices = join_words([phase.slug for phase in phases], "or")
    raise NotFoundError.from_message(
        f"There is no phase {quote_value(slug)}. Choose {choices}.", code="phase_not_found"
    )

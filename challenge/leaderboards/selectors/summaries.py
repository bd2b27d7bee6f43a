"""The home page's summary of each challenge, in a number of queries that does not grow."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache

from django.db.models import Exists, F, OuterRef, Q, Subquery

from irmaboard.challenge import policy
from irmaboard.challenge.accounts.models import User
from irmaboard.challenge.leaderboards.descriptions import describe_board
from irmaboard.challenge.leaderboards.models import ENTRY_ORDER, Standing
from irmaboard.challenge.roles import Role, Viewer, get_roles
from irmaboard.challenge.runs.columns import BoardColumn, get_board_columns
from irmaboard.challenge.runs.models import Extension
from irmaboard.challenge.tasks.models import Challenge, Phase
from irmaboard.challenge.tasks.selectors import PHASE_ORDER, get_current_phase
from irmaboard.challenge.teams.models import Membership
from irmaboard.evaluation.schemes.base import TOTAL


@dataclass(frozen=True)
class Leader:
    """The first ranked row of a board, as one viewer may see it."""

    team_name: str
    value: float | None
    is_baseline: bool
    is_tied: bool


@dataclass(frozen=True)
class ChallengeSummary:
    """A challenge and its current phase, as one viewer may see them."""

    challenge: Challenge
    role: Role
    phase: Phase
    has_several_phases: bool
    #: `state` and `deadline` take an extension of the viewer's team into account.
    state: str
    deadline: datetime | None
    column: BoardColumn
    #: A noun phrase that follows "ranked by".
    criterion: str
    can_view_board: bool
    leader: Leader | None


def summarize_challenges(
    challenges: list[Challenge], viewer: Viewer, now: datetime
) -> list[ChallengeSummary]:
    """Return the summary of each of `challenges` for `viewer` at `now`."""
    roles, phases_by_challenge = get_roles(viewer, challenges), _load_phases(challenges, viewer)
    phases = [get_current_phase(phases, now) for phases in phases_by_challenge.values()]
    standings, summaries = _load_leading_standings(phases), []
    for phase in phases:
        challenge = phase.challenge
        role, standing = roles[challenge.pk], standings.get(phase.pk)
        can_view_board = policy.can_view_board(role, challenge)
        leader = None
        if standing and can_view_board:
            leader = Leader(
                policy.get_team_name(role, challenge, standing.team),
                standing.scores.get(TOTAL),
                standing.team.is_baseline,
                standing.is_tied,  # type: ignore[attr-defined]
            )
        rules_key = (phase.truth_id, phase.split_id, *phase.schemes, phase.revealed_at)
        summaries.append(
            ChallengeSummary(
                challenge,
                role,
                phase,
                len(phases_by_challenge[challenge.pk]) > 1,
                phase.get_state(now, role.team_id),
                phase.get_deadline(role.team_id),
                *_describe_total(phase, rules_key),
                can_view_board,
                leader,
            )
        )
    return summaries


def _load_phases(challenges: list[Challenge], viewer: Viewer) -> dict[int, list[Phase]]:
    """Return the phases by challenge id, each with only the extension of the viewer's team."""
    deadlines: dict[int, dict[int, datetime]] = defaultdict(dict)
    if isinstance(viewer, User):
        extensions = Extension.objects.filter(
            team__in=Membership.objects.filter(user=viewer).values("team"),
            closes_at__gt=F("phase__closes_at"),
        )
        for extension in extensions:
            deadlines[extension.phase_id][extension.team_id] = extension.closes_at
    challenges_by_id = {challenge.pk: challenge for challenge in challenges}
    phases: dict[int, list[Phase]] = {challenge.pk: [] for challenge in challenges}
    for phase in Phase.objects.filter(challenge__in=challenges).order_by(*PHASE_ORDER):
        phase.challenge = challenges_by_id[phase.challenge_id]
        phase.extended_deadlines = deadlines[phase.pk]
        phases[phase.challenge_id].append(phase)
    return phases


def _load_leading_standings(phases: list[Phase]) -> dict[int, Standing]:
    """Return the first ranked standing by phase id: final if revealed, and otherwise public."""
    ranked = Standing.objects.filter(board=TOTAL, is_reference=False, truth=OuterRef("truth"))
    of_phase = ranked.filter(phase=OuterRef("pk"), final=OuterRef("is_revealed"))
    leader_ids = (
        Phase.objects.filter(pk__in=[phase.pk for phase in phases])
        .annotate(is_revealed=Q(revealed_at__isnull=False))
        .values(leader_id=Subquery(of_phase.order_by(*ENTRY_ORDER).values("pk")[:1]))
    )
    tied = ranked.filter(**{key: OuterRef(key) for key in ("phase", "final", "value", "tie_value")})
    standings = Standing.objects.filter(pk__in=leader_ids).select_related("team")
    return {
        standing.phase_id: standing
        for standing in standings.annotate(is_tied=Exists(tied.exclude(pk=OuterRef("pk"))))
    }


@lru_cache(maxsize=1024)
def _describe_total(phase: Phase, rules_key: tuple[object, ...]) -> tuple[BoardColumn, str]:
    """Return the total's column and criterion, cached under `rules_key`.

    The caches of the scoring rules hold fewer phases than a home page may list.
    """
    final = phase.revealed_at is not None
    column = get_board_columns(phase, final=final)[TOTAL]
    return column, describe_board(phase, TOTAL, final=final).criterion.removeprefix("its ")

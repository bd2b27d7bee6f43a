"""Which of a run's scores a viewer may see, and at what precision."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

from django.db.models import QuerySet

from irmaboard.challenge.core.prepared import (
    prepare_instances,
)
from irmaboard.challenge.leaderboards.models import Standing
from irmaboard.challenge.policy.access import can_view_final_ranking
from irmaboard.challenge.roles import Role
from irmaboard.challenge.runs.models import Run, Score
from irmaboard.challenge.tasks.models import Phase
from irmaboard.evaluation.metrics.column_values import (
    ColumnValues,
    flatten_values,
    get_column_values,
    split_column_values,
)
from irmaboard.evaluation.schemes.base import TOTAL
from irmaboard.evaluation.statistics.groups import ResamplingUnit
from irmaboard.evaluation.statistics.public_precision import PublicPrecision

#: Sums that differ only beyond this many decimals differ by floating-point rounding alone.
EXACT_DECIMALS = 9


@dataclass(frozen=True)
class VisibleScores:
    """The part of a run's result that one viewer may see. An undefined value is None.

    The field names are also keys of the API's run details.
    """

    scores: ColumnValues = field(default_factory=dict)
    #: By scheme name and metric.
    metrics: dict[str, ColumnValues] = field(default_factory=dict)
    error_rates: dict[str, float] = field(default_factory=dict)
    axes: dict[str, dict[str, float]] = field(default_factory=dict)
    private_scores: ColumnValues = field(default_factory=dict)
    private_metrics: dict[str, ColumnValues] = field(default_factory=dict)
    intervals: dict[str, list[float]] = field(default_factory=dict)
    private_intervals: dict[str, list[float]] = field(default_factory=dict)
    #: "group" if images share a group on a side of the split that the viewer may see.
    resampling_unit: ResamplingUnit = "image"
    #: Whether the private scores are omitted although the phase is revealed.
    private_scores_withheld: bool = False

    @property
    def public_values(self) -> ColumnValues:
        """`scores` and `metrics`, by column name."""
        return flatten_values(self.scores, self.metrics)

    @property
    def private_values(self) -> ColumnValues:
        """`private_scores` and `private_metrics`, by column name."""
        return flatten_values(self.private_scores, self.private_metrics)


def has_statistics(phase: Phase, *, final: bool) -> bool:
    """Return whether the `final` or public ranking has intervals, rank ranges and ties.

    Under the Ladder, the public ranking discloses nothing but the Ladder's values.
    """
    return final or not phase.ladder


def get_board_scores(
    phase: Phase,
    precision: PublicPrecision,
    public: dict[str, Any] | None,
    ladder: dict[str, float],
) -> ColumnValues:
    """Return the values that anyone may see, by column, from `Score.public` and `Score.ladder`."""
    if phase.ladder:
        return precision.round_ladder_values(ladder)
    return precision.round_values(get_column_values(precision.rules, public))


def get_board_intervals(
    phase: Phase, precision: PublicPrecision, public: dict[str, Any] | None
) -> dict[str, list[float]]:
    """Return the confidence intervals that anyone may see, by column, from `Score.public`."""
    intervals = public["intervals"] if public and has_statistics(phase, final=False) else {}
    return {name: precision.round_interval(name, interval) for name, interval in intervals.items()}


def round_for_ranking(displayed_score: float) -> float:
    """Return the sort key of `displayed_score`.

    Boards rank by the displayed score, so that their order discloses no further digits.
    """
    return round(displayed_score, EXACT_DECIMALS)


def get_visible_scores(
    role: Role,
    phase: Phase,
    precision: PublicPrecision,
    runs: list[Run] | None,
    is_private_elsewhere: Callable[[Phase], bool],
) -> dict[int, VisibleScores]:
    """Return the scores that `role` may see, by run id. Unscored runs are omitted.

    If `runs` is None, all runs of `phase` are included. While `is_private_elsewhere(phase)`, late
    runs have no private scores: they could probe the labels of another phase or challenge.
    """
    withheld_ids = set()
    if phase.revealed_at and not role.is_organizer:
        candidates = phase.runs.only("is_late", "phase") if runs is None else runs
        late_ids = {run.pk for run in candidates if run.is_late}
        withheld_ids = late_ids if late_ids and is_private_elsewhere(phase) else set()
    if runs and len(runs) == 1:
        scores = _select_score(phase.truth_id, runs[0].pk)
    else:
        rows = Score.objects.filter(truth=phase.truth_id, run__phase=phase)
        rows = rows if runs is None else rows.filter(run__in=runs)
        scores = list(rows.defer("errors", "resamples"))
    visible = {
        score.run_id: _build_visible_scores(
            role, phase, precision, score, is_withheld=score.run_id in withheld_ids
        )
        for score in scores
    }
    if precision.rules.ranking.method == "mean_rank":
        _add_mean_ranks(phase, visible)
    return visible


def _add_mean_ranks(phase: Phase, visible: dict[int, VisibleScores]) -> None:
    """Set the total of each ranked run. Stored standings hold only what anyone may see."""
    standings = Standing.objects.filter(phase=phase, truth=phase.truth_id, board=TOTAL)
    for run_id, is_final, mean_rank in standings.values_list("run", "final", "value"):
        if scores := visible.get(run_id):
            (scores.private_scores if is_final else scores.scores)[TOTAL] = mean_rank


def _build_visible_scores(
    role: Role, phase: Phase, precision: PublicPrecision, score: Score, *, is_withheld: bool
) -> VisibleScores:
    public, rules = score.public or {}, precision.rules
    shows_private = can_view_final_ranking(role, phase) and not is_withheld
    private = (score.private if shows_private else None) or {}
    private_result = split_column_values(rules, get_column_values(rules, private))
    details = public if role.is_organizer or not phase.is_blind else {}
    is_grouped = any(side.get("resampling_unit") == "group" for side in (public, private))
    return VisibleScores(
        **split_column_values(rules, get_board_scores(phase, precision, public, score.ladder)),
        intervals=get_board_intervals(phase, precision, public),
        error_rates=details.get("error_rates", {}),
        axes=details.get("axes", {}),
        private_scores=private_result["scores"],
        private_metrics=private_result["metrics"],
        private_intervals=private.get("intervals", {}),
        resampling_unit="group" if is_grouped else "image",
        private_scores_withheld=is_withheld,
    )


@prepare_instances(deferred=["errors", "resamples"])
def _select_score(truth_id: UUID | None, run_id: int) -> QuerySet[Score]:
    return Score.objects.filter(truth=truth_id, run=run_id)

"""The columns of a phase's boards, with their labels, directions and displayed precision."""

from collections import Counter
from dataclasses import dataclass
from functools import lru_cache
from uuid import UUID

from irmaboard.challenge.datasets.ground_truth import load_public_mask
from irmaboard.challenge.datasets.scoring import load_row_weights, load_scoring_rules
from irmaboard.challenge.tasks.models import Phase
from irmaboard.evaluation.metrics.formatting import SCORE_DECIMALS
from irmaboard.evaluation.metrics.rules import Column, ScoringRules
from irmaboard.evaluation.schemes.base import TOTAL
from irmaboard.evaluation.statistics.public_precision import PublicPrecision


@dataclass(frozen=True)
class BoardColumn:
    """A column as displayed. The field names are the keys of the API response."""

    name: str
    label: str
    higher_is_better: bool
    decimals: int
    #: The keys of its value in `metrics`. None for the total.
    scheme: str | None = None
    metric: str | None = None


def load_public_precision(phase: Phase, truth_id: UUID | None = None) -> PublicPrecision:
    """Return the precision of public values under `truth_id`, by default the current truth."""
    blind_split_id = phase.split_id if phase.is_blind else None
    return _build_precision(load_scoring_rules(phase, truth_id), phase.test_set_id, blind_split_id)


def get_board_columns(
    phase: Phase, *, final: bool, truth_id: UUID | None = None
) -> dict[str, BoardColumn]:
    """Return the columns of the `final` or the public ranking, by name, `total` first.

    If the total is one metric's value, it has that metric's label and replaces its column.
    """
    if not (truth_id or phase.truth_id):
        return {TOTAL: BoardColumn(TOTAL, "Score", higher_is_better=False, decimals=SCORE_DECIMALS)}
    return _build_columns(load_public_precision(phase, truth_id), final=final)


@lru_cache(maxsize=64)
def _build_precision(
    rules: ScoringRules, test_set_id: UUID | None, blind_split_id: UUID | None
) -> PublicPrecision:
    if blind_split_id is None:
        return PublicPrecision(rules, None)
    mask, weights = load_public_mask(blind_split_id), load_row_weights(test_set_id)
    public_weights = (mask if weights is None else weights)[mask]
    row_count = public_weights.sum() / public_weights.max() if public_weights.any() else 1
    return PublicPrecision(rules, float(row_count))


@lru_cache(maxsize=128)
def _build_columns(precision: PublicPrecision, *, final: bool) -> dict[str, BoardColumn]:
    rules = precision.rules
    labels, sole_term = _build_labels(rules), _find_sole_term(rules)
    return {
        name: BoardColumn(
            name,
            labels[sole_term.name if sole_term and name == TOTAL else name],
            column.higher_is_better,
            column.decimals if final else precision.get_decimals(name),
            column.metric.scheme.name if column.metric else None,
            column.metric.spec if column.metric else None,
        )
        for name, column in rules.columns.items()
        if column is not sole_term
    }


def _find_sole_term(rules: ScoringRules) -> Column | None:
    """Return the column that equals the total in every run, if there is one."""
    if len(rules.schemes) > 1 or len(rules.terms) > 1 or rules.ranking.method == "mean_rank":
        return None
    ((column, weight),) = rules.terms.items()
    return column if weight == 1 or rules.ranking.method == "mean" else None


def _build_labels(rules: ScoringRules) -> dict[str, str]:
    """Return a distinct label for each column. It names the scheme if there are several."""
    metrics = {name: column.metric for name, column in rules.columns.items() if column.metric}
    title_counts = Counter((metric.scheme.name, metric.title) for metric in metrics.values())
    labels = {TOTAL: rules.columns[TOTAL].title}
    for name, metric in metrics.items():
        scheme_name = metric.scheme.name
        title = metric.title if title_counts[scheme_name, metric.title] == 1 else metric.spec
        scheme_label = scheme_name[:1].upper() + scheme_name[1:]
        if len(rules.schemes) == 1:
            labels[name] = title
        else:
            labels[name] = scheme_label if rules.is_error_sum else f"{scheme_label}: {title}"
    return labels

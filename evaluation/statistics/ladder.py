"""The parameter-free Ladder, which limits overfitting to a public leaderboard.

A. Blum and M. Hardt, "The Ladder: A Reliable Leaderboard for Machine Learning Competitions",
ICML 2015. This module uses sums of errors where the paper uses means.
"""

import math
from collections import defaultdict
from collections.abc import Mapping
from statistics import NormalDist

from irmaboard.evaluation.array_types import FloatArray
from irmaboard.evaluation.labels import Labels
from irmaboard.evaluation.metrics.rules import Column, ScoringRules
from irmaboard.evaluation.prediction_columns import PredictionColumn
from irmaboard.evaluation.problems import InputError, join_words
from irmaboard.evaluation.statistics.groups import Groups
from irmaboard.evaluation.statistics.row_terms import compute_row_terms, has_row_terms

#: The probability that a normal variable is below its mean plus one standard error.
_MARGIN_PROBABILITY = NormalDist().cdf(1)


class Ladder:
    """The released score of one team on one board, updated with each of its runs in order."""

    def __init__(self) -> None:
        self.released_score = math.inf
        self._best_errors: FloatArray | None = None

    def update_score(self, errors: FloatArray, groups: Groups | None = None) -> float:
        """Return the released score after a run with the per-image `errors`.

        The score changes only if the run improves on it by more than one standard error of the
        paired difference, and is then rounded to an integer. With `groups`, the standard error is
        computed between groups.
        """
        margin = (
            0.0
            if self._best_errors is None
            else _compute_margin(errors - self._best_errors, groups)
        )
        score = math.fsum(errors)
        if score < self.released_score - margin and round(score) < self.released_score:
            self.released_score, self._best_errors = float(round(score)), errors
        return self.released_score


class ColumnLadders:
    """One team's Ladder in each column of `rules` that is a sum or mean of row values.

    `truth`, `row_weights` and `groups` describe the public rows. A mean over n rows is released
    as a multiple of 1 / n.
    """

    def __init__(
        self,
        rules: ScoringRules,
        truth: Mapping[str, Labels],
        row_weights: FloatArray | None,
        groups: Groups | None,
    ) -> None:
        self._rules, self._truth, self._row_weights = rules, truth, row_weights
        if groups and row_weights is not None:
            groups = groups.select_images(row_weights > 0)
        self._groups = groups
        self._ladders: dict[str, Ladder] = defaultdict(Ladder)
        self._steps: dict[str, float] = {}

    def update_scores(self, predictions: Mapping[str, PredictionColumn]) -> dict[str, float]:
        """Return the released values after a run, by column name.

        Columns that the run lacks, or in which its value is undefined, are omitted.
        """
        released = {}
        row_terms = compute_row_terms(self._rules, self._truth, predictions, self._row_weights)
        for name, terms in row_terms.items():
            step = self._steps.setdefault(name, terms.step * self._rules.columns[name].sign)
            score = self._ladders[name].update_score(terms.values / step, self._groups)
            released[name] = round(score * step, 12) + 0.0  # Adding 0.0 turns -0.0 into 0.0.
        return released


def list_columns_without_ladder(rules: ScoringRules) -> list[Column]:
    """Return the columns of `rules` that are no sum or mean of row values.

    The Ladder's margin and its guarantee are defined by the differences of row values.
    """
    return [column for column in rules.columns.values() if not has_row_terms(rules, column)]


def supports_ladder(rules: ScoringRules) -> bool:
    """Return whether every column of `rules` can be released by the Ladder."""
    return not list_columns_without_ladder(rules)


def check_ladder_support(rules: ScoringRules) -> None:
    """Raise `InputError` unless `supports_ladder(rules)`."""
    if columns := list_columns_without_ladder(rules):
        names = [column.metric.spec for column in columns if column.metric] or ["mean_rank"]
        raise InputError.from_message(
            "The Ladder needs metrics that are a sum or mean of one value per image, such as error "
            f"or accuracy. It has no meaning for {join_words(list(dict.fromkeys(names)), 'or')}. "
            "Turn the Ladder off and limit the daily quota, or choose other metrics.",
            code="ladder_unsupported",
        )


def _compute_margin(differences: FloatArray, groups: Groups | None) -> float:
    if groups:
        (standard_error,) = groups.compute_standard_errors(groups.sum_errors(differences[None]))
        return float(standard_error) * groups.compute_t_quantile(_MARGIN_PROBABILITY)
    if len(differences) < 2:
        return 0.0
    return float(differences.std(ddof=1)) * math.sqrt(len(differences))

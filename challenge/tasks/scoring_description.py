"""Sentences that describe scoring rules to participants and organizers."""

from dataclasses import dataclass

from irmaboard.challenge.tasks.models import Phase
from irmaboard.challenge.tasks.scoring_settings import get_phase_rules
from irmaboard.evaluation.metrics.base import Metric
from irmaboard.evaluation.metrics.rules import DEFAULT_METRIC, Column, ScoringRules
from irmaboard.evaluation.prediction_columns import PredictionKind
from irmaboard.evaluation.problems import InputError
from irmaboard.evaluation.schemes.base import TOTAL, Scheme

#: What a run must give for each image.
REQUIREMENTS = {
    PredictionKind.LABELS: "labels",
    PredictionKind.RANKED_LABELS: "ranked labels or scores",
    PredictionKind.SCORES: "scores",
    PredictionKind.PROBABILITIES: "probabilities",
}


@dataclass(frozen=True)
class RulesDescription:
    """What `tasks/scoring_rules.html` renders."""

    rules: ScoringRules

    @property
    def schemes(self) -> list[tuple[Scheme, tuple[Metric, ...], str]]:
        """Each scheme with its metrics, and what a run must give for it."""
        return [
            (scheme, metrics, REQUIREMENTS[max(metric.required_kind for metric in metrics)])
            for scheme, metrics in zip(self.rules.schemes, self.rules.metrics.values(), strict=True)
        ]

    @property
    def error_schemes(self) -> list[Scheme]:
        """The schemes that have the error count among their metrics."""
        return [
            scheme
            for scheme in self.rules.schemes
            if any(metric.name == DEFAULT_METRIC for metric in self.rules.metrics[scheme.name])
        ]

    @property
    def total(self) -> Column:
        return self.rules.columns[TOTAL]

    @property
    def total_formula(self) -> str:
        """The right-hand side of the total's equation, as in `(2 * AUC + F1) / 3`."""
        terms, method = self.rules.terms, self.rules.ranking.method
        prefix = "rank by " if method == "mean_rank" else ""
        if method == "mean" and len(terms) == 1:
            return self._name_column(*terms)
        formula = " + ".join(
            f"{f'{weight:g} \N{MULTIPLICATION SIGN} ' if weight != 1 else ''}"
            f"{prefix}{self._name_column(column)}"
            for column, weight in terms.items()
        )
        divisor = 1 if method == "sum" else sum(terms.values())
        return formula if divisor == 1 else f"({formula}) / {divisor:g}"

    @property
    def tie_break(self) -> str:
        if column := self.rules.tie_break_column:
            return f"Between equal values, the better {self._name_column(column)} ranks first."
        if self.rules.ranking.tie_break == "earlier":
            return "Between equal values, the run that was submitted earlier ranks first."
        return "Teams with equal values share a rank."

    def _name_column(self, column: Column) -> str:
        assert column.metric is not None
        metric, scheme_name = column.metric, column.metric.scheme.name
        titles = [other.title for other in self.rules.metrics[scheme_name]]
        name = metric.title if titles.count(metric.title) == 1 else metric.spec
        return f"{name} of {scheme_name}" if len(self.rules.schemes) > 1 else name


def describe_phase_rules(phase: Phase) -> RulesDescription | None:
    """Describe the rules of `phase`, or return None if it has no schemes that they suit yet."""
    try:
        return RulesDescription(get_phase_rules(phase)) if phase.challenge.dataset_id else None
    except InputError:  # a draft's metrics were chosen before its schemes were imported
        return None

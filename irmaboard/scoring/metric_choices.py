"""Turns the `metrics` of a caller into scoring rules."""

from collections.abc import Mapping, Sequence

from irmaboard.evaluation.metrics.rules import RankingConfig, ScoringConfig, ScoringRules
from irmaboard.evaluation.problems import InputError, join_words, quote_value
from irmaboard.evaluation.schemes.base import Scheme


def group_metrics(metrics: Sequence[str], scheme_names: Sequence[str]) -> dict[str, list[str]]:
    """Return `metrics` by scheme name. Each is `METRIC`, for all schemes, or `SCHEME/METRIC`."""
    grouped: dict[str, list[str]] = {}
    for text in metrics:
        # A parameter's value may contain a slash too.
        name, _, spec = text.partition("/") if "/" in text.partition(":")[0] else ("", "", text)
        if name and name not in scheme_names:
            raise InputError.from_message(
                f"There is no scheme {quote_value(name)} for the metric {quote_value(spec)}. "
                f"Choose {join_words(scheme_names, 'or')}.",
                code="unknown_scheme",
            )
        for scheme_name in [name] if name else scheme_names:
            grouped.setdefault(scheme_name, []).append(spec)
    return grouped


def build_rules(
    schemes: Sequence[Scheme], metrics: Sequence[str], config: ScoringConfig | None
) -> ScoringRules:
    """Return the rules of `config`, where `metrics` replace those of the schemes that they name.

    The ranking of `config` applies only if no metric is replaced. Otherwise the total is the sum
    of each scheme's first metric or, if their directions differ, their mean rank.
    """
    if not metrics:
        return ScoringRules(schemes, config)
    declared: Mapping[str, list[str]] = config.metrics if config else {}
    specs = {**declared, **group_metrics(metrics, [scheme.name for scheme in schemes])}
    by_rank = ScoringConfig(metrics=specs, ranking=RankingConfig(method="mean_rank"))
    rules = ScoringRules(schemes, by_rank)
    if len({column.higher_is_better for column in rules.terms}) > 1:
        return rules
    return ScoringRules(schemes, ScoringConfig(metrics=specs))

"""Adjustment of a draft's metrics and ranking when an import changes its schemes."""

from collections.abc import Sequence

from irmaboard.evaluation.metrics.registry import parse_metric
from irmaboard.evaluation.metrics.rules import RankingConfig, ScoringConfig, ScoringRules
from irmaboard.evaluation.problems import InputError, quote_value
from irmaboard.evaluation.schemes.base import Scheme


def adjust_scoring(
    config: ScoringConfig, schemes: Sequence[Scheme]
) -> tuple[ScoringConfig, list[str]]:
    """Return `config` without what is invalid for `schemes`, and a note for each removal.

    Failing the import instead would be a deadlock, since organizers can choose metrics only for
    the schemes that are already imported.
    """
    scheme_by_name = {scheme.name: scheme for scheme in schemes}
    metrics = {name: list[str]() for name in config.metrics if name in scheme_by_name}
    notes = []
    for name, specs in config.metrics.items():
        for spec in specs:
            if reason := _explain_invalid_metric(spec, scheme_by_name.get(name)):
                notes.append(f"The metric {quote_value(spec)} of {name} was removed. {reason}")
            else:
                metrics[name].append(spec)
    # A mean rank of the first metrics is valid whatever their directions are.
    rankings = (config.ranking, RankingConfig(), RankingConfig(method="mean_rank"))
    candidates = (ScoringConfig(metrics=metrics, ranking=ranking) for ranking in rankings)
    adjusted = next(candidate for candidate in candidates if _is_valid(candidate, schemes))
    if adjusted.ranking != config.ranking:
        notes.append(
            "The ranking did not suit the new schemes. It is now the "
            f"{adjusted.ranking.method.replace('_', ' ')} of each scheme's first metric."
        )
    return adjusted, notes


def _explain_invalid_metric(spec: str, scheme: Scheme | None) -> str:
    if scheme is None:
        return "The labels have no such scheme. Choose the metrics again."
    try:
        parse_metric(spec, scheme)
    except InputError as error:
        return str(error)
    return ""


def _is_valid(config: ScoringConfig, schemes: Sequence[Scheme]) -> bool:
    try:
        ScoringRules(schemes, config)
    except InputError:
        return False
    return True

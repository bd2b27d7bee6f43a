"""The scoring rules that organizers edit, and their validation against schemes and phases."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from irmaboard.challenge.datasets.models import Truth
from irmaboard.challenge.datasets.scoring import load_scoring_rules
from irmaboard.challenge.datasets.selectors import load_training_set
from irmaboard.challenge.tasks.models import Challenge, Phase
from irmaboard.evaluation.metrics.registry import check_metric_spec
from irmaboard.evaluation.metrics.rules import ScoringConfig, ScoringRules
from irmaboard.evaluation.problems import InputError, join_words, quote_value
from irmaboard.evaluation.schemes.base import Scheme
from irmaboard.evaluation.statistics.ladder import check_ladder_support


def list_challenge_schemes(challenge: Challenge) -> Sequence[Scheme]:
    """Return the schemes of `challenge`. It has none before its first import."""
    return load_training_set(challenge.dataset_id).schemes if challenge.dataset_id else ()


def resolve_scoring(challenge: Challenge, scoring: Mapping[str, Any]) -> ScoringConfig:
    """Return the stored `scoring` with the default metric of each scheme that has none.

    Equivalent settings then compare equal.
    """
    config = ScoringConfig.model_validate(scoring)
    defaults = {
        scheme.name: [metric.spec for metric in ScoringRules([scheme]).metrics[scheme.name]]
        for scheme in list_challenge_schemes(challenge)
    }
    chosen = {name: list(dict.fromkeys(specs)) for name, specs in config.metrics.items() if specs}
    return ScoringConfig(metrics=defaults | chosen, ranking=config.ranking)


def get_scoring_settings(challenge: Challenge, scoring: Mapping[str, Any]) -> dict[str, Any]:
    """Return the stored `scoring` as the values of the fields of `ScoringForm`."""
    config = resolve_scoring(challenge, scoring)
    return {"metrics": config.metrics, **config.ranking.model_dump()}


def build_scoring_config(challenge: Challenge, values: Mapping[str, Any]) -> ScoringConfig:
    """Return the resolved rules of `values`, which are all fields of `ScoringForm`."""
    ranking = {name: value for name, value in values.items() if name != "metrics"}
    return resolve_scoring(challenge, {"metrics": values["metrics"], "ranking": ranking})


def build_phase_rules(phase: Phase, scoring: Mapping[str, Any]) -> ScoringRules:
    """Return the stored `scoring` as rules for the schemes that `phase` scores, or will score.

    Raises InputError if it does not suit them. The challenge must have a dataset.
    """
    schemes = list_challenge_schemes(phase.challenge)
    config = resolve_scoring(phase.challenge, scoring)
    _require_known_schemes(config, schemes)
    names = phase.schemes or phase.chosen_schemes
    return ScoringRules([scheme for scheme in schemes if scheme.name in names] or schemes, config)


def get_phase_rules(phase: Phase) -> ScoringRules:
    """Return the rules of `phase`. Without a test set, return those that it will get."""
    if phase.truth_id:
        return load_scoring_rules(phase)
    return build_phase_rules(phase, phase.challenge.scoring)


def validate_scoring(challenge: Challenge, config: ScoringConfig, phases: Iterable[Phase]) -> None:
    """Raise InputError unless the resolved `config` suits `challenge` and each of `phases`.

    Before the first import, only what does not depend on the schemes is checked.
    """
    schemes = list_challenge_schemes(challenge)
    if not schemes:
        _validate_without_schemes(config)
    for scheme in schemes:  # including those that no phase scores yet
        ScoringRules([scheme], ScoringConfig(metrics=config.metrics))
    for phase in phases:
        validate_phase_scoring(phase, config.model_dump())


def validate_phase_scoring(phase: Phase, scoring: Mapping[str, Any]) -> None:
    """Raise InputError unless the stored `scoring` suits the schemes and the Ladder of `phase`.

    Before the first import there are no schemes, and the import makes this check.
    """
    if phase.challenge.dataset_id is None:
        return
    rules = build_phase_rules(phase, scoring)
    if phase.ladder:
        try:
            check_ladder_support(rules)
        except InputError as error:
            message = f"The phase {phase.slug} cannot use the Ladder with these metrics. {error}"
            raise InputError.from_message(message, code=error.problems[0].code) from None


def has_corrected_labels(phase: Phase) -> bool:
    """Return whether a correction has changed the labels of `phase`.

    The version alone does not tell, since new metrics also increment it.
    """
    if phase.truth is None or phase.truth.version == 1:
        return False
    first = Truth.objects.filter(test_set=phase.test_set_id).earliest("version")
    return first.version > 1 or bytes(first.labels) != bytes(phase.truth.labels)


def _require_known_schemes(config: ScoringConfig, schemes: Sequence[Scheme]) -> None:
    names = [scheme.name for scheme in schemes]
    if unknown_names := [name for name in config.metrics if name not in names]:
        raise InputError.from_message(
            f"Metrics are chosen for {quote_value(unknown_names[0])}, but the labels have no such "
            f"scheme. Choose the metrics for {join_words(names)} instead.",
            code="unknown_scheme",
        )


def _validate_without_schemes(config: ScoringConfig) -> None:
    references = ["shared", "earlier"]
    for scheme_name, specs in config.metrics.items():
        for spec in specs:
            check_metric_spec(spec)
            references.append(f"{scheme_name}/{spec}")
    for reference in (*config.ranking.terms, config.ranking.tie_break):
        if reference not in references:
            raise InputError.from_message(
                f"The ranking uses {quote_value(reference)}, which is not one of the chosen "
                "metrics. Write SCHEME/METRIC, and add it to its scheme's metrics.",
                code="unknown_ranking_metric",
            )

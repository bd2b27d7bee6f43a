"""The description of a phase's run format, for the submit page. It depends on no truth."""

from dataclasses import dataclass
from functools import lru_cache

from irmaboard.challenge.datasets.scoring import load_row_attributes, load_scoring_rules
from irmaboard.challenge.tasks.models import Phase
from irmaboard.evaluation.metrics.rules import ScoringRules
from irmaboard.evaluation.prediction_columns import PredictionKind
from irmaboard.evaluation.sample_runs import build_sample_run
from irmaboard.evaluation.schemes.base import Scheme
from irmaboard.evaluation.schemes.tree import FlatScheme

_MAX_HEADER_LENGTH = 200


@dataclass(frozen=True)
class RunFormat:
    """What a run file must contain."""

    #: What a line stands for: "image" or "case".
    unit: str
    #: The header line, shortened if it is long.
    header: str
    #: By scheme name, the predictions that it needs. Schemes that need one label are omitted.
    requirements: dict[str, str]


def describe_run_format(phase: Phase) -> RunFormat:
    """Return the format of the runs of `phase`, which must have a test set."""
    has_cases = bool(load_row_attributes(phase.test_set_id).cases)
    return _build_format(load_scoring_rules(phase), has_cases=has_cases)


@lru_cache(maxsize=16)
def _build_format(rules: ScoringRules, *, has_cases: bool) -> RunFormat:
    kinds = rules.required_kinds
    sample = build_sample_run(["1"], rules.schemes, kinds, ["1"] if has_cases else [])
    header = sample.decode("utf-8-sig").splitlines()[0]
    if len(header) > _MAX_HEADER_LENGTH:
        header = header[:_MAX_HEADER_LENGTH].rpartition(",")[0] + ",…"
    requirements = {
        scheme.name: requirement
        for scheme in rules.schemes
        if (requirement := _describe_predictions(scheme, kinds[scheme.name]))
    }
    return RunFormat("case" if has_cases else "image", header, requirements)


def _describe_predictions(scheme: Scheme, kind: PredictionKind) -> str:
    if kind is PredictionKind.LABELS:
        return (
            "its classes joined by “;”, or a score for each class" if scheme.is_multilabel else ""
        )
    if kind is PredictionKind.RANKED_LABELS and not scheme.is_multilabel:
        return "classes separated by spaces, the likeliest first, or a score for each class"
    value = "a probability from 0 to 1" if kind is PredictionKind.PROBABILITIES else "a score"
    if isinstance(scheme, FlatScheme) and len(scheme.classes) == 2:
        return f"{value} for the class {scheme.positive_class}"
    return f"{value} for each class"

"""Cached loaders for what a phase is scored with, besides its labels."""

from collections.abc import Sequence
from functools import lru_cache
from uuid import UUID

from irmaboard.challenge.datasets.models import ImageSet, Truth
from irmaboard.challenge.datasets.selectors import load_training_set, require_imported
from irmaboard.challenge.tasks.models import Phase
from irmaboard.evaluation.array_types import FloatArray
from irmaboard.evaluation.metrics.rules import ScoringConfig, ScoringRules
from irmaboard.evaluation.row_attributes import RowAttributes


def load_scoring_rules(phase: Phase, truth_id: UUID | None = None) -> ScoringRules:
    """Return the rules of `phase` under the truth version `truth_id`, by default its current one.

    Raises NotFoundError if the phase has no test set. The rules are not secret.
    """
    truth_id = require_imported(truth_id or phase.truth_id)
    return _load_rules(phase.challenge.dataset_id, truth_id, tuple(phase.schemes))


@lru_cache(maxsize=16)
def load_row_attributes(image_set_id: UUID | None) -> RowAttributes:
    """Return the cases, weights, metadata and subgroups of an image set. Some are secret."""
    rows = ImageSet.objects.values_list("attributes", flat=True)
    return RowAttributes.from_json(rows.get(pk=require_imported(image_set_id)))


@lru_cache(maxsize=16)
def load_row_weights(image_set_id: UUID | None) -> FloatArray | None:
    """Return the secret weight of each test image in a metric, or None if all are 1."""
    return load_row_attributes(image_set_id).compute_row_weights()


@lru_cache(maxsize=64)
def _load_rules(
    dataset_id: UUID | None, truth_id: UUID, scheme_names: Sequence[str]
) -> ScoringRules:
    stored = Truth.objects.values_list("scoring", flat=True).get(pk=truth_id)
    schemes = load_training_set(dataset_id).select_schemes(scheme_names)
    return ScoringRules(schemes, ScoringConfig.model_validate(stored))

"""The published ImageCLEF 2009 totals, for the boards that are comparable to them."""

from functools import lru_cache
from uuid import UUID

from irmaboard.challenge.datasets.ground_truth import load_truth
from irmaboard.challenge.datasets.scoring import load_scoring_rules
from irmaboard.challenge.datasets.selectors import load_images
from irmaboard.challenge.runs.sides import has_image_errors
from irmaboard.challenge.tasks.models import Phase
from irmaboard.evaluation.irma.published_scores import PUBLISHED_TOTALS, is_2009_test_set
from irmaboard.evaluation.schemes.base import TOTAL


def get_published_totals(phase: Phase, board: str) -> dict[str, float]:
    """Return the published ImageCLEF 2009 totals by source, if `board` is comparable to them.

    That requires the summed error over all four schemes on the unmodified, entirely public 2009
    test set. Otherwise the result is empty.
    """
    is_comparable = board == TOTAL and not phase.is_blind and len(phase.schemes) == 4
    if not (is_comparable and has_image_errors(phase, load_scoring_rules(phase))):
        return {}
    return PUBLISHED_TOTALS if _is_irma_2009_test_set(phase.test_set_id, phase.truth_id) else {}


@lru_cache(maxsize=64)
def _is_irma_2009_test_set(test_set_id: UUID | None, truth_id: UUID | None) -> bool:
    return is_2009_test_set(load_images(test_set_id).names, load_truth(truth_id))

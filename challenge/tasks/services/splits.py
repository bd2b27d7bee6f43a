"""Assignment of a test set, its schemes and its public/private split to a phase."""

from uuid import UUID

from irmaboard.challenge.core.storage.files import delete_on_commit
from irmaboard.challenge.datasets.ground_truth import load_origins, load_truth
from irmaboard.challenge.datasets.models import ImageSet, Split, Truth
from irmaboard.challenge.datasets.randomization import sample_public_mask
from irmaboard.challenge.datasets.scoring import load_row_weights
from irmaboard.challenge.datasets.selectors import load_training_set
from irmaboard.challenge.datasets.services import save_image_set
from irmaboard.challenge.leaderboards.models import Summary
from irmaboard.challenge.tasks.models import Phase
from irmaboard.challenge.tasks.phase_secrecy import require_scorable
from irmaboard.challenge.tasks.scoring_settings import validate_phase_scoring
from irmaboard.challenge.tasks.site_secrecy import align_split
from irmaboard.evaluation.array_types import BoolArray
from irmaboard.evaluation.metrics.rules import ScoringConfig
from irmaboard.evaluation.problems import InputError, join_words, quote_value
from irmaboard.evaluation.readers.datasets.split import DatasetSplit


def attach_test_set(
    phase: Phase, truth: Truth, dataset_split: DatasetSplit, scoring: ScoringConfig | None = None
) -> None:
    """Save `truth` and its image set, and make them the test set of `phase`.

    `dataset_split` is the data that `truth` was built from. Its public column, if it has one,
    becomes the phase's split. `truth` gets `scoring`, by default that of `phase.challenge`, and
    InputError is raised if it does not suit the phase. The previous test set is deleted. Must run
    in a transaction.
    """
    previous_set_id = phase.test_set_id
    save_image_set(truth.test_set)
    truth.scoring = scoring.model_dump() if scoring else phase.challenge.scoring
    truth.save(force_insert=True)
    phase.test_set, phase.truth = truth.test_set, truth
    update_scored_schemes(phase)
    validate_phase_scoring(phase, truth.scoring)
    create_split(phase, _read_public_column(phase, truth.test_set, dataset_split))
    delete_image_set(previous_set_id)


def detach_test_set(phase: Phase) -> None:
    """Delete the test set of `phase`, with its truth versions and its split."""
    previous_set_id = phase.test_set_id
    phase.test_set, phase.truth, phase.split, phase.schemes = None, None, None, []
    phase.save()
    delete_image_set(previous_set_id)


def update_scored_schemes(phase: Phase) -> None:
    """Set `phase.schemes` to its chosen schemes, by default all with test labels. Does not save."""
    training = load_training_set(phase.challenge.dataset_id)
    labeled_names = [
        scheme.name for scheme in training.select_schemes([*load_truth(phase.truth_id)])
    ]
    if unknown_names := [name for name in phase.chosen_schemes if name not in labeled_names]:
        raise InputError.from_message(
            f"The test labels have no scheme {quote_value(unknown_names[0])}. "
            f"Choose from {join_words(labeled_names)}.",
            code="unknown_scheme",
        )
    chosen_names = phase.chosen_schemes or labeled_names
    phase.schemes = [name for name in labeled_names if name in chosen_names]


def create_split(phase: Phase, public_mask: BoolArray | None = None) -> None:
    """Save `phase` with a new split: `public_mask`, or by default a random sample.

    Must run in a transaction: it raises InputError after writing if the split would disclose
    private images of another phase.
    """
    assert phase.test_set_id is not None
    if public_mask is None:
        groups = load_origins(phase.test_set_id).groups
        schemes = load_training_set(phase.challenge.dataset_id).schemes
        sampled_mask = sample_public_mask(
            load_truth(phase.truth_id),
            groups,
            phase.public_share,
            multilabel_names=[scheme.name for scheme in schemes if scheme.is_multilabel],
            weights=load_row_weights(phase.test_set_id),
        )
        public_mask = align_split(phase, sampled_mask)
    phase.split = Split.objects.create(test_set_id=phase.test_set_id, public=public_mask.tobytes())
    phase.save()
    require_scorable(phase)


def delete_image_set(image_set_id: UUID | None) -> None:
    """Delete an image set with its truths, splits, dataset and files, and then its base.

    Does nothing if `image_set_id` is None, or if the set is the base of another.
    """
    if image_set_id and not ImageSet.objects.filter(base=image_set_id).exists():
        image_set = ImageSet.objects.only("files", "base").get(pk=image_set_id)
        base_id = image_set.base_id
        delete_on_commit(file["name"] for file in image_set.files.values())
        # A statistics job can still write summaries after its challenge was unpublished.
        Summary.objects.filter(truth__test_set=image_set_id).delete()
        image_set.delete()
        delete_image_set(base_id)


def _read_public_column(
    phase: Phase, image_set: ImageSet, dataset_split: DatasetSplit
) -> BoolArray | None:
    """Return the organizer's public mask in the order of `image_set`, or None if none applies."""
    if dataset_split.public_mask is None or not phase.is_blind:
        return None
    indexes_by_id = {image_id: index for index, image_id in enumerate(dataset_split.ids)}
    public_mask = dataset_split.public_mask[
        [indexes_by_id[name] for name in image_set.source_names]
    ]
    weights = load_row_weights(image_set.pk)
    scored_mask = public_mask if weights is None else public_mask[weights > 0]
    has_public, has_private = bool(scored_mask.any()), not scored_mask.all()
    if has_public != (phase.public_share > 0) or has_private != (phase.public_share < 1):
        raise InputError.from_message(
            f"its public column is inconsistent with a public share of {phase.public_share:.0%}. "
            "Change either.",
            dataset_split.name,
            code="public_column_mismatch",
        )
    return public_mask

"""The import state of a challenge: its uploads and options, compared with the imported data."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import product
from typing import Any

from django.db.models import Q
from django.utils import timezone

from irmaboard.challenge.datasets.models import Dataset, ImageSet, Truth
from irmaboard.challenge.datasets.selectors import load_training_set
from irmaboard.challenge.imports.forms import ATTRIBUTE_OPTIONS
from irmaboard.challenge.imports.models import TRAINING, Import, Upload
from irmaboard.challenge.tasks.models import Challenge, Phase
from irmaboard.challenge.tasks.scoring_settings import has_corrected_labels
from irmaboard.challenge.tasks.selectors import has_runs
from irmaboard.evaluation.normalization import normalize_column_name
from irmaboard.evaluation.problems import InputError, join_words
from irmaboard.evaluation.schemes.tree import TreeScheme

#: The options of release 0.1.
_ORIGINAL_OPTIONS = ("label_columns", "patient_column", "clutter")


@dataclass(frozen=True)
class SetState:
    """The import state of the test set of `phase` or, if that is None, of the training set."""

    phase: Phase | None
    uploads: list[Upload]
    #: The imported set, if there is one. Its large fields are deferred.
    image_set: ImageSet | None
    #: The digest of the uploads and options. That of a test set covers the training set too.
    inputs: str
    #: The uploads that `image_set` was not imported from.
    new_uploads: list[Upload]
    #: Why the set cannot change, or "".
    blocking_reason: str
    #: Whether the imported set is missing, or differs from what an import would produce.
    is_outdated: bool

    @property
    def name(self) -> str:
        return self.phase.slug if self.phase else TRAINING

    @property
    def is_pending(self) -> bool:
        """Whether the next import will replace the set."""
        return self.is_outdated and not self.blocking_reason

    @property
    def is_blocked(self) -> bool:
        """Whether it has uploads that were not imported and no longer can be."""
        return bool(self.blocking_reason and self.new_uploads)

    @property
    def is_corrected(self) -> bool:
        """Whether a correction has been applied to the test labels."""
        return bool(self.phase and has_corrected_labels(self.phase))

    @property
    def has_label_table(self) -> bool:
        return any(upload.kind == Upload.Kind.LABELS for upload in self.uploads)

    @property
    def has_labeled_uploads(self) -> bool:
        """Whether it has a label table, or images that may be in class directories."""
        return bool(list_label_uploads(self.uploads))

    @property
    def has_new_labels(self) -> bool:
        """Whether a new table or, without a table, new class directories supply its labels."""
        kind = Upload.Kind.LABELS if self.has_label_table else Upload.Kind.IMAGES
        return any(upload.kind == kind for upload in self.new_uploads)


def get_latest_import(challenge: Challenge) -> Import | None:
    return Import.objects.select_related("job").filter(challenge=challenge).first()


def get_latest_options(challenge: Challenge) -> dict[str, Any]:
    """Return the options of the latest import of `challenge`, or {} if it has had none."""
    latest_import = get_latest_import(challenge)
    return dict(latest_import.options) if latest_import else {}


def list_set_states(
    challenge: Challenge, now: datetime, options: Mapping[str, Any] | None = None
) -> list[SetState]:
    """Return the state of the training set, then of each phase's test set.

    `options` are the fields of `ImportOptions`, by default those of the latest import.
    """
    if options is None:
        options = get_latest_options(challenge)
    all_uploads = list(challenge.uploads.order_by("name"))
    has_images = any(upload.kind == Upload.Kind.IMAGES for upload in all_uploads)
    is_linked = bool(challenge.images_url) and not has_images
    test_parameters = [str(challenge.dataset_id), options.get("patient_column"), is_linked]
    # Later options count only if they are set, so that the digests of earlier releases stay valid.
    test_parameters += [[name, options[name]] for name in ATTRIBUTE_OPTIONS if options.get(name)]
    training_parameters = {
        name: value for name, value in options.items() if value or name in _ORIGINAL_OPTIONS
    }
    phases = list(challenge.phases.order_by("pk"))
    training_set = Dataset.objects.filter(challenge=challenge).values("training_set")
    image_sets = ImageSet.objects.filter(
        Q(pk__in=training_set) | Q(pk__in=[phase.test_set_id for phase in phases])
    ).only("inputs", "upload_digests", "base", "is_stale")
    phases_by_set = {phase.test_set_id: phase for phase in phases}
    sets_by_phase = {phases_by_set.get(image_set.pk): image_set for image_set in image_sets}
    states = []
    for phase in (None, *phases):
        uploads = [upload for upload in all_uploads if upload.phase_id == (phase and phase.pk)]
        image_set = sets_by_phase.get(phase)
        sources = uploads
        if phase is None and options.get("test_only"):
            sources = uploads + list_first_test_labels(all_uploads)
        inputs = _compute_digest(sources, test_parameters if phase else training_parameters)
        if sources:
            is_outdated = image_set is None or image_set.inputs != inputs
        elif phase:
            is_outdated = image_set is not None and image_set.is_stale
        else:
            is_outdated = image_set is not None and has_other_schemes(challenge, options)
        new_uploads = []
        if is_outdated and (phase or not challenge.is_published):
            new_uploads = _list_new_uploads(uploads, image_set, test_parameters)
        reason = _get_blocking_reason(challenge, phase, now)
        states.append(SetState(phase, uploads, image_set, inputs, new_uploads, reason, is_outdated))
    return states


def list_label_uploads(uploads: Sequence[Upload]) -> list[Upload]:
    """Return those of one set's `uploads` that give its labels: the table, or else the images."""
    tables = [upload for upload in uploads if upload.kind == Upload.Kind.LABELS]
    return tables or [upload for upload in uploads if upload.kind == Upload.Kind.IMAGES]


def list_first_test_labels(uploads: Sequence[Upload]) -> list[Upload]:
    """Return the uploads that give the schemes of a challenge without a training set."""
    candidates = (
        list_label_uploads([upload for upload in uploads if upload.phase_id == phase_id])
        for phase_id in sorted({upload.phase_id for upload in uploads if upload.phase_id})
    )
    return next(filter(None, candidates), [])


def list_pending_set_names(challenge: Challenge) -> list[str]:
    """Return the names of the sets that the next import would change."""
    return [state.name for state in list_set_states(challenge, timezone.now()) if state.is_pending]


def has_other_schemes(challenge: Challenge, options: Mapping[str, Any]) -> bool:
    """Return whether `options` describe other schemes than the imported ones."""
    training = load_training_set(challenge.dataset_id)
    schemes, classes = training.schemes, tuple(options.get("classes", ()))
    if options.get("test_only") and not training.is_empty:
        return True
    if options.get("multilabel") and not all(scheme.is_multilabel for scheme in schemes):
        return True
    class_lists = [scheme.classes for scheme in schemes if isinstance(scheme, TreeScheme)]
    if classes and class_lists != [classes]:
        return True
    clutter = options.get("clutter")
    if clutter and any(scheme.clutter != clutter for scheme in schemes if not scheme.is_irma):
        return True
    columns = set(map(normalize_column_name, options.get("label_columns", ())))
    if options.get("one_hot") or not columns:
        return False
    if options.get("multilabel") and [
        set(map(normalize_column_name, names)) for names in class_lists
    ] == [columns]:
        return False
    return columns != {normalize_column_name(scheme.name) for scheme in schemes}


def list_upload_digests(uploads: list[Upload]) -> list[list[str]]:
    """Return the value of `ImageSet.upload_digests` for a set imported from `uploads`."""
    return [[upload.kind, upload.sha256] for upload in uploads]


def require_changeable(challenge: Challenge, phase: Phase | None, now: datetime) -> None:
    """Raise InputError if the test set of `phase`, or for None the training set, is fixed."""
    if reason := _get_blocking_reason(challenge, phase, now):
        raise InputError.from_message(reason, code="image_set_locked")


def require_no_active_import(challenge: Challenge) -> None:
    """Raise InputError if an import job of `challenge` is queued or running."""
    if Import.objects.filter(challenge=challenge, job__due_at__isnull=False).exists():
        raise InputError.from_message(
            "An import is in progress. Wait for it, or cancel it.", code="import_in_progress"
        )


def require_no_blocked_uploads(states: Sequence[SetState]) -> None:
    """Raise InputError if one of `states` has new uploads that can no longer be imported."""
    for state in states:
        if state.is_blocked:
            names = join_words([upload.name for upload in state.new_uploads])
            raise InputError.from_message(
                f"{names} cannot be imported. {state.blocking_reason}", code="image_set_locked"
            )


def _get_blocking_reason(challenge: Challenge, phase: Phase | None, now: datetime) -> str:
    """Return why the test set of `phase`, or for None the training set, is fixed, or else ""."""
    if not challenge.is_published:
        return ""
    if phase is None:
        return "The training set is fixed, since the challenge is published."
    if phase.test_set_id and (
        phase.has_released_data(now)
        or has_runs(phase)
        or has_corrected_labels(phase)
        or Truth.objects.filter(test_set=phase.test_set_id, correction__isnull=False).exists()
    ):
        return f"The test set of {phase.slug} is in use. You can only correct its labels."
    return ""


def _list_new_uploads(
    uploads: list[Upload], image_set: ImageSet | None, test_parameters: list[Any]
) -> list[Upload]:
    if image_set is None:
        return uploads
    digests = image_set.upload_digests
    if digests is None:
        # Only `inputs` is known. The uploads are unchanged if other options reproduce it.
        dataset_id, patient_column, *_ = test_parameters
        candidates = product([dataset_id], [patient_column, ""], [False, True])
        is_unchanged = any(
            _compute_digest(uploads, parameters) == image_set.inputs for parameters in candidates
        )
        return [] if is_unchanged else uploads
    return [upload for upload in uploads if [upload.kind, upload.sha256] not in digests]


def _compute_digest(uploads: list[Upload], parameters: object) -> str:
    files = sorted((upload.kind, upload.name, upload.sha256) for upload in uploads)
    return hashlib.sha256(json.dumps([files, parameters], sort_keys=True).encode()).hexdigest()

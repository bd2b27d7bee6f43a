"""Stores the models of reference baselines, and bounds their number."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

from irmaboard.challenge.annotating.models import KeptModel
from irmaboard.challenge.annotating.selectors import rank_models
from irmaboard.challenge.baselines.models import Baseline
from irmaboard.challenge.core.storage.files import delete_on_commit, file_storage, save_stream
from irmaboard.challenge.jobs.leases import Lease
from irmaboard.challenge.roles import Role

#: A model can take hundreds of megabytes.
MAX_MODELS_PER_PRESET = 3


@contextmanager
def save_model_file(lease: Lease, stream: IO[bytes]) -> Iterator[dict[str, Any]]:
    """Save `stream` in storage, and yield its `name`, `size` and `sha256`.

    The file is deleted if the block raises before a `KeptModel` row references it.
    """
    stored_file = save_stream(f"models/{lease.job.lease}.model", stream)
    try:
        yield stored_file
    except Exception:
        if not KeptModel.objects.filter(file__name=stored_file["name"]).exists():
            file_storage.delete(stored_file["name"])
        raise


def register_model(baseline: Baseline, stored_file: dict[str, Any]) -> None:
    """Register `stored_file` as the model of `baseline`. The caller must hold the challenge's lock.

    It replaces only the model of an earlier baseline with the same phase, options and seed.
    """
    challenge = baseline.phase.challenge
    model = challenge.kept_models.filter(
        preset=baseline.preset,
        baseline__phase=baseline.phase,
        baseline__settings=baseline.settings,
        baseline__seed=baseline.seed,
    ).first()
    if model:
        delete_on_commit([model.file["name"]])
    else:
        model = KeptModel(challenge=challenge, preset=baseline.preset)
    model.baseline, model.file = baseline, stored_file
    model.save()
    _delete_worst_models(model)


def _delete_worst_models(new_model: KeptModel) -> None:
    """Delete the models of `new_model.preset` beyond MAX_MODELS_PER_PRESET, worst first.

    Participants see which models remain, so only the scores visible to anonymous users decide. A
    model is retained while its run is unscored, or while an annotation references it.
    """
    other_models = [
        ranked_model.model
        for ranked_model in rank_models(Role(), new_model.challenge)
        if ranked_model.model.preset == new_model.preset and ranked_model.model != new_model
    ]
    for model in other_models[MAX_MODELS_PER_PRESET - 1 :]:
        # Waits for a concurrent request that has chosen this model.
        KeptModel.objects.select_for_update().get(pk=model.pk)
        is_unscored = model.baseline.run and model.baseline.run.job.is_open
        if not (is_unscored or model.annotation_set.exists()):
            delete_on_commit([model.file["name"]])
            model.delete()

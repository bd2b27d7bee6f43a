"""Submits the predictions of a finished baseline as a run, and registers its model."""

import hashlib
from collections.abc import Mapping
from functools import partial
from importlib.metadata import version
from typing import Any

from irmaboard.baselines.core.context import OptionValue
from irmaboard.baselines.pipeline.run_file import build_run_file
from irmaboard.baselines.pipeline.task import Task
from irmaboard.challenge.annotating.model_store import register_model
from irmaboard.challenge.baselines.models import Baseline
from irmaboard.challenge.jobs.leases import Lease
from irmaboard.challenge.runs.forms import RunDescriptionForm
from irmaboard.challenge.runs.models import Run
from irmaboard.challenge.runs.services import create_run, store_run_files
from irmaboard.challenge.runs.uploads import RunUpload, parse_upload
from irmaboard.challenge.tasks.locks import lock_challenge
from irmaboard.evaluation.labels import pack_labels
from irmaboard.evaluation.prediction_columns import PredictionColumn, pack_predictions
from irmaboard.evaluation.readers.files.input_file import InputFile


def submit_baseline_result(
    lease: Lease,
    baseline: Baseline,
    task: Task,
    predictions: Mapping[str, PredictionColumn],
    *,
    selected_params: Mapping[str, OptionValue],
    timings: Mapping[str, float],
    model_file: dict[str, Any] | None = None,
) -> None:
    """Submit `predictions` as the run of `baseline`, and complete its job in the same transaction.

    The run file is parsed and stored like an upload. `model_file` is the value that
    `save_model_file` yields, or None if the model is not saved.
    """
    run_file = InputFile(f"{baseline.preset}.csv", build_run_file(task, predictions))
    baseline.chosen, baseline.timings = list(selected_params.items()), list(timings.items())
    baseline.data_version = _compute_data_version(task)
    baseline.scoring = task.rules.config.model_dump()
    baseline.software_version = version("irmaboard")
    phase, upload = baseline.phase, RunUpload([run_file], RunDescriptionForm(name=baseline.name))
    parsed_labels = parse_upload(phase, upload)
    entry = store_run_files(upload, parsed_labels, pack_predictions(parsed_labels.predictions))
    with lock_challenge(phase.challenge), lease.complete_job():
        # During training, the team may have been merged or the account deleted.
        baseline.refresh_from_db(fields=["team", "requested_by"])
        baseline.run, _ = create_run(
            baseline.team,
            phase,
            entry,
            submitted_by=baseline.requested_by,
            received_at=baseline.requested_at,
            can_reuse=partial(_can_reuse_run, baseline),
        )
        baseline.save()
        if model_file:
            register_model(baseline, model_file)


def _can_reuse_run(baseline: Baseline, run: Run) -> bool:
    """Return whether `run`, which has the team and labels of `baseline`, can be its result.

    A team's equal labels are one run and use quota once, as for uploads. That includes a hidden or
    disqualified run, so a baseline cannot restore it. A reference baseline gets a new run, unless
    it repeats the options and seed of a run that is on the boards.
    """
    if not baseline.team.is_baseline:
        return run.exclusion != Run.Exclusion.WITHDRAWN
    equal_baselines = run.baseline_set.filter(settings=baseline.settings, seed=baseline.seed)
    return not run.exclusion and equal_baselines.exists()


def _compute_data_version(task: Task) -> str:
    digest = hashlib.sha256(pack_labels(task.labels))
    digest.update(f"{task.train.digest}{task.test.digest}".encode())
    if task.table is not None:
        digest.update(task.table.data)
    return digest.hexdigest()

"""Loads what a report of a phase is computed from. All of it can reveal test labels."""

from uuid import UUID

from irmaboard.challenge.analyses.selectors import list_plotted_references
from irmaboard.challenge.datasets.ground_truth import load_groups, load_truth
from irmaboard.challenge.datasets.scoring import load_row_attributes, load_scoring_rules
from irmaboard.challenge.datasets.selectors import load_images, load_training_set
from irmaboard.challenge.runs.selectors import derive_resampling_seed
from irmaboard.challenge.tasks.models import Phase
from irmaboard.evaluation.prediction_columns import unpack_predictions
from irmaboard.evaluation.reports.report_input import ReportInput


def load_report_input(phase: Phase, truth_id: UUID | None) -> ReportInput:
    """Return the whole test set of `phase` under `truth_id`, with its reference runs."""
    rules = load_scoring_rules(phase, truth_id)
    references = list_plotted_references(phase).values_list("team__name", "predictions")
    return ReportInput(
        rules.schemes,
        load_images(phase.test_set_id).names,
        load_truth(truth_id),
        load_training_set(phase.challenge.dataset_id).labels,
        derive_resampling_seed(phase),
        load_groups(phase.test_set_id),
        rules.config,
        load_row_attributes(phase.test_set_id),
        {name: unpack_predictions(predictions) for name, predictions in references},
    )

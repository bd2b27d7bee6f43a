"""The starter script of a phase's downloads."""

from collections.abc import Collection

from irmaboard.challenge.core.questions import Question
from irmaboard.challenge.datasets.scoring import load_scoring_rules
from irmaboard.challenge.datasets.selectors import FEATURES_CSV, IMAGES_ZIP, TrainingSet
from irmaboard.challenge.tasks.models import Phase
from irmaboard.evaluation.starter_script import RunQuestion, build_starter_script


def build_phase_starter(phase: Phase, training: TrainingSet, file_names: Collection[str]) -> bytes:
    """Return the script for `phase`, whose downloads are `file_names`."""

    def is_in_both_sets(name: str) -> bool:
        return f"train-{name}" in file_names and f"test-{name}" in file_names

    questions = [Question.model_construct(**values) for values in phase.challenge.questions]
    return build_starter_script(
        phase.challenge.slug,
        phase.slug,
        load_scoring_rules(phase),
        () if training.is_empty else tuple(training.schemes),
        has_images=is_in_both_sets(IMAGES_ZIP),
        has_features=is_in_both_sets(FEATURES_CSV),
        questions=[
            RunQuestion(question.key, question.label, question.answer_format, question.required)
            for question in questions
            if question.scope == "run"
        ],
    )

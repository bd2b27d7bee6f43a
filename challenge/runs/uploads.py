"""Parsing of uploaded run files against the test image ids and schemes of a phase."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, partial

from django.conf import settings
from django.core.files.uploadedfile import UploadedFile

from irmaboard.challenge.accounts.models import User
from irmaboard.challenge.datasets.scoring import load_row_attributes, load_scoring_rules
from irmaboard.challenge.datasets.selectors import load_images, load_training_set
from irmaboard.challenge.runs.forms import RunDescriptionForm
from irmaboard.challenge.runs.read_limits import read_limiter
from irmaboard.challenge.tasks.models import Phase
from irmaboard.evaluation.prediction_columns import PredictionKind
from irmaboard.evaluation.problems import (
    MAX_REPORTED_PROBLEMS,
    ApplicationError,
    InputError,
    Problem,
    join_words,
    quote_value,
)
from irmaboard.evaluation.readers.files.input_file import InputFile
from irmaboard.evaluation.readers.labels.reader import ParsedLabels, read_run
from irmaboard.evaluation.readers.labels.scheme_resolver import SchemeResolver
from irmaboard.evaluation.schemes.irma import build_irma_schemes

_load_irma_schemes = cache(build_irma_schemes)


class SpooledFile(InputFile):
    """An upload that stays in Django's temporary file except while its content is in use."""

    def __init__(self, upload: UploadedFile[bytes]) -> None:
        self.name, self._upload = upload.name or "run", upload

    @property
    def size(self) -> int:
        return self._upload.size or 0

    @property
    def data(self) -> bytes:  # type: ignore[override]
        self._upload.seek(0)
        return self._upload.read()


@dataclass(frozen=True)
class RunUpload:
    """The files and form values of one submission."""

    files: Sequence[InputFile]
    description: RunDescriptionForm = field(default_factory=RunDescriptionForm)
    #: For files that do not state their scheme: one scheme, or several `FILE=SCHEME`.
    schemes: Sequence[str] = ()
    #: Whether a run that lacks some of the phase's schemes is accepted.
    allow_partial: bool = True
    #: The unvalidated answers to the challenge's run questions, by key.
    answers: Mapping[str, object] = field(default_factory=dict)


class PartialRunError(InputError):
    """The run is valid but lacks some schemes, and `RunUpload.allow_partial` is false."""


def wrap_uploaded_files(files: Sequence[UploadedFile[bytes]]) -> list[InputFile]:
    """Return `files` as input files whose content is read on demand."""
    return list(map(SpooledFile, files))


def parse_upload(
    phase: Phase,
    upload: RunUpload,
    *,
    user: User | None = None,
    required_kinds: Mapping[str, PredictionKind] | None = None,
) -> ParsedLabels:
    """Parse `upload` against the test ids and schemes of `phase`. It never reads the truth.

    `user` is charged a slot of `read_limiter`, and is None for a baseline. `required_kinds`
    defaults to that of the phase's rules. Raises InputError if the files are invalid.
    """
    if not upload.files:
        raise InputError.from_message(
            "No file was sent. Add the run's file, in the form field named file.",
            code="no_file",
        )
    resolver = _build_scheme_resolver(phase, upload.schemes)
    image_ids = load_images(phase.test_set_id).ids
    read_labels = partial(
        read_run,
        upload.files,
        image_ids,
        resolver,
        settings.LIMITS,
        required_kinds=required_kinds or load_scoring_rules(phase).required_kinds,
        cases=load_row_attributes(phase.test_set_id).cases,
    )
    try:
        parsed_labels = read_limiter.run_read(user.pk, read_labels) if user else read_labels()
    except ApplicationError as error:
        if error.more >= len(image_ids) and phase.challenge.phases.count() > 1:
            hint = Problem(
                f"The run was parsed for the phase {phase.slug}. Check that this is intended.",
                code="possibly_wrong_phase",
            )
            raise InputError([hint, *error.problems], error.more) from None
        raise
    if not upload.allow_partial:
        _require_all_schemes(phase, parsed_labels)
    return parsed_labels


def list_missing_schemes(phase: Phase, covered_schemes: Container[str]) -> list[str]:
    """Return the scheme names of `phase` that are not in `covered_schemes`."""
    return [name for name in phase.schemes if name not in covered_schemes]


def serialize_readings(parsed_labels: ParsedLabels) -> list[dict[str, object]]:
    """Return the value of `Run.readings`, with a bounded number of ignored columns per file."""
    return [
        {
            "file": reading.file,
            "schemes": reading.schemes,
            "ignored_columns": [
                quote_value(column) for column in reading.ignored_columns[:MAX_REPORTED_PROBLEMS]
            ],
            "notes": reading.notes,
        }
        for reading in parsed_labels.readings
    ]


def _build_scheme_resolver(phase: Phase, scheme_choices: Sequence[str]) -> SchemeResolver:
    """Return a resolver for the schemes of `phase` that also recognizes the unscored ones."""
    training = load_training_set(phase.challenge.dataset_id)
    is_irma = all(scheme.is_irma for scheme in training.schemes)
    known_schemes = _load_irma_schemes() if is_irma else training.schemes
    unscored_schemes = [scheme for scheme in known_schemes if scheme.name not in phase.schemes]
    return SchemeResolver(training.select_schemes(phase.schemes), scheme_choices, unscored_schemes)


def _require_all_schemes(phase: Phase, parsed_labels: ParsedLabels) -> None:
    """Raise PartialRunError, which lists how each file was parsed, if a scheme has no labels."""
    if missing_names := list_missing_schemes(phase, parsed_labels.predictions):
        problems = [
            Problem(f"{reading}.", code="file_interpretation") for reading in parsed_labels.readings
        ]
        names = join_words(missing_names, "or")
        message = f"This run has no labels for {names}, so it will have no total."
        raise PartialRunError([*problems, Problem(message, code="partial_run")])

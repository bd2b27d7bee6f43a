"""Scores run files against truth files."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from irmaboard.evaluation.limits import Limits
from irmaboard.evaluation.metrics.scores import evaluate_run
from irmaboard.evaluation.problems import InputError, Problem
from irmaboard.evaluation.readers.files.input_file import InputFile
from irmaboard.evaluation.readers.labels.reader import read_run, read_true_labels
from irmaboard.evaluation.readers.labels.scheme_resolver import (
    SchemeResolver,
    infer_scheme_from_file_name,
)
from irmaboard.evaluation.schemes.base import Scheme
from irmaboard.evaluation.schemes.irma import build_irma_schemes
from irmaboard.scoring.inputs import FilePath, RunInput, list_sources, load_files
from irmaboard.scoring.results import Result, Truth
lazy from irmaboard.scoring.challenge_directory import (
    find_section,
    read_challenge,
    read_challenge_truth,
)
lazy from irmaboard.scoring.dataset import Split
lazy from irmaboard.scoring.inference import infer_schemes
lazy from irmaboard.scoring.metric_choices import build_rules

SchemeChoices = str | int | Sequence[str | int] | None

IRMA_SCHEMES = build_irma_schemes()
_OTHER_CLASSES_HINT = Problem(
    "For classes other than IRMA's, name a metric (--metric) or a challenge (--challenge).",
    code="metric_or_challenge_required",
)


@dataclass(frozen=True)
class TruthOptions:
    """The parameters of `read_truth` besides its files and their scheme."""

    schemes: Sequence[Scheme] | None = None
    metrics: str | Sequence[str] = ()
    challenge: FilePath | None = None
    multilabel: bool | None = None


def read_schemes(folder: str | os.PathLike[str]) -> tuple[Scheme, ...]:
    """Read the schemes of a challenge.

    Parameters
    ----------
    folder : str or path-like
        The challenge's directory, or the directory of its downloads.

    Returns
    -------
    schemes : tuple of Scheme
        A value for the `schemes` parameter of `score` and `read_truth`. To use the challenge's
        metrics, cases and weights too, pass `challenge=folder` instead.

    Raises
    ------
    InputError
        If `folder` is not a valid dataset directory.
    """
    return read_challenge(Path(folder), Limits.from_environment())[1]


def read_truth(
    files: RunInput,
    *,
    scheme: SchemeChoices = None,
    schemes: Sequence[Scheme] | None = None,
    metrics: str | Sequence[str] = (),
    challenge: FilePath | None = None,
    multilabel: bool | None = None,
) -> Truth:
    """Read true labels once, to score many runs against them.

    Parameters
    ----------
    files : DataFrame, path-like or sequence of these
        One table with a column per scheme, or one file per scheme.
    scheme : str, int or sequence of these, optional
        The scheme of files that do not identify theirs: a name, or `FILE=SCHEME` items.
    schemes : sequence of Scheme, optional
        The task's schemes. The default is those of `challenge`, else those that the table has if
        `metrics` is given, else the four IRMA schemes.
    metrics : str or sequence of str, optional
        Each is `METRIC`, for all schemes, or `SCHEME/METRIC`. They replace those of `challenge`.
    challenge : path-like, optional
        A challenge's directory or downloads, for its schemes, metrics, ranking, cases and weights.
    multilabel : bool, optional
        Whether an image can have several classes, if the schemes are inferred from the table.

    Returns
    -------
    truth : Truth
        A value for the `truth` parameter of `score`.

    Raises
    ------
    InputError
        If a file is unreadable or invalid, its scheme is ambiguous, or a metric is unsuitable.
    """
    options = TruthOptions(schemes, metrics, challenge, multilabel)
    return read_truth_for_runs(files, None, scheme, options)


def score(
    run: RunInput,
    truth: RunInput | Split | Truth,
    *,
    scheme: SchemeChoices = None,
    subset: bool = False,
    schemes: Sequence[Scheme] | None = None,
    metrics: str | Sequence[str] = (),
    challenge: FilePath | None = None,
    multilabel: bool | None = None,
) -> Result:
    """Score one run.

    Parameters
    ----------
    run : Run, DataFrame, path-like or sequence of these
        The predictions. A DataFrame or Series has the ids in a column or in its index.
    truth : Split, Truth, DataFrame, path-like or sequence of DataFrame or path-like
        The true labels: a split of `load_dataset`, which has its challenge's metrics, the result
        of `read_truth`, or tables.
    scheme : str, int or sequence of these, optional
        The scheme of files that do not identify theirs: a name, or `FILE=SCHEME` items.
    subset : bool, default=False
        Whether to score only the images that the run lists. Otherwise it must list all.
    schemes : sequence of Scheme, optional
        As in `read_truth`. Ignored if `truth` is a `Truth` or a `Split`.
    metrics, challenge, multilabel : optional
        As in `read_truth`, to which they must be passed if `truth` is a `Truth`.

    Returns
    -------
    result : Result
        The scores, the metrics, the per-image errors, and how each file was interpreted.

    Raises
    ------
    InputError
        If a file is unreadable or invalid, or the run's images do not match the truth's.
    """
    files = load_files(run)
    # Only a split has the method. The test for its class would import the metrics.
    if hasattr(truth, "build_truth"):
        truth = truth.build_truth()
    if not isinstance(truth, Truth):
        options = TruthOptions(schemes, metrics, challenge, multilabel)
        truth = read_truth_for_runs(truth, files, scheme, options)
    elif metrics or challenge or multilabel is not None:
        raise InputError.from_message(
            "truth is already parsed. Pass metrics, challenge and multilabel to read_truth.",
            code="truth_already_parsed",
        )
    return score_files(files, truth, scheme, subset=subset)


def score_files(
    files: Sequence[InputFile], truth: Truth, scheme: SchemeChoices, *, subset: bool
) -> Result:
    """Score the run that consists of `files`. The other parameters are those of `score`."""
    true_labels = truth.labelling
    unscored_schemes = [
        task_scheme for task_scheme in truth.known_schemes if task_scheme not in true_labels.schemes
    ]
    resolver = SchemeResolver(true_labels.schemes, _list_choices(scheme), unscored_schemes)
    notes = [note for task_scheme in true_labels.schemes for note in task_scheme.notes]
    notes += [note for interpretation in true_labels.readings for note in interpretation.notes]
    run = read_run(
        files,
        true_labels.images,
        resolver,
        Limits.from_environment(),
        subset=subset,
        required_kinds=truth.rules.required_kinds if truth.rules else None,
        cases=truth.attributes.cases,
    )
    rows = run.image_indexes
    true_columns = {name: column[rows] for name, column in true_labels.columns.items()}
    errors = evaluate_run(
        true_labels.schemes, true_columns, run.columns if truth.is_error_sum else {}
    )
    return Result(
        errors.schemes,
        len(run.schemes) == len(true_labels.schemes),
        true_labels.images[rows] if subset else true_labels.images,
        len(true_labels.images),
        run.readings,
        true_columns,
        run.predictions,
        (*notes, *truth.notes),
        truth.attributes.select_rows(rows.tolist()) if subset else truth.attributes,
        truth,
    )


def read_truth_for_runs(
    sources: RunInput,
    runs: Sequence[InputFile] | None,
    scheme: SchemeChoices,
    options: TruthOptions,
) -> Truth:
    """Read the truth `sources` for scoring `runs`, if those are known.

    A file that does not identify its scheme gets the one in `scheme` or in the run's file name.
    """
    limits, choices = Limits.from_environment(), _list_choices(scheme)
    files = load_files(sources, "truth")
    metrics = [options.metrics] if isinstance(options.metrics, str) else list(options.metrics)
    is_inferred = bool(metrics) and not (options.schemes or options.challenge)
    if options.multilabel is not None and not is_inferred:
        raise InputError.from_message(
            "Single-label or multi-label can be chosen only together with a metric, for a truth "
            "table whose schemes are not declared.",
            code="label_type_not_applicable",
        )
    if options.challenge:
        directory = Path(options.challenge)
        manifest, schemes = read_challenge(directory, limits)
        resolver = _build_truth_resolver(options.schemes or schemes, choices, runs)
        source = list_sources(sources)[0]
        is_path = isinstance(source, str | os.PathLike)
        section = find_section(manifest, directory, Path(files[0].name)) if is_path else None
        return read_challenge_truth(files, resolver, manifest, section, metrics, limits)
    known_schemes, notes = options.schemes or IRMA_SCHEMES, tuple[str, ...]()
    if is_inferred:
        inferred = infer_schemes(files[0], runs or (), choices, metrics, options.multilabel, limits)
        known_schemes, notes = inferred.schemes, inferred.notes
    resolver = _build_truth_resolver(known_schemes, choices, runs)
    try:
        labels = read_true_labels(files, resolver, limits)
    except InputError as error:
        if metrics or options.schemes or error.problems[0].code != "ambiguous_label_column":
            raise
        raise InputError([*error.problems, _OTHER_CLASSES_HINT], error.more) from None
    has_rules = metrics or any(task_scheme.is_multilabel for task_scheme in labels.schemes)
    rules = build_rules(labels.schemes, metrics, None) if has_rules else None
    return Truth(labels, known_schemes, rules, notes=notes)


def _build_truth_resolver(
    schemes: Sequence[Scheme], choices: list[str], runs: Sequence[InputFile] | None
) -> SchemeResolver:
    if runs is None:
        return SchemeResolver(schemes, choices)
    run_scheme = infer_scheme_from_file_name(runs[0].name, schemes) if len(runs) == 1 else None
    file_choices = [choice for choice in choices if "=" in choice]
    fallback_choices = [choice for choice in choices if "=" not in choice]
    if run_scheme and not fallback_choices:
        fallback_choices = [run_scheme.name]
    return SchemeResolver(schemes, file_choices, fallback_choices=fallback_choices)


def _list_choices(scheme: SchemeChoices) -> list[str]:
    return [str(scheme)] if isinstance(scheme, str | int) else list(map(str, scheme or ()))

"""The error analysis of a scored run, for notebooks and scripts."""

import os
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import override

from irmaboard.evaluation.dependencies import report_missing_dependency
from irmaboard.evaluation.problems import InputError
from irmaboard.scoring.dataset import Split
from irmaboard.scoring.results import Result, Truth
lazy from irmaboard.html_report import render_html_report


@dataclass(frozen=True, repr=False)
class Report:
    """A report, as returned by `build_report`. Jupyter displays it inline.

    Attributes
    ----------
    title : str
        Its heading.
    html : str
        A complete page, which has no script and loads no other file.
    """

    title: str
    html: str

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the report as one HTML file.

        Parameters
        ----------
        path : str or path-like
            The file to create or replace.
        """
        Path(path).write_text(self.html, "utf-8")

    @override
    def __repr__(self) -> str:
        return f"<Report {self.title!r}: write it with .save('report.html')>"

    def _repr_html_(self) -> str:
        # The frame keeps the page's stylesheet from restyling the notebook. Without the base,
        # a link to a section would load the notebook's own URL in the frame.
        page = f'<base href="about:srcdoc">{self.html}'
        return (
            f'<iframe sandbox title="{escape(self.title)}" srcdoc="{escape(page)}" '
            'style="width: 100%; height: 48rem; border: 0"></iframe>'
        )


def build_report(
    result: Result,
    *,
    title: str = "Run report",
    training: Split | Truth | None = None,
    groups: Iterable[Hashable] | None = None,
) -> Report:
    """Analyze the errors of a scored run, as the site's run report does.

    Parameters
    ----------
    result : Result
        The result of `score`.
    title : str, default="Run report"
        The heading.
    training : Split or Truth, optional
        The training labels, such as `dataset.train`, for the error by class size.
    groups : iterable of shape (n_images,), optional
        A key, such as a patient id, for each of `result.ids`. Equal keys are resampled together.

    Returns
    -------
    report : Report
        Jupyter displays it, and `save` writes it as HTML.

    Raises
    ------
    InputError
        If `result` is not a `Result`, or `groups` has another length.
    ApplicationError
        If only the client is installed. The message says what to install.
    """
    if not isinstance(result, Result):
        raise InputError.from_message(
            f"result has the type {type(result).__name__}. Pass irmaboard.score(run, truth).",
            code="unsupported_input_type",
        )
    keys = None if groups is None else list(groups)
    if keys is not None and len(keys) != len(result.ids):
        raise InputError.from_message(
            f"groups has {len(keys):,} keys. Pass one for each of the {len(result.ids):,} images.",
            code="row_count_mismatch",
        )
    if isinstance(training, Truth):
        labels = training.labelling.columns
    else:
        labels = training.label_columns if training else {}
    with report_missing_dependency():
        return Report(title, render_html_report(result, title, labels, keys))

"""A draft of scoring rules as `tasks/scoring_editor.html` renders it: a section per scheme."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from irmaboard.challenge.tasks.forms import MAX_SCHEME_METRICS
from irmaboard.challenge.tasks.scoring_description import REQUIREMENTS
from irmaboard.challenge.tasks.scoring_draft import MetricRow, ScoringDraft
from irmaboard.evaluation.metrics.catalog import (
    MetricDescription,
    ParameterDescription,
    describe_metrics,
)
from irmaboard.evaluation.metrics.registry import parse_metric
from irmaboard.evaluation.prediction_columns import PredictionKind
from irmaboard.evaluation.problems import InputError
from irmaboard.evaluation.schemes.base import Scheme


@dataclass(frozen=True)
class SectionEntry:
    #: `S.R`, as `ScoringDraft` defines it.
    id: str
    row: MetricRow
    choice: MetricDescription
    #: Distinguishes the entry from all others of the form.
    label: str

    @property
    def parameters(self) -> list[tuple[ParameterDescription, str]]:
        """Each parameter with the text of its input."""
        return [(item, self.row.parameters.get(item.name, "")) for item in self.choice.parameters]


@dataclass(frozen=True)
class SchemeSection:
    name: str
    is_imported: bool
    entries: list[SectionEntry]
    #: The metrics that can be added, each with what it needs from a run.
    choices: list[tuple[MetricDescription, str]]


def build_sections(draft: ScoringDraft, schemes: Sequence[Scheme]) -> list[SchemeSection]:
    """Return a section for each scheme of `draft`. `schemes` are the imported ones."""
    schemes_by_name, sections = {scheme.name: scheme for scheme in schemes}, []
    for scheme_index, (name, rows) in enumerate(draft.rows.items()):
        scheme, entries = schemes_by_name.get(name), []
        choices = describe_metrics(scheme)
        for row_index, row in enumerate(rows):
            choice = _describe_row(row, scheme, choices)
            is_repeated = sum(other.name == row.name for other in rows) > 1
            label = f"{choice.title} (metric {row_index + 1})" if is_repeated else choice.title
            label += f" of {name}" if len(draft.rows) > 1 else ""
            entries.append(SectionEntry(f"{scheme_index}.{row_index}", row, choice, label))
        offers = [
            (choice, REQUIREMENTS[choice.required_kind])
            for choice in choices
            if len(rows) < MAX_SCHEME_METRICS
        ]
        sections.append(SchemeSection(name, scheme is not None, entries, offers))
    return sections


def _describe_row(
    row: MetricRow, scheme: Scheme | None, choices: list[MetricDescription]
) -> MetricDescription:
    """Describe the metric of `row`, with the effect of its parameters if they are valid."""
    choice = next((choice for choice in choices if choice.name == row.name), None)
    if choice is None:
        definition = "This metric is not installed, or does not suit the scheme. Remove it."
        return MetricDescription(row.name, row.name, definition, True, PredictionKind.LABELS, ())
    try:
        metric = parse_metric(row.spec, scheme) if scheme else choice
    except InputError:  # saving the draft reports it
        return choice
    return replace(
        choice,
        title=metric.title,
        definition=metric.definition,
        higher_is_better=metric.higher_is_better,
    )

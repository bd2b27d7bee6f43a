"""The unsaved state of the metric editor, which its form carries from one request to the next."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from django.http import QueryDict

from irmaboard.challenge.tasks.forms import MAX_SCHEME_METRICS, ScoringForm
from irmaboard.evaluation.metrics.parameters import format_spec, get_metric_name, split_parameters
from irmaboard.evaluation.problems import InputError, quote_value
from irmaboard.evaluation.validation import validate_model

_TIE_BREAK_KEYWORDS = ("shared", "earlier")


@dataclass(eq=False)
class MetricRow:
    """One chosen metric, with the texts of its inputs."""

    #: As the organizer wrote it before this edit. It is the metric's key in the API.
    original_spec: str
    #: By name. A parameter that has its default value is omitted.
    parameters: dict[str, str]
    weight: str = ""

    @classmethod
    def from_spec(cls, spec: str) -> MetricRow:
        return cls(spec, _split_or_empty(spec))

    @property
    def name(self) -> str:
        return get_metric_name(self.original_spec)

    @property
    def spec(self) -> str:
        """`original_spec` if the parameters are unchanged, and otherwise a new spelling."""
        if self.parameters == _split_or_empty(self.original_spec):
            return self.original_spec
        return format_spec(self.name, self.parameters)


@dataclass
class ScoringDraft:
    """Scoring rules that may be incomplete or invalid. `build_form` converts them for saving.

    In the POST data, `S` is the index of a scheme and `R` that of a row: `scheme` and `metric.S`
    are lists, and `parameter.S.R.KEY` and `weight.S.R` are single values.
    """

    #: By scheme name.
    rows: dict[str, list[MetricRow]] = field(default_factory=dict)
    method: str = "sum"
    #: Whether the rows' weights are the terms, instead of each scheme's first metric.
    has_custom_terms: bool = False
    tie_break: MetricRow | str = "shared"

    @classmethod
    def from_settings(cls, values: Mapping[str, Any]) -> ScoringDraft:
        """Return the draft of `values`, which are the fields of `ScoringForm`."""
        references = {
            f"{name}/{spec}" for name, specs in values["metrics"].items() for spec in specs
        }
        # After a merge with another organizer's edit, terms may name metrics that are not chosen.
        terms = {name: weight for name, weight in values["terms"].items() if name in references}
        draft = cls({}, values["method"], bool(terms), values["tie_break"])
        for scheme_name, specs in values["metrics"].items():
            draft.rows[scheme_name] = list(map(MetricRow.from_spec, specs))
            for index, row in enumerate(draft.rows[scheme_name]):
                reference = f"{scheme_name}/{row.spec}"
                weight = terms.get(reference) if terms else int(index == 0)
                row.weight = str(weight).removesuffix(".0") if weight else ""
                if reference == values["tie_break"]:
                    draft.tie_break = row
        return draft

    @classmethod
    def from_post_data(cls, data: QueryDict) -> ScoringDraft:
        tie_break = data.get("tie_break", "shared")
        draft = cls({}, data.get("method", "sum"), "custom_terms" in data, tie_break)
        for scheme_index, scheme_name in enumerate(data.getlist("scheme")):
            rows = draft.rows[scheme_name] = []
            specs = data.getlist(f"metric.{scheme_index}")[:MAX_SCHEME_METRICS]
            for row_index, spec in enumerate(specs):
                row_id = f"{scheme_index}.{row_index}"
                prefix = f"parameter.{row_id}."
                parameters = {
                    key.removeprefix(prefix): text
                    for key in data
                    if key.startswith(prefix) and (text := data.get(key, "").strip())
                }
                rows.append(MetricRow(spec, parameters, data.get(f"weight.{row_id}", "").strip()))
                if tie_break == row_id:
                    draft.tie_break = rows[-1]
        return draft

    def include_schemes(self, default_specs: Mapping[str, Sequence[str]]) -> None:
        """Add each missing scheme of `default_specs`, which were imported during the edit."""
        for name, specs in default_specs.items():
            self.rows.setdefault(name, list(map(MetricRow.from_spec, specs)))

    def add_scheme(self, name: str) -> None:
        if not (name := name.strip()):
            raise InputError.from_message(
                "Enter the scheme's name, which is the header of its label column.",
                code="scheme_name_required",
            )
        self.rows.setdefault(name, [])

    def execute_command(self, command: str) -> None:
        """Apply the value of a button: `add.S.NAME`, `remove.S.R`, `raise.S.R` or `drop.S`.

        Any other value changes nothing.
        """
        verb, _, arguments = command.partition(".")
        scheme_index, _, argument = arguments.partition(".")
        names = {str(index): name for index, name in enumerate(self.rows)}
        if (scheme_name := names.get(scheme_index)) is None:
            return
        rows = self.rows[scheme_name]
        index = {str(index): index for index in range(len(rows))}.get(argument)
        if verb == "drop":
            del self.rows[scheme_name]
        elif verb == "add" and len(rows) < MAX_SCHEME_METRICS:
            rows.append(MetricRow.from_spec(argument))
        elif verb == "remove" and index is not None:
            del rows[index]
        elif verb == "raise" and index:
            rows.insert(index - 1, rows.pop(index))
        if not self.has_custom_terms:
            for index, row in enumerate(rows):
                row.weight = "" if index else "1"

    def build_form(self) -> ScoringForm:
        """Return the form of the action `edit-scoring`. Raises InputError if it is incomplete."""
        rows_by_reference: dict[str, MetricRow] = {}
        for scheme_name, rows in self.rows.items():
            _require_distinct_metrics(scheme_name, rows)
            rows_by_reference |= {f"{scheme_name}/{row.spec}": row for row in rows}
        terms = {
            reference: row.weight
            for reference, row in rows_by_reference.items()
            if self.has_custom_terms and row.weight.strip("0.")
        }
        if self.has_custom_terms and not terms:
            raise InputError.from_message(
                "The total has no terms. Give at least one metric a weight above 0.",
                code="no_ranking_terms",
            )
        tie_break = next(
            (reference for reference, row in rows_by_reference.items() if row is self.tie_break),
            self.tie_break if self.tie_break in _TIE_BREAK_KEYWORDS else "shared",
        )
        metrics = {name: [row.spec for row in rows] for name, rows in self.rows.items()}
        return validate_model(
            ScoringForm,
            {"metrics": metrics, "method": self.method, "terms": terms, "tie_break": tie_break},
        )


def _split_or_empty(spec: str) -> dict[str, str]:
    try:
        return split_parameters(spec)
    except InputError:  # saving the draft reports it
        return {}


def _require_distinct_metrics(scheme_name: str, rows: list[MetricRow]) -> None:
    specs = [row.spec for row in rows]
    if not specs:
        raise InputError.from_message(
            f"The scheme {quote_value(scheme_name)} has no metric. Add at least one.",
            code="no_metrics",
        )
    if duplicate := next((spec for spec in specs if specs.count(spec) > 1), None):
        raise InputError.from_message(
            f"The scheme {quote_value(scheme_name)} has {quote_value(duplicate)} twice. Remove "
            "one, or change its parameters.",
            code="duplicate_metric",
        )

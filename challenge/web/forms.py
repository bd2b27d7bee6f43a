"""Conversion between a `Form` class, its HTML fields and POST data."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, get_args, get_origin
from zoneinfo import available_timezones

from django.http import HttpRequest
from pydantic import ValidationError
from pydantic.fields import FieldInfo

from irmaboard.challenge.core.fields import Form, get_label
from irmaboard.evaluation.validation import convert_validation_errors

_EXPECTED_PREFIX = "expected."


@dataclass(frozen=True)
class BoundField:
    """A form field with its value, as `parts/fields.html` renders it."""

    name: str
    label: str
    help_text: str
    widget: str
    value: str
    is_required: bool
    choices: tuple[str, ...]
    #: The value that an edit starts from. It is sent back in a hidden input, unless it is None.
    expected: str | None


def build_bound_fields(
    form_class: type[Form], values: Mapping[str, Any], expected: Mapping[str, str] | None = None
) -> list[BoundField]:
    """Return the fields of `form_class` bound to `values`. `expected` defaults to `values`."""
    texts = format_values(form_class, values)
    if expected is None:
        expected = texts
    editable = {
        name: expected[name] for name in list_editable_fields(form_class) if name in expected
    }
    return [
        _build_bound_field(form_class, name, text, editable.get(name))
        for name, text in texts.items()
    ]


def parse_form[FormType: Form](form_class: type[FormType], request: HttpRequest) -> FormType:
    """Validate the POST data of `request`. Raise InputError with problems named by field label."""
    try:
        return form_class.model_validate(get_raw_values(form_class, request))
    except ValidationError as error:
        labels = {name: get_label(form_class, name) for name in form_class.model_fields}
        labeled_details = (
            {**detail, "loc": [labels[str(name)] for name in detail["loc"][:1]]}
            for detail in error.errors()
        )
        raise convert_validation_errors(labeled_details) from None


def get_raw_values(form_class: type[Form], request: HttpRequest) -> dict[str, Any]:
    """Return the unvalidated POST values of the fields of `form_class`."""
    return {name: request.POST[name] for name in form_class.model_fields if name in request.POST}


def read_expected_values(form_class: type[Form], request: HttpRequest) -> dict[str, str]:
    """Return the values that the page showed before the user edited them."""
    keys = {name: _EXPECTED_PREFIX + name for name in list_editable_fields(form_class)}
    return {name: request.POST[key] for name, key in keys.items() if key in request.POST}


def format_values(form_class: type[Form], values: Mapping[str, Any]) -> dict[str, str]:
    """Return the text of each field of `form_class`: its entry in `values`, or else its default."""
    texts = {}
    for name, field in form_class.model_fields.items():
        value = values.get(name, None if field.is_required() else field.default)
        if isinstance(value, list):
            value = ("\n" if _get_widget(field) == "text" else ", ").join(map(str, value))
        elif isinstance(value, dict):
            value = json.dumps(value, ensure_ascii=False)
        text = "" if value is None else str(value)
        texts[name] = text.lower() if _get_widget(field) == "check" else text
    return texts


def list_editable_fields(form_class: type[Form]) -> list[str]:
    return [
        name
        for name, field in form_class.model_fields.items()
        if _get_widget(field) not in ("subject", "id")
    ]


def _get_widget(field: FieldInfo) -> str:
    extra = field.json_schema_extra if isinstance(field.json_schema_extra, dict) else {}
    return str(extra.get("x-widget", "check" if field.annotation is bool else "line"))


def _build_bound_field(
    form_class: type[Form], name: str, text: str, expected: str | None
) -> BoundField:
    field = form_class.model_fields[name]
    widget = _get_widget(field)
    choices = get_args(field.annotation) if get_origin(field.annotation) is Literal else ()
    if widget == "zone":
        choices = tuple(sorted(available_timezones()))
    label, help_text = get_label(form_class, name), field.description or ""
    return BoundField(name, label, help_text, widget, text, field.is_required(), choices, expected)

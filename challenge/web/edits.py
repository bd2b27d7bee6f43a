"""Three-way merge of a submitted form, the values that the user saw, and the current values."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any, cast

from pydantic import TypeAdapter, ValidationError

from irmaboard.challenge.core.exceptions import ConflictError
from irmaboard.challenge.core.fields import Form, get_label
from irmaboard.challenge.web.forms import format_values, list_editable_fields
from irmaboard.evaluation.problems import InputError, Problem, quote_value


@dataclass(frozen=True)
class FieldConflict:
    """A field that both the user and someone else changed, with the other person's value."""

    label: str
    current_value: str


class EditConflictError(ConflictError):
    """The user changed fields that someone else has changed too."""

    def __init__(self, conflicts: list[FieldConflict]) -> None:
        super().__init__(
            [
                Problem(
                    f"{conflict.label}: someone else has changed it to "
                    f"{quote_value(conflict.current_value)}. Nothing was saved.",
                    code="edit_conflict",
                )
                for conflict in conflicts
            ]
        )
        self.conflicts = conflicts


def merge_edit[FormType: Form](
    form: FormType,
    *,
    expected: Mapping[str, Any],
    current: Mapping[str, Any],
    normalize: Callable[[str, Any], object],
) -> FormType:
    """Return `form` with only the fields that differ from `expected` set.

    The other fields in `expected` take their `current` values. `normalize(name, value)` maps
    equivalent values to one. Raise EditConflictError if a field differs in all three.
    """
    form_class = type(form)
    if unknown_fields := sorted(expected.keys() - set(list_editable_fields(form_class))):
        raise InputError.from_message(
            f"expected: {quote_value(unknown_fields[0])} is not an editable field.",
            code="field_not_editable",
        )
    expected_texts = format_values(form_class, expected)
    current_texts = format_values(form_class, current)
    values, changed_fields, conflicts = dict(form), set(form.model_fields_set), []
    for name in (name for name in form_class.model_fields if name in expected):
        expected_value = normalize(name, _parse_value(form_class, name, expected_texts[name]))
        current_value = _parse_value(form_class, name, current_texts[name])
        if (
            name not in changed_fields
            or (submitted_value := normalize(name, values[name])) == expected_value
        ):
            changed_fields.discard(name)
            values[name] = current_value
        elif normalize(name, current_value) not in (expected_value, submitted_value):
            is_mapping = isinstance(current_value, dict)
            text = _format_mapping(current_value) if is_mapping else current_texts[name]
            conflicts.append(FieldConflict(get_label(form_class, name), text))
    if conflicts:
        raise EditConflictError(conflicts)
    return cast(FormType, form_class.model_construct(changed_fields, **values))


def select_changed_values(
    form_class: type[Form], submitted: Mapping[str, str], expected: Mapping[str, str]
) -> dict[str, str]:
    """Return the `submitted` texts whose values differ from `expected`."""
    return {
        name: text
        for name, text in submitted.items()
        if name not in expected
        or _parse_value(form_class, name, text) != _parse_value(form_class, name, expected[name])
    }


def _format_mapping(mapping: Mapping[str, Any]) -> str:
    """Return `mapping` as in `shape: accuracy, f1; style: error`."""
    return "; ".join(
        f"{key}: {', '.join(value) if isinstance(value, list) else value}"
        for key, value in mapping.items()
    )


def _parse_value(form_class: type[Form], name: str, text: str) -> Any:
    """Return `text` as the field validates it, or unchanged if it is invalid."""
    try:
        return _get_adapter(form_class, name).validate_python(text)
    except ValidationError:
        return text


@cache
def _get_adapter(form_class: type[Form], name: str) -> TypeAdapter[Any]:
    return TypeAdapter(form_class.model_fields[name].rebuild_annotation())

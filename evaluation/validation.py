"""Converts pydantic's validation errors to an `InputError` with stable problem codes."""

from collections.abc import Iterable, Mapping
from typing import Any, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core.core_schema import ErrorType

from irmaboard.evaluation.problems import MAX_REPORTED_PROBLEMS, InputError, Problem

#: The problem code of each of pydantic's error types. Its other types get `invalid_value`.
_CODES = {
    "extra_forbidden": "unknown_field",
    "missing": "missing_field",
    **dict.fromkeys(("int_parsing", "int_from_float", "int_type"), "invalid_integer"),
    **dict.fromkeys(("float_parsing", "float_type"), "invalid_number"),
    **dict.fromkeys(("bool_parsing", "bool_type"), "invalid_boolean"),
    "string_type": "invalid_string",
    "list_type": "invalid_list",
    **dict.fromkeys(("literal_error", "enum"), "invalid_choice"),
    "string_pattern_mismatch": "invalid_format",
    **dict.fromkeys(("string_too_short", "too_short"), "value_too_short"),
    **dict.fromkeys(("string_too_long", "too_long"), "value_too_long"),
    **dict.fromkeys(
        ("greater_than", "greater_than_equal", "less_than", "less_than_equal", "finite_number"),
        "value_out_of_range",
    ),
}
_BUILTIN_ERROR_TYPES = frozenset(get_args(ErrorType))
#: Replacements for pydantic's messages, by problem code.
_MESSAGES = {
    "unknown_field": "There is no such setting",
    "missing_field": "This field is required",
    "invalid_integer": "Write an integer",
    "invalid_number": "Write a number",
    "invalid_boolean": "Write true or false",
    "invalid_list": "Write a list. In TOML, a list of tables has double brackets, as in [[phases]]",
}


def validate_model[Model: BaseModel](
    model: type[Model], values: Mapping[str, object], file: str = ""
) -> Model:
    """Return `values` as an instance of `model`, or raise an `InputError` that names `file`."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        raise convert_validation_errors(error.errors(), file) from None


def convert_validation_errors(errors: Iterable[Mapping[str, Any]], file: str = "") -> InputError:
    """Return an `InputError` with a problem for each item of `ValidationError.errors()`.

    A validator sets a specific code by raising `PydanticCustomError(code, message)`.
    """
    problems = [_build_problem(error, file) for error in errors]
    return InputError(problems[:MAX_REPORTED_PROBLEMS], len(problems[MAX_REPORTED_PROBLEMS:]))


def _build_problem(error: Mapping[str, Any], file: str) -> Problem:
    code, message = error["type"], error["msg"]
    if code in _BUILTIN_ERROR_TYPES:
        code = _CODES.get(code, "invalid_value")
        message = _MESSAGES.get(code, message.removeprefix("Value error, "))
    location = ".".join(str(step)[:60] for step in error["loc"])
    prefix = f"{location}: " if location else ""
    return Problem(f"{prefix}{message.rstrip('.')}.", file, code=code)

from typing import Annotated, Literal

import pytest
from pydantic import AfterValidator, BaseModel, ConfigDict, Field
from pydantic_core import PydanticCustomError

from irmaboard.evaluation.problems import MAX_REPORTED_PROBLEMS, InputError
from irmaboard.evaluation.validation import validate_model
from tests.helpers.errors import get_problem_codes, raises_problem


def raise_value_error(value):
    raise ValueError(f"{value} is reserved")


def raise_custom_error(value):
    raise PydanticCustomError("reserved_value", "{value} is reserved", {"value": value})


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid")

    count: int = Field(ge=0, le=9)
    fraction: float = 0
    is_enabled: bool = False
    name: str = Field("ab", min_length=2, max_length=4, pattern="^[a-z]+$")
    sizes: list[int] = []
    mode: Literal["fast", "exact"] = "fast"
    generic: Annotated[str, AfterValidator(raise_value_error)] = ""
    specific: Annotated[str, AfterValidator(raise_custom_error)] = ""


@pytest.mark.parametrize(
    ("field", "value", "code"),
    [
        ("unknown", 1, "unknown_field"),
        ("count", "x", "invalid_integer"),
        ("count", 1.5, "invalid_integer"),
        ("count", -1, "value_out_of_range"),
        ("count", 10, "value_out_of_range"),
        ("fraction", "x", "invalid_number"),
        ("is_enabled", "x", "invalid_boolean"),
        ("name", 1, "invalid_string"),
        ("name", "a", "value_too_short"),
        ("name", "abcde", "value_too_long"),
        ("name", "A1", "invalid_format"),
        ("sizes", 1, "invalid_list"),
        ("mode", "slow", "invalid_choice"),
        ("generic", "x", "invalid_value"),
        ("specific", "x", "reserved_value"),
    ],
)
def test_invalid_field_is_reported_with_code_file_and_name(field, value, code):
    with raises_problem(code, InputError, match=rf"^challenge\.toml: {field}: "):
        validate_model(Settings, {"count": 1, field: value}, "challenge.toml")


def test_missing_field_is_reported_by_name():
    with raises_problem("missing_field", InputError, match="^count: "):
        validate_model(Settings, {})


@pytest.mark.parametrize("field", ["generic", "specific"])
def test_validator_message_is_preserved(field):
    with pytest.raises(InputError, match=rf"^{field}: x is reserved\.$"):
        validate_model(Settings, {"count": 1, field: "x"})


def test_problems_beyond_the_maximum_are_counted():
    with pytest.raises(InputError) as error:
        validate_model(Settings, {"count": 1, "sizes": ["x"] * (MAX_REPORTED_PROBLEMS + 3)})
    assert get_problem_codes(error.value) == ["invalid_integer"] * MAX_REPORTED_PROBLEMS
    assert error.value.more == 3

"""The parameters of a metric, as written in `NAME:key=value,key=value`."""

import re
from collections.abc import Mapping
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from irmaboard.evaluation.problems import InputError, join_words, quote_value

#: Only a comma before `key=` separates parameters, so a class name may contain one.
_PARAMETER_SEPARATOR = re.compile(r",(?=\s*\w+\s*=)")


class MetricParameters(BaseModel):
    """Base class of a metric's parameters. Each field needs a `description`, which forms show."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class DecisionParameters(MetricParameters):
    """How a metric of labels reads scores."""

    threshold: float = Field(
        0.5, description="In a multi-label scheme, a score above this predicts its class."
    )
    ties: Literal["first", "wrong"] = Field(
        "first",
        description="In a single-label scheme, whether a tie for the highest score predicts the "
        "first of the tied classes, or is wrong.",
    )


class ClassParameters(MetricParameters):
    """Which classes a metric with a value per class scores, and how it averages them."""

    average: Literal["macro", "micro", "weighted", "samples", "binary"] = Field(
        "macro",
        description="macro is the mean over classes, and weighted weighs them by their true rows. "
        "micro pools all classes. samples is the mean over rows. binary is the positive class.",
    )
    positive: str | None = Field(
        None,
        description="The only class to score, against all others. Of two classes, the positive "
        "one is by default that which its name implies, such as 1 or yes, or else the last.",
    )
    classes: str | None = Field(
        None, description="The classes to score, separated by semicolons. By default, all."
    )


def get_metric_name(spec: str) -> str:
    """Return the `NAME` of `spec`."""
    return spec.partition(":")[0].strip()


def build_parameter_error(spec: str, reason: str) -> InputError:
    """Return the error for a parameter of the metric `spec` whose value is invalid."""
    return InputError.from_message(
        f"The metric {quote_value(spec)} is invalid: {reason}", code="invalid_metric_parameter"
    )


def parse_parameters[Model: MetricParameters](spec: str, model: type[Model]) -> Model:
    """Return the parameters in `spec`. Raises `InputError` if `model` does not accept them."""
    values = split_parameters(spec)
    if unknown_keys := [key for key in values if key not in model.model_fields]:
        known_keys = join_words(list(model.model_fields), "or")
        remedy = f"Write {known_keys}." if known_keys else "It takes no parameters."
        raise InputError.from_message(
            f"The metric {get_metric_name(spec)} has no parameter "
            f"{quote_value(unknown_keys[0])}. {remedy}",
            code="unknown_metric_parameter",
        )
    try:
        return model.model_validate(values)
    except ValidationError as error:
        detail = error.errors()[0]
        key = detail["loc"][0] if detail["loc"] else "a parameter"
        reason = re.sub(r"^Input|, unable to parse.*", "", detail["msg"]).strip()
        reason = "is required" if detail["type"] == "missing" else reason
        raise build_parameter_error(spec, f"{key} {reason}.") from None


def split_parameters(spec: str) -> dict[str, str]:
    """Return the parameters of `spec` as text. Raises `InputError` if it is malformed."""
    _, colon, text = spec.partition(":")
    values: dict[str, str] = {}
    for assignment in _PARAMETER_SEPARATOR.split(text) if colon else ():
        key, _, value = map(str.strip, assignment.partition("="))
        if not (key and value) or key in values:
            raise InputError.from_message(
                f"The metric {quote_value(spec)} is malformed. Write NAME or "
                "NAME:key=value,key=value, with each key once.",
                code="malformed_metric",
            )
        values[key] = value
    return values


def format_spec(name: str, values: Mapping[str, str]) -> str:
    """Return the spec of the metric `name` with the parameters `values`."""
    assignments = ",".join(f"{key}={value}" for key, value in values.items())
    return f"{name}:{assignments}" if values else name

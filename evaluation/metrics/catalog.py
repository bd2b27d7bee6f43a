"""Describes the available metrics and their parameters, for forms and help texts."""

from dataclasses import dataclass
from typing import Any, Literal

from irmaboard.evaluation.metrics.base import Metric
from irmaboard.evaluation.metrics.registry import list_metric_classes
from irmaboard.evaluation.prediction_columns import PredictionKind
from irmaboard.evaluation.schemes.base import Scheme


@dataclass(frozen=True)
class ParameterDescription:
    """One parameter of a metric."""

    name: str
    description: str
    type: Literal["string", "integer", "number", "boolean"]
    #: As written in a spec, or "" if there is none.
    default: str
    #: The accepted values, if they can be listed.
    choices: tuple[str, ...]
    #: The bounds of a number. `check_metric_spec` decides whether a bound itself is accepted.
    minimum: float | None
    maximum: float | None


@dataclass(frozen=True)
class MetricDescription:
    """A metric with its default parameters."""

    name: str
    title: str
    definition: str
    higher_is_better: bool
    required_kind: PredictionKind
    parameters: tuple[ParameterDescription, ...]


def describe_metrics(scheme: Scheme | None = None) -> list[MetricDescription]:
    """Return all metrics, or with `scheme` only the metrics and parameters that apply to it."""
    return [
        MetricDescription(
            name,
            metric_class.title,
            metric_class.definition,
            metric_class.higher_is_better,
            metric_class.required_kind,
            _describe_parameters(metric_class, scheme),
        )
        for name, metric_class in list_metric_classes().items()
        if scheme is None or metric_class.explain_unsuitability(scheme) is None
    ]


def _describe_parameters(
    metric_class: type[Metric], scheme: Scheme | None
) -> tuple[ParameterDescription, ...]:
    properties = metric_class.parameter_model.model_json_schema()["properties"]
    excluded_keys = metric_class.list_inapplicable_parameters(scheme) if scheme else {}
    return tuple(
        _describe_parameter(key, schema)
        for key, schema in properties.items()
        if key not in excluded_keys
    )


def _describe_parameter(name: str, schema: dict[str, Any]) -> ParameterDescription:
    # The first alternative of an optional parameter is its type.
    schema = schema | schema.get("anyOf", [{}])[0]
    default = schema.get("default")
    return ParameterDescription(
        name,
        schema.get("description", ""),
        schema.get("type", "string"),
        "" if default is None else str(default),
        tuple(map(str, schema.get("enum", ()))),
        schema.get("minimum", schema.get("exclusiveMinimum")),
        schema.get("maximum", schema.get("exclusiveMaximum")),
    )

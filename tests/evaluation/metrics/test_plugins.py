import sys

import numpy as np
import pytest

from irmaboard.evaluation.labels import Labels
from irmaboard.evaluation.metrics.catalog import describe_metrics
from irmaboard.evaluation.metrics.plugins import list_entry_points
from irmaboard.evaluation.metrics.registry import BUILTIN_METRICS, parse_metric
from irmaboard.evaluation.metrics.rules import ScoringConfig, ScoringRules
from irmaboard.evaluation.schemes.tree import FlatScheme
from tests.evaluation.metrics.samples import compute_value
from tests.helpers.errors import raises_problem

SCHEME = FlatScheme("grade", range(5))
MODULE = """
import numpy as np
from pydantic import Field

from irmaboard.evaluation.metrics.base import Metric, RowMetric
from irmaboard.evaluation.metrics.conversions import convert_to_class_indexes, convert_to_labels
from irmaboard.evaluation.metrics.parameters import MetricParameters


class Parameters(MetricParameters):
    grades: int = Field(1, ge=0, description="The largest difference that counts as right.")


class NearAccuracy(RowMetric):
    name = "near_accuracy"
    title = definition = "Near accuracy"
    parameter_model = Parameters

    def compute_row_values(self, truth, predictions):
        true, predicted = (
            convert_to_class_indexes(labels, self.scheme.classes)
            for labels in (truth, convert_to_labels(self.scheme, predictions))
        )
        return 1.0 * (abs(true - predicted) <= self.parameters.grades)


class Infinite(Metric):
    name = title = definition = "infinite"

    def compute(self, truth, predictions, weights):
        return np.full(len(weights), np.inf)
"""
ENTRY_POINTS = """
[irmaboard.metrics]
near_accuracy = lab_metrics:NearAccuracy
infinite = lab_metrics:Infinite
accuracy = lab_metrics:NearAccuracy
misnamed = lab_metrics:NearAccuracy
abstract = lab_metrics:RowMetric
not_a_metric = lab_metrics:Parameters
missing = lab_metrics:Missing
"""


@pytest.fixture(autouse=True)
def distribution(tmp_path, monkeypatch):
    """A distribution on `sys.path`, with the files that an installer writes."""
    (tmp_path / "lab_metrics.py").write_text(MODULE)
    (metadata_directory := tmp_path / "lab_metrics-1.0.dist-info").mkdir()
    (metadata_directory / "METADATA").write_text("Name: lab-metrics\nVersion: 1.0\n")
    (metadata_directory / "entry_points.txt").write_text(ENTRY_POINTS)
    monkeypatch.syspath_prepend(tmp_path)
    list_entry_points.cache_clear()
    yield
    list_entry_points.cache_clear()
    sys.modules.pop("lab_metrics", None)


def test_an_installed_metric_scores_with_its_parameters():
    assert compute_value("near_accuracy:grades=2", SCHEME, list("0000"), list("0123")) == 0.75


def test_the_parameters_of_an_installed_metric_are_validated():
    with raises_problem("invalid_metric_parameter"):
        parse_metric("near_accuracy:grades=-1", SCHEME)


def test_the_catalog_lists_the_working_metrics():
    names = [metric.name for metric in describe_metrics()]
    assert names == [*BUILTIN_METRICS, "infinite", "near_accuracy"]


def test_a_builtin_metric_cannot_be_replaced():
    assert type(parse_metric("accuracy", SCHEME)) is BUILTIN_METRICS["accuracy"]


@pytest.mark.parametrize("name", ["misnamed", "abstract", "not_a_metric", "missing"])
def test_a_broken_metric_is_refused(name):
    with raises_problem("broken_metric"):
        parse_metric(name, SCHEME)


def test_an_infinite_value_is_undefined():
    rules = ScoringRules([SCHEME], ScoringConfig(metrics={"grade": ["infinite"]}))
    labels = {"grade": Labels.from_strings(["0"])}
    assert np.isnan(rules.compute_columns(labels, labels, np.ones((1, 1)))["total"]).all()

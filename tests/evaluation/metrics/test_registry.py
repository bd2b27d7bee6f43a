import pytest

from irmaboard.evaluation.metrics.catalog import describe_metrics
from irmaboard.evaluation.metrics.parameters import format_spec, split_parameters
from irmaboard.evaluation.metrics.registry import check_metric_spec, parse_metric
from irmaboard.evaluation.schemes.multilabel import MultiLabelScheme
from irmaboard.evaluation.schemes.tree import FlatScheme, TreeScheme
from tests.helpers.errors import raises_problem

FLAT, SETS = FlatScheme("task", "abc", clutter="C"), MultiLabelScheme("task", "abc")
TREE = TreeScheme("task", ["x/a", "x/b"])


@pytest.mark.parametrize(
    ("spec", "code"),
    [
        ("", "unknown_metric"),
        ("auc", "unknown_metric"),
        ("f1:", "malformed_metric"),
        ("f1:micro", "malformed_metric"),
        ("f1:average=micro,average=macro", "malformed_metric"),
        ("f1:k=3", "unknown_metric_parameter"),
        ("log_loss:eps=0", "unknown_metric_parameter"),
        ("f1:average=median", "invalid_metric_parameter"),
        ("f1:threshold=nan", "invalid_metric_parameter"),
        ("top_k_accuracy:k=0", "invalid_metric_parameter"),
        ("top_k_accuracy:k=1.5", "invalid_metric_parameter"),
        ("roc_auc:max_fpr=0", "invalid_metric_parameter"),
        ("partial_auc:min_tpr=1", "invalid_metric_parameter"),
        ("sensitivity_at_specificity:specificity=95", "invalid_metric_parameter"),
    ],
)
def test_an_invalid_spec_is_refused_without_a_scheme(spec, code):
    with raises_problem(code):
        check_metric_spec(spec)


@pytest.mark.parametrize(
    ("spec", "scheme"),
    [
        ("error", SETS),
        ("balanced_accuracy", SETS),
        ("top_k_accuracy", SETS),
        ("cost", FLAT),
        ("tree_distance", FLAT),
        ("hierarchical_f1", SETS),
    ],
)
def test_an_unsuitable_metric_is_refused(spec, scheme):
    with raises_problem("unsuitable_metric"):
        parse_metric(spec, scheme)


@pytest.mark.parametrize(
    ("spec", "scheme"),
    [
        ("f1:threshold=0.3", FLAT),
        ("f1:ties=wrong", SETS),
        ("f1:empty=1", SETS),
        ("f1:average=samples", FLAT),
        ("f1:average=binary", FLAT),
        ("f1:positive=z", FLAT),
        ("f1:positive=C", FLAT),
        ("f1:positive=a;b", SETS),
        ("f1:classes=a;*", FLAT),
        ("f1:positive=a,classes=b", FLAT),
        ("f1:positive=a,average=micro", FLAT),
        ("cohen_kappa:average=micro", FLAT),
        ("cohen_kappa:weights=linear", TREE),
    ],
)
def test_a_parameter_must_suit_the_scheme(spec, scheme):
    with raises_problem("invalid_metric_parameter"):
        parse_metric(spec, scheme)


def test_weighted_kappa_needs_declared_or_numeric_classes():
    words, numbers = FlatScheme("task", ["mild", "none", "severe"]), FlatScheme("task", [1, 2, 10])
    words.has_declared_order = numbers.has_declared_order = False
    assert parse_metric("cohen_kappa:weights=linear", numbers).parameters.weights == "linear"
    with raises_problem("invalid_metric_parameter"):
        parse_metric("cohen_kappa:weights=linear", words)


def test_a_class_name_may_contain_a_comma():
    scheme = FlatScheme("task", ["nodule, left", "mass", "none"])
    metric = parse_metric("f1:classes=nodule, left;mass, average=micro", scheme)
    assert (metric.select_classes(), metric.average) == (("nodule, left", "mass"), "micro")


def test_a_node_of_a_multilabel_tree_is_selected_without_its_ancestors():
    scheme = MultiLabelScheme("task", ["x/a", "x/b"], flat=False)
    assert parse_metric("roc_auc:classes=a", scheme).select_classes() == ("x/a",)


def test_format_spec_inverts_split_parameters():
    spec = "f1:average=samples,empty=1"
    assert format_spec("f1", split_parameters(spec)) == spec


@pytest.mark.parametrize("scheme", [FLAT, SETS, TREE])
def test_the_catalog_lists_only_usable_metrics_and_parameters(scheme):
    for metric in describe_metrics(scheme):
        defaults = {parameter.name: parameter.default for parameter in metric.parameters}
        values = {key: value for key, value in defaults.items() if value and key != "empty"}
        assert parse_metric(format_spec(metric.name, values), scheme).name == metric.name


def test_the_catalog_describes_each_parameter():
    parameters = {
        (metric.name, parameter.name): parameter
        for metric in describe_metrics()
        for parameter in metric.parameters
    }
    assert all(parameter.description for parameter in parameters.values())
    assert parameters["cohen_kappa", "weights"].choices == ("linear", "quadratic")
    k = parameters["top_k_accuracy", "k"]
    assert (k.type, k.default, k.minimum, k.maximum) == ("integer", "5", 1, None)

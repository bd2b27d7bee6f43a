import numpy as np
import pytest

from irmaboard.evaluation.labels import Labels
from irmaboard.evaluation.metrics.conversions import (
    convert_to_indicators,
    convert_to_labels,
    convert_to_scores,
    list_classes,
)
from irmaboard.evaluation.prediction_columns import RankedLabels
from irmaboard.evaluation.schemes.multilabel import MultiLabelScheme
from irmaboard.evaluation.schemes.tree import FlatScheme
from tests.evaluation.metrics.samples import build_scores
from tests.evaluation.run_files import CODES, SCHEMES

FLAT, BINARY = FlatScheme("task", "abc", clutter="C"), FlatScheme("task", "ab")
LISTS = RankedLabels(("c", "a"), np.array([[0, 1], [1, -1], [-1, -1]]))


def test_a_code_scheme_has_the_valid_codes_that_occur():
    labels = Labels.from_strings([CODES[1], "C", "1121-1**-***-***", "zzzz-zzz-zzz-zzz", CODES[0]])
    assert list_classes(SCHEMES[3], labels) == tuple(sorted(CODES[:2]))


def test_a_list_predicts_its_first_label_or_the_wildcard():
    assert convert_to_labels(FLAT, LISTS).tolist() == ["c", "a", "*"]


def test_a_list_gives_descending_scores():
    expected = [[0.5, 0, 1], [1, 0, 0], [0, 0, 0]]
    assert convert_to_scores(FLAT, LISTS, FLAT.classes, missing=0).tolist() == expected


@pytest.mark.parametrize(("column", "expected"), [("b", "aab"), ("a", "baa")])
def test_one_score_decides_a_binary_scheme(column, expected):
    labels = convert_to_labels(BINARY, build_scores(column, [0.4, 0.5, 0.6]))
    assert labels.tolist() == list(expected)


def test_one_score_predicts_the_positive_class_only_above_one_half():
    labels = convert_to_labels(FlatScheme("task", [1, 0]), build_scores("1", [0.5, 0.6]))
    assert labels.tolist() == ["0", "1"]


def test_a_score_must_exceed_the_threshold_and_adds_its_ancestors():
    scheme = MultiLabelScheme("task", ["x/a", "y"], flat=False)
    scores = build_scores(scheme.classes, [[0, 0.6, 0.5], [0.9, 0.9, 0], [0, 0, 0]])
    assert convert_to_labels(scheme, scores).tolist() == ["x;x/a", "x;x/a", ""]


def test_wildcards_and_clutter_have_no_class():
    indicators = convert_to_indicators(FLAT, Labels.from_strings(["*", "b", "C"]), FLAT.classes)
    assert indicators.tolist() == [[0, 0, 0], [0, 1, 0], [0, 0, 0]]

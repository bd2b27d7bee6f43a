"""Property tests of the error count, against a scalar reference implementation."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from irmaboard.evaluation.irma.code_table import get_builtin_code_table
from irmaboard.evaluation.labels import Labels
from irmaboard.evaluation.metrics.scores import SchemeErrors
from irmaboard.evaluation.schemes.tree import TreeScheme
from tests.evaluation.run_files import SCHEMES

deterministic = settings(derandomize=True, deadline=None, database=None, max_examples=60)
AXES = get_builtin_code_table().axes


@st.composite
def generate_code_pair(draw):
    """Generate a code from the table, and a prediction with some characters replaced."""
    parts = []
    for axis in AXES:
        part = ""
        for _ in range(axis.length):
            part += draw(st.sampled_from(axis.children.get(part, "0")))
        parts.append(part)
    truth = "-".join(parts)
    return truth, "".join(
        character if character == "-" else draw(st.sampled_from(character * 6 + "**01z"))
        for character in truth
    )


def score_pairs(pairs, scheme=SCHEMES[3]):
    return SchemeErrors.from_labels(
        scheme, *(Labels.from_strings(column) for column in zip(*pairs, strict=True))
    )


def compute_reference_axis_error(truth, predicted, branching, free_step=None):
    total_cost, total_weight, first_difference = 0, 0, None
    for position, (true_step, predicted_step, choice_count) in enumerate(
        zip(truth, predicted, branching, strict=False), 1
    ):
        if first_difference is None and predicted_step != true_step:
            first_difference = predicted_step
        if first_difference is None:
            cost = 0
        elif first_difference != "*":
            cost = 1
        else:
            cost = 0 if (predicted_step, true_step) == ("*", free_step) else 0.5
        total_cost += cost / (position * choice_count)
        total_weight += 1 / (position * choice_count)
    return total_cost / total_weight


def compute_reference_code_error(truth, predicted):
    errors = []
    for axis, true_part, predicted_part in zip(
        AXES, truth.split("-"), predicted.split("-"), strict=True
    ):
        branching = [len(axis.children.get(true_part[:i], "0")) for i in range(axis.length)]
        errors.append(
            compute_reference_axis_error(true_part, predicted_part, branching, free_step="0")
        )
    return sum(errors) / 4


RUNS = st.lists(generate_code_pair(), min_size=1, max_size=5)


@deterministic
@given(RUNS)
def test_errors_are_between_zero_and_one(pairs):
    errors = score_pairs(pairs).axis_errors
    assert 0 <= errors.min() <= errors.max() <= 1


@deterministic
@given(generate_code_pair())
def test_correct_prediction_has_zero_error(pair):
    assert score_pairs([(pair[0], pair[0])]).score == 0


@deterministic
@given(RUNS)
def test_code_errors_match_reference(pairs):
    expected = [compute_reference_code_error(*pair) for pair in pairs]
    assert score_pairs(pairs).image_errors.tolist() == pytest.approx(expected, abs=1e-12)


@deterministic
@given(RUNS, st.randoms(use_true_random=False))
def test_score_is_bit_identical_for_any_image_order(pairs, rng):
    assert score_pairs(rng.sample(pairs, len(pairs))).score == score_pairs(pairs).score


@deterministic
@given(st.lists(st.text("abc", min_size=1, max_size=4), min_size=1, max_size=8), st.data())
def test_tree_errors_match_reference(leaves, data):
    nodes = sorted({leaf[: i + 1] for leaf in leaves for i in range(len(leaf))})
    truth, predicted = data.draw(st.sampled_from(nodes)), data.draw(st.sampled_from([*nodes, "*"]))
    branching = [sum(node[:-1] == truth[:i] for node in nodes) for i in range(len(truth))]
    tree = TreeScheme("tree", map("/".join, leaves))
    error = score_pairs([("/".join(truth), "/".join(predicted))], tree).score
    assert error == pytest.approx(
        compute_reference_axis_error(truth, predicted + "****", branching)
    )

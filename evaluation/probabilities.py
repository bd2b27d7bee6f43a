"""Validation of a user's table of class probabilities."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from irmaboard.evaluation.array_types import FloatArray
from irmaboard.evaluation.blocks import generate_blocks
from irmaboard.evaluation.problems import InputError, quote_value
from irmaboard.evaluation.schemes.base import Scheme

#: How far any row's sum may be from 1. It covers float16 and bfloat16 outputs.
_SUM_TOLERANCE = 0.005
#: Values with this many decimals may have been rounded, which widens the tolerance up to a limit.
_ROUNDED_DECIMALS = range(2, 8)
_MAX_ROUNDING_ERROR = 0.25


def validate_probabilities(probabilities: ArrayLike, class_count: int) -> NDArray[np.floating]:
    """Return `probabilities` as an array of shape (images, `class_count`), without copying floats.

    Raises `InputError` unless every row is non-negative and sums to 1, within rounding.
    """
    try:
        rows = np.asarray(probabilities)
        rows = rows if rows.dtype.kind == "f" else rows.astype(float)
    except TypeError, ValueError:
        raise InputError.from_message(
            "probabilities must be a table of numbers.", code="probabilities_not_numeric"
        ) from None
    if rows.ndim != 2 or rows.shape[1] != class_count:
        raise InputError.from_message(
            f"probabilities has shape {rows.shape}. Pass a row for each image, and a column for "
            f"each of the {class_count} classes.",
            code="invalid_probabilities_shape",
        )
    for block in generate_blocks(*rows.shape):
        _validate_block(rows[block], block.start)
    return rows


def require_column_order(probabilities: object, labels: Sequence[str], scheme: Scheme) -> None:
    """Raise `InputError` if `probabilities` is a data frame whose column names contradict `labels`.

    `labels` are the classes of the columns, in the canonical spelling of `scheme`. A column
    whose name is not among them is ignored.
    """
    columns = list(getattr(probabilities, "columns", ()))
    names, classes = [scheme.parse_truth_or_none(str(column)) for column in columns], set(labels)
    # The default names 0, 1, 2... are positions, unless they are exactly the classes.
    if columns == list(range(len(columns))) and set(names) != classes:
        return
    for index, (name, label) in enumerate(zip(names, labels, strict=False)):
        if name in classes and name != label:
            raise InputError.from_message(
                f"Column {index} of probabilities is named {quote_value(str(columns[index]))}, but "
                f"classes[{index}] is {quote_value(label)}. To use the column names, pass "
                "classes=probabilities.columns. To use the order of classes, pass "
                "probabilities.to_numpy().",
                code="probability_column_mismatch",
            )


def _validate_block(rows: NDArray[np.floating], first_index: int) -> None:
    is_valid = (np.isfinite(rows) & (rows >= 0)).all(axis=1) & (rows > 0).any(axis=1)
    if not is_valid.all():
        raise InputError.from_message(
            f"Row {first_index + is_valid.argmin()} of probabilities has NaN, a negative value or "
            "only zeros. Pass probabilities, not margins or logits.",
            code="invalid_probability_value",
        )
    sums = rows.sum(axis=1, dtype=float)
    suspects = np.flatnonzero(np.abs(sums - 1) > _SUM_TOLERANCE)
    tolerances = _SUM_TOLERANCE + _compute_rounding_bounds(rows[suspects], sums[suspects])
    if len(invalid := suspects[np.abs(sums[suspects] - 1) > tolerances]):
        raise InputError.from_message(
            f"Row {first_index + invalid[0]} of probabilities sums to {sums[invalid[0]]:.6g}, "
            "not 1. Pass unrounded probabilities of all classes, as from predict_proba or a "
            "softmax. If the values are proportional to those, divide each row by its sum.",
            code="invalid_probability_sum",
        )


def _compute_rounding_bounds(rows: NDArray[np.floating], sums: FloatArray) -> FloatArray:
    """Return the maximum change of each row's sum that rounding to its decimals can explain."""
    # Any value may have been rounded down, but a zero was not rounded up.
    value_counts = np.where(sums < 1, rows.shape[1], np.count_nonzero(rows, axis=1))
    bounds, values = np.zeros(len(rows)), rows.astype(float)
    precision = float(max(np.finfo(rows.dtype).eps, np.finfo(np.float32).eps))
    for decimals in reversed(_ROUNDED_DECIMALS):
        is_rounded = (np.abs(values.round(decimals) - values) <= precision * values).all(axis=1)
        bounds[is_rounded] = value_counts[is_rounded] * 0.5 * 10.0**-decimals
    return np.minimum(bounds, _MAX_ROUNDING_ERROR)

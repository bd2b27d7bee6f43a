"""Ranks scored runs as a board does."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from irmaboard.evaluation.array_types import FloatArray
from irmaboard.evaluation.metrics.rules import Column, ScoringRules
from irmaboard.evaluation.problems import InputError
from irmaboard.evaluation.schemes.base import TOTAL
from irmaboard.scoring.results import Result

#: Values that agree to this many decimals are tied, as on the site.
_TIE_DECIMALS = 9


@dataclass(frozen=True, eq=False)
class RankedRun:
    """One row of the result of `rank_runs`.

    Attributes
    ----------
    rank : int or None
        From 1. Tied runs share the best of their ranks. None if the ranking value is undefined.
    name : str
        The run's key in the argument of `rank_runs`.
    values : dict of str to float
        `result.values`, with "total" also where it is a mean rank.
    result : Result
        The scored run.
    """

    rank: int | None
    name: str
    values: dict[str, float]
    result: Result


def rank_runs(results: Mapping[str, Result]) -> list[RankedRun]:
    """Rank runs by their total or, if they lack a scheme, by their first one.

    Parameters
    ----------
    results : mapping of str to Result
        The runs by name, scored against one truth. Under `tie_break = "earlier"`, their order is
        that of submission.

    Returns
    -------
    runs : list of RankedRun
        Best first.

    Raises
    ------
    InputError
        If the runs differ in their images, schemes or metrics.
    """
    if not results:
        return []
    runs = list(results.values())
    if len({(tuple(run.values), _list_specs(run), *run.ids) for run in runs}) > 1:
        raise InputError.from_message(
            "Runs can be ranked only on the same images, schemes and metrics.",
            code="incomparable_runs",
        )
    rules = runs[0].rules
    columns = {name: np.array([run.values[name] for run in runs]) for name in runs[0].values}
    if runs[0].complete and TOTAL not in columns:
        columns[TOTAL] = _compute_mean_ranks(rules, columns)
    ranked_column = rules.columns[TOTAL if TOTAL in columns else next(iter(columns))]
    keys = _build_sort_keys(ranked_column, columns).tolist()
    tie_keys: Sequence[float] = [0] * len(runs)
    if rules.ranking.tie_break == "earlier":
        tie_keys = range(len(runs))
    elif rules.tie_break_column and rules.tie_break_column.name in columns:
        tie_keys = _build_sort_keys(rules.tie_break_column, columns).tolist()
    pairs = list(zip(keys, tie_keys, strict=True))
    ranked_runs = [
        RankedRun(
            1 + sum(other < pair for other in pairs) if math.isfinite(pair[0]) else None,
            name,
            {key: float(values[index]) for key, values in columns.items()},
            runs[index],
        )
        for index, (name, pair) in enumerate(zip(results, pairs, strict=True))
    ]
    return sorted(ranked_runs, key=lambda run: run.rank or math.inf)


def _list_specs(run: Result) -> tuple[str, ...]:
    return tuple(spec for values in run.metrics.values() for spec in values)


def _build_sort_keys(column: Column, columns: Mapping[str, FloatArray]) -> FloatArray:
    """Return a key per run, where lower is better and an undefined value is infinite."""
    values = column.sign * columns[column.name].round(_TIE_DECIMALS)
    return np.where(np.isnan(values), np.inf, values)


def _compute_mean_ranks(rules: ScoringRules, columns: Mapping[str, FloatArray]) -> FloatArray:
    """Return each run's mean rank among the runs whose terms are all defined, or else NaN."""
    keys = {column.name: _build_sort_keys(column, columns) for column in rules.terms}
    is_defined = np.isfinite(list(keys.values())).all(axis=0)
    ranks: dict[str, FloatArray] = {
        name: np.sort(key[is_defined]).searchsorted(key).astype(float) + 1
        for name, key in keys.items()
    }
    return np.where(is_defined, rules.combine_terms(ranks), np.nan)

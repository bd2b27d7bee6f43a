"""The text that explains how a board is ranked."""

from dataclasses import dataclass

from irmaboard.challenge.runs.columns import get_board_columns, load_public_precision
from irmaboard.challenge.tasks.models import Phase
from irmaboard.evaluation.metrics.formatting import format_score
from irmaboard.evaluation.metrics.rules import Column, ScoringRules
from irmaboard.evaluation.problems import join_words
from irmaboard.evaluation.schemes.base import TOTAL


@dataclass(frozen=True)
class BoardDescription:
    """How one board is ranked."""

    #: A noun phrase that follows "ranked by".
    criterion: str
    #: Sentences on mean ranks, tie-breaks and rounding, where they apply.
    notes: tuple[str, ...] = ()


def describe_board(phase: Phase, name: str, *, final: bool) -> BoardDescription:
    """Return the description of the board `name` in the `final` or the public ranking."""
    if phase.truth_id is None:
        return BoardDescription("its score")
    precision = load_public_precision(phase)
    rules, notes = precision.rules, []
    if name == TOTAL and rules.ranking.method == "mean_rank":
        notes.append(
            "A mean rank has no interval. It is taken among this board's rows, so it changes with "
            "other teams' runs. A team's best run has the lowest mean rank among its own runs."
        )
    if rules.ranking.tie_break == "earlier":
        notes.append("Of two equal values, the earlier run ranks higher.")
    elif rules.tie_break_column:
        notes.append(f"Ties are broken by {_name_metric(rules, rules.tie_break_column)}.")
    if not (final or rules.is_error_sum) and name in precision.steps:
        is_combined = name == TOTAL and len(rules.terms) > 1
        columns = get_board_columns(phase, final=False)
        step = format_score(precision.steps[name], columns[name].decimals)
        verb = "rounded up" if precision.is_rounded_up(name) else "rounded"
        rounding = "made from rounded values" if is_combined else f"{verb} to a multiple of {step}"
        notes.append(f"A public score is {rounding}, so that its digits do not encode labels.")
        other_steps = [
            f"{format_score(precision.steps[column.name], column.decimals)} for {column.label}"
            for column in columns.values()
            if column.metric and precision.steps.get(column.name, 0) > precision.steps[name]
        ]
        if other_steps:
            notes.append(f"The rounding step is {join_words(other_steps, 'and')}.")
    return BoardDescription(_describe_criterion(rules, rules.columns[name]), tuple(notes))


def _describe_criterion(rules: ScoringRules, column: Column) -> str:
    if rules.is_error_sum:
        return "its summed error"
    if column.metric:
        return _name_metric(rules, column)
    is_weighted = set(rules.terms.values()) != {1}
    terms = [
        _name_metric(rules, term) + f" (weight {weight:g})" * is_weighted
        for term, weight in rules.terms.items()
    ]
    if rules.ranking.method == "mean_rank":
        return f"its mean rank in {join_words(terms, 'and')}"
    return (
        terms[0] if len(terms) == 1 else f"the {rules.ranking.method} of {join_words(terms, 'and')}"
    )


def _name_metric(rules: ScoringRules, column: Column) -> str:
    if column.metric and len(rules.schemes) > 1:
        return f"{column.title} in {column.metric.scheme.name}"
    return column.title

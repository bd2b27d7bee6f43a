"""The names of a phase's boards, and the query parameters that select one."""

from irmaboard.challenge.core.exceptions import NotFoundError
from irmaboard.challenge.datasets.scoring import load_scoring_rules
from irmaboard.challenge.runs.columns import get_board_columns
from irmaboard.challenge.tasks.models import Phase
from irmaboard.evaluation.problems import join_words, quote_value
from irmaboard.evaluation.schemes.base import TOTAL


def list_board_names(phase: Phase) -> list[str]:
    """Return the names of the boards of `phase`. A single metric's board is the total."""
    return list(get_board_columns(phase, final=False))


def resolve_column_name(phase: Phase, name: str, metric: str) -> str:
    """Return the column that `Board.from_query` defines by `name` and `metric`."""
    columns = load_scoring_rules(phase).columns if phase.truth_id else {}
    names_by_reference = {
        f"{column.metric.scheme.name}/{column.metric.spec}": column.name
        for column in columns.values()
        if column.metric
    }
    schemes = phase.schemes if name == TOTAL else [name]
    references = [f"{scheme}/{metric}" for scheme in schemes] if metric else [name]
    matches = [names_by_reference[key] for key in references if key in names_by_reference]
    if len(matches) == 1:
        return matches[0]
    if not metric and (name == TOTAL or name in columns):
        return name
    if matches:
        raise NotFoundError.from_message(
            f"Several schemes have the metric {quote_value(metric)}. Choose a scheme as well.",
            code="ambiguous_board",
        )
    raise NotFoundError.from_message(
        f"There is no board {quote_value(metric or name)}. "
        f"Choose {join_words(list(columns) or [TOTAL], 'or')}.",
        code="board_not_found",
    )

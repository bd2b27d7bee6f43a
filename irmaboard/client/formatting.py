"""Converts API responses to paragraphs and tables, which `display.py` renders."""

from datetime import datetime
from typing import Any

from irmaboard.evaluation.metrics.formatting import SCORE_DECIMALS, format_score
from irmaboard.evaluation.problems import join_words
from irmaboard.terminal.display import Block, Table
from irmaboard.terminal.text import sanitize_text

_LADDER_NOTE = "This phase uses the Ladder: a team's value moves only when a run is clearly better."


def format_readings(response: dict[str, Any]) -> str:
    """Return how the site interpreted each file, from the response to a check or a submission."""
    lines = []
    for reading in response["readings"]:
        ignored_columns = ", ".join(reading["ignored_columns"])
        suffix = f", without {ignored_columns}" if ignored_columns else ""
        lines.append(f"{reading['file']} was read as {', '.join(reading['schemes'])}{suffix}.")
        lines += reading.get("notes", [])
    return sanitize_text("\n".join(lines))


def describe_missing_schemes(check: dict[str, Any]) -> str:
    """Return a warning if the response `check` lists missing schemes, otherwise an empty string."""
    scheme_names = join_words(check["missing_schemes"], "or")
    return scheme_names and f"The run has no labels for {scheme_names}, so it will have no total."


def describe_run_scores(run: dict[str, Any]) -> list[Block]:
    """Return the visible scores of `run`, with a note if it is not on the boards."""
    notes = ["Late run: scored, but not ranked."] if run.get("late") else []
    if exclusion := run["exclusion"]:
        remedy = " You can re-enter it on its page." if exclusion == "withdrawn" else ""
        notes.append(f"The run is {exclusion}, so it is on no board.{remedy}")
    if not run["scores"]:
        return [
            "It is scored. This phase gives no feedback until its results are revealed.",
            *notes,
        ]
    rows = [
        (column["name"], _format_value(run, column), _describe_column(column))
        for column in _list_columns(run, [run])
    ]
    table = Table(("Board", "Your team" if run["ladder"] else "Score", ""), rows, (0, 2))
    return [table, _LADDER_NOTE, *notes] if run["ladder"] else [table, *notes]


def describe_phase_limits(phase: dict[str, Any]) -> list[str]:
    """Return the caller's remaining quota and deadline in `phase`, where it has them."""
    lines = []
    if quota := phase["quota"]:
        renews_at = quota["renews_at"]
        renewal = f" The quota renews at {_format_local_time(renews_at)}." if renews_at else ""
        lines.append(f"Runs left: {quota['left']}.{renewal}")
    if deadline := phase.get("deadline"):
        extension = ", extended for your team" if deadline != phase["closes_at"] else ""
        lines.append(f"Deadline: {_format_local_time(deadline)}{extension}.")
    return lines


def describe_leaderboard(board: dict[str, Any]) -> list[Block]:
    """Return the rows of `board` as a table and its late runs as another, or why it has none."""
    heading = f"The {'final' if board['final'] else 'public'} ranking of the phase {board['phase']}"
    if not (board["final"] or board["public_share"]):
        return [f"The phase {board['phase']} gives no feedback until its results are revealed."]
    blocks: list[Block] = [f"{heading} is empty."]
    if board["rows"]:
        column = _get_ranked_column(board, board["rows"])
        criterion = f", by {_get_label(column)}" if "board" in board else ""
        direction = _get_direction(column).capitalize()
        blocks = [f"{heading}{criterion}. {direction} is better.\n"]
        blocks.append(_build_board_table(board, board["rows"], not board["ladder"]))
        blocks += [_LADDER_NOTE] if board["ladder"] else []
    if late_rows := board.get("late_rows"):
        late_count = board["late_count"]
        subset = f" ({len(late_rows)} of {late_count})" if late_count > len(late_rows) else ""
        blocks.append(f"\nLate runs{subset}: scored, but not ranked.\n")
        blocks.append(_build_board_table(board, late_rows, has_statistics=False))
    if pseudonym := board.get("pseudonym"):
        blocks.append(f"Others see your team as {pseudonym}.")
    return blocks


def _build_board_table(
    board: dict[str, Any], rows: list[dict[str, Any]], has_statistics: bool
) -> Table:
    columns, ranked_column = _list_columns(board, rows), _get_ranked_column(board, rows)
    cells = [
        [
            row["rank"] or "-",
            row["team"]
            + " (baseline)" * row["baseline"]
            + " (reference)" * row.get("reference", 0),
            *(_format_value(row, column) for column in columns),
            *(_format_statistics(row, ranked_column["decimals"]) if has_statistics else []),
        ]
        for row in rows
    ]
    statistics_header = ["95% interval", "Rank range", "Tied with leader"] if has_statistics else []
    direction = _get_direction(ranked_column)
    labels = [
        _get_label(column) + f" ({_get_direction(column)})" * (_get_direction(column) != direction)
        for column in columns
    ]
    return Table(["Rank", "Team", *labels, *statistics_header], cells, (1,))


def _get_ranked_column(board: dict[str, Any], rows: list[dict[str, Any]]) -> dict[str, Any]:
    columns = _list_columns(board, rows)
    return next((column for column in columns if column["name"] == board.get("board")), columns[0])


def _list_columns(response: dict[str, Any], rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Return the columns of `response`. A site that sends none has only errors, as in `rows`."""
    names = dict.fromkeys(name for row in rows for name in row["scores"])
    error_column = {"higher_is_better": False, "decimals": SCORE_DECIMALS}
    return response.get("columns") or [
        error_column | {"name": name, "label": name} for name in names
    ]


def _get_label(column: dict[str, Any]) -> str:
    """Return the label of `column`, or its name, as `--scheme` takes it, if only case differs."""
    is_name = column["label"].lower() == column["name"].lower()
    return str(column["name" if is_name else "label"])


def _describe_column(column: dict[str, Any]) -> str:
    label, direction = _get_label(column), f"{_get_direction(column)} is better"
    return direction if label == column["name"] else f"{label}, {direction}"


def _get_direction(column: dict[str, Any]) -> str:
    return "higher" if column["higher_is_better"] else "lower"


def _format_value(row: dict[str, Any], column: dict[str, Any]) -> str:
    values, key = row["scores"], column["name"]
    if column.get("metric"):
        values, key = row["metrics"].get(column["scheme"], {}), column["metric"]
    if key not in values:
        return "-"
    return "undefined" if values[key] is None else format_score(values[key], column["decimals"])


def _format_local_time(timestamp: str) -> str:
    return f"{datetime.fromisoformat(timestamp).astimezone():%Y-%m-%d %H:%M %Z}"


def _format_statistics(row: dict[str, Any], decimals: int) -> list[str]:
    return [
        " to ".join(format_score(bound, decimals) for bound in row["interval"] or ()),
        "{} to {}".format(*row["rank_range"]) if row["rank_range"] else "",
        "yes" if row["tied_with_leader"] and row["rank"] != 1 else "",
    ]

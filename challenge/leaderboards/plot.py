"""The layout of a board's plot: a row per team with its interval, and a line per baseline.

It reads only the values that the board displays. Horizontal positions are percentages of the
plot's width, so that the plot fits any screen while its text keeps its size.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from string import ascii_uppercase

from irmaboard.challenge.leaderboards.selectors.baseline_values import BaselineValue
from irmaboard.challenge.leaderboards.selectors.boards import BoardRow
from irmaboard.challenge.runs.columns import BoardColumn

#: The number of leading rows in the plot. The viewer's team is added if it is further down.
MAX_ROWS = 10
MAX_LINES = 8
_MAX_TICK_INTERVALS = 4
#: The empty space at each end of the axis, as a fraction of the range of the values.
_AXIS_PADDING = 0.06
#: The width of a line's letter, in percent of the plot's width on a phone.
_LETTER_WIDTH = 8
_LETTER_HEIGHT_PIXELS = 15


@dataclass(frozen=True)
class Axis:
    """A linear map of the values from `low` to `high` onto 0% to 100%."""

    low: float
    high: float

    @classmethod
    def from_values(cls, values: Sequence[float], decimals: int) -> Axis:
        """Return a padded axis around `values`, which are displayed with `decimals` decimals."""
        low, high = min(values), max(values)
        padding = max((high - low) * _AXIS_PADDING, 10.0**-decimals, abs(high) * 1e-9)
        return cls(low - padding, high + padding)

    def get_position(self, value: float) -> float:
        return round(100 * (value - self.low) / (self.high - self.low), 2)

    def list_ticks(self) -> list[tuple[float, str]]:
        """Return the position and label of each tick. Their step is 1, 2 or 5 times 10 ** n."""
        min_step = (self.high - self.low) / (_MAX_TICK_INTERVALS + 1)
        magnitude = 10.0 ** math.floor(math.log10(min_step))
        step = next(
            factor * magnitude for factor in (1, 2, 5, 10) if factor * magnitude >= min_step
        )
        indexes = range(math.ceil(self.low / step), math.floor(self.high / step) + 1)
        return [(self.get_position(index * step), f"{index * step:,.8g}") for index in indexes]


@dataclass(frozen=True)
class PlotPoint:
    """One row of the plot. `x` and `interval_x` are positions on the axis."""

    row: BoardRow
    value: float
    x: float
    interval_x: list[float]
    is_viewer_team: bool


@dataclass(frozen=True)
class PlotLine:
    """The line of a baseline. `x` is None if its value is outside the axis."""

    baseline: BaselineValue
    letter: str
    x: float | None
    #: The distance of its letter above the plot, in pixels. Close letters are stacked.
    letter_offset: int


@dataclass(frozen=True)
class BoardPlot:
    """The variables of `leaderboards/plot.html`."""

    column: BoardColumn
    points: list[PlotPoint]
    lines: list[PlotLine]
    ticks: list[tuple[float, str]]
    omitted_row_count: int
    omitted_line_count: int

    @property
    def has_intervals(self) -> bool:
        return any(point.interval_x for point in self.points)

    @property
    def header_height(self) -> int:
        """The height of the lines' letters, in pixels."""
        return max((line.letter_offset for line in self.lines), default=0) + _LETTER_HEIGHT_PIXELS


def build_plot(
    column: BoardColumn,
    rows: Sequence[BoardRow],
    baselines: Sequence[BaselineValue],
    viewer_team: str | None,
) -> BoardPlot | None:
    """Return the plot of `column`, or None if none of `rows` has a finite value in it.

    `rows` and `baselines` are sorted best first. If `rows` has no team, its baselines are points.
    """
    values = {row.run: value for row in rows if _is_finite(value := row.values.get(column.name))}
    rows = [row for row in rows if row.run in values]
    team_rows = [row for row in rows if not (row.baseline or row.reference)]
    viewer_rows = [row for row in team_rows if row.team == viewer_team]
    selected_rows = (team_rows or rows)[:MAX_ROWS]
    if not selected_rows:
        return None
    selected_rows += [row for row in viewer_rows[:1] if row not in selected_rows]
    points = [(row, values[row.run] or 0.0, _get_interval(row)) for row in selected_rows]
    extent = [number for _, value, interval in points for number in (value, *interval)]
    candidates = [baseline for baseline in baselines if team_rows and _is_finite(baseline.value)]
    line_values = {baseline: baseline.value or 0.0 for baseline in candidates[:MAX_LINES]}
    axis = Axis.from_values(_extend_extent(extent, list(line_values.values())), column.decimals)
    return BoardPlot(
        column,
        [
            PlotPoint(
                row,
                value,
                axis.get_position(value),
                list(map(axis.get_position, interval)),
                is_viewer_team=row in viewer_rows,
            )
            for row, value, interval in points
        ],
        _build_lines(line_values, axis),
        axis.list_ticks(),
        omitted_row_count=len(team_rows or rows) - len(points),
        omitted_line_count=len(candidates) - len(line_values),
    )


def _is_finite(value: float | None) -> bool:
    return value is not None and math.isfinite(value)


def _get_interval(row: BoardRow) -> list[float]:
    return row.interval if row.interval and all(map(_is_finite, row.interval)) else []


def _extend_extent(extent: list[float], line_values: list[float]) -> list[float]:
    """Add the best of `line_values` to `extent`, and those within half its range of an end.

    A trivial baseline is often so distant that including it would hide the teams' differences.
    """
    extent = [*extent, *line_values[:1]]
    low, high = min(extent), max(extent)
    margin = (high - low) / 2
    return extent + [value for value in line_values if low - margin <= value <= high + margin]


def _build_lines(values: dict[BaselineValue, float], axis: Axis) -> list[PlotLine]:
    lines: list[PlotLine] = []
    for letter, (baseline, value) in zip(ascii_uppercase, values.items(), strict=False):
        if not axis.low <= value <= axis.high:
            lines.append(PlotLine(baseline, letter, None, 0))
            continue
        x, offset = axis.get_position(value), 0
        used_offsets = {
            line.letter_offset
            for line in lines
            if line.x is not None and abs(line.x - x) < _LETTER_WIDTH
        }
        while offset in used_offsets:
            offset += _LETTER_HEIGHT_PIXELS
        lines.append(PlotLine(baseline, letter, x, offset))
    return lines

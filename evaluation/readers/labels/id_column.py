"""Checks that a table has exactly one row per image."""

from collections.abc import Iterator

import numpy as np

from irmaboard.evaluation.array_types import BoolArray, IntArray
from irmaboard.evaluation.problems import Problem, ProblemCollector, join_words, quote_id
from irmaboard.evaluation.readers.labels.image_ids import UNKNOWN_INDEX, ImageIds
from irmaboard.evaluation.readers.tables.string_column import StringColumn


class IdColumn:
    """The id column of one table, matched to `images`. The checks add their errors to `problems`.

    With `has_other_images`, the table may also have rows for the images of another split.
    """

    def __init__(
        self,
        file: str,
        cells: StringColumn,
        line_numbers: IntArray,
        images: ImageIds,
        problems: ProblemCollector,
        *,
        has_other_images: bool = False,
    ) -> None:
        self.file, self.cells, self.line_numbers = file, cells, line_numbers
        self.images, self.problems, self.unit = images, problems, images.unit
        self.image_indexes = (
            images.find_closest_indexes(cells) if has_other_images else images.find_indexes(cells)
        )
        #: The first row of each image, or UNKNOWN_INDEX. The extra last entry absorbs unknown ids.
        first_rows: IntArray = np.full(len(images) + 1, UNKNOWN_INDEX)
        first_rows[self.image_indexes[::-1]] = np.arange(len(cells))[::-1]
        self.row_of_image = first_rows[:-1]

    @property
    def present_mask(self) -> BoolArray:
        """Whether each image has a row."""
        return np.greater(self.row_of_image, UNKNOWN_INDEX)

    def check_any_id_matches(self) -> None:
        """Add a problem if no id matches any image.

        Call this before the other checks, whose problems about single rows hide that cause.
        """
        if len(self.cells) < 3 or self.present_mask.any():
            return
        if not self.images.list_candidates(self.cells[0], max_count=1):
            message = (
                f"none of the ids matches {'a case' if self.unit == 'case' else 'an image'}. Check "
                f"that this is the right file, and that it has a column of {self.unit} ids."
            )
            self.problems.add_problem(self._build_problem(0, message, code="no_matching_image_id"))

    def check_unknown_ids(self, *, has_header: bool) -> None:
        """Add a problem for each id that is empty, ambiguous or unknown."""
        rows = np.flatnonzero(self.image_indexes == UNKNOWN_INDEX)

        def build_problem(row: int) -> Problem:
            cell = self.cells[row]
            if not cell:
                message = f"the {self.unit} id is empty. Write the id, or remove the line."
                return self._build_problem(row, message, code="empty_image_id")
            if candidates := self.images.list_candidates(cell, max_count=2):
                options = join_words(list(map(quote_id, candidates)), "or")
                message = f"{quote_id(cell)} could be {options}. Write the id as the dataset does."
                return self._build_problem(row, message, code="ambiguous_image_id")
            message = f"{quote_id(cell)} is not a test {self.unit}. "
            message += "Correct the id, or remove the line."
            if row == 0 and not has_header:
                message += " If this line is a header, name its first column image_id."
            return self._build_problem(row, message, code="unknown_image_id")

        self.problems.add_problems(map(build_problem, map(int, rows)), len(rows))

    def check_duplicate_ids(self) -> None:
        """Add a problem for each row whose image has an earlier row."""
        is_known = self.image_indexes != UNKNOWN_INDEX
        if np.count_nonzero(is_known) == np.count_nonzero(self.present_mask):
            return
        first_rows = self.row_of_image[self.image_indexes]
        rows = np.flatnonzero(is_known & (first_rows != np.arange(len(is_known))))

        def iterate_duplicates() -> Iterator[Problem]:
            for row in map(int, rows):
                cell, first_cell = self.cells[row], self.cells[first_rows[row]]
                first_spelling = "" if cell == first_cell else f" as {quote_id(first_cell)}"
                first_line = self.line_numbers[first_rows[row]]
                message = f"{self.unit} {quote_id(cell)} is already on line {first_line}"
                yield self._build_problem(
                    row,
                    f"{message}{first_spelling}. Keep one line per {self.unit}.",
                    code="duplicate_image_id",
                )

        self.problems.add_problems(iterate_duplicates(), len(rows))

    def check_missing_ids(self, expected_mask: BoolArray, remedy: str) -> None:
        """Add a problem that ends with `remedy` for each image in `expected_mask` without a row."""
        missing_indexes = np.flatnonzero(expected_mask & ~self.present_mask)
        messages = (
            f"{self.unit} {quote_id(self.images.names[i])} is missing. {remedy}"
            for i in missing_indexes
        )
        self.problems.add_problems(
            (Problem(message, self.file, code="missing_image_id") for message in messages),
            len(missing_indexes),
        )

    def _build_problem(self, row: int, message: str, *, code: str) -> Problem:
        return Problem(message, self.file, int(self.line_numbers[row]), code=code)

"""The errors that are reported to users, and the formatting of values in their messages."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Self

MAX_REPORTED_PROBLEMS = 20


@dataclass(frozen=True)
class Problem:
    """One reason why an input or a request is rejected.

    Attributes
    ----------
    message : str
        A description that names the offending value and the remedy. Its wording may change.
    file : str
        The name of the file, or "" if the problem concerns no file.
    line : int or None
        The line number in `file`, from 1, or None if the problem concerns no single line.
    schemes : tuple of str
        The candidates, if the remedy is to specify the scheme of `file`. Otherwise empty.
    code : str
        A stable snake_case identifier of the condition, such as "unknown_class".
    """

    message: str
    file: str = ""
    line: int | None = None
    schemes: tuple[str, ...] = ()
    code: str = field(kw_only=True)

    def __str__(self) -> str:
        location = self.file if self.line is None else f"{self.file}, line {self.line}"
        return f"{location}: {self.message}" if location else self.message


class ApplicationError(Exception):
    """Base class of the errors that are reported to the user without a traceback.

    `problems` holds the first problems found, and `more` counts the omitted ones.
    """

    def __init__(self, problems: Sequence[Problem], more: int = 0) -> None:
        super().__init__(problems, more)
        self.problems = tuple(problems)
        self.more = more

    @classmethod
    def from_message(
        cls, message: str, file: str = "", line: int | None = None, *, code: str
    ) -> Self:
        """Return an error with a single problem."""
        return cls([Problem(message, file, line, code=code)])

    def __str__(self) -> str:
        remainder = [f"... and {self.more:,} more."] if self.more else []
        return "\n".join([*map(str, self.problems), *remainder])

    def _render_traceback_(self) -> list[str]:
        """Return what IPython shows instead of a traceback, whose source lines may have a token."""
        return [f"{type(self).__name__}: {self}"]


class InputError(ApplicationError, ValueError):
    """A file, argument or form value is invalid. `str(error)` has one line per problem.

    Attributes
    ----------
    problems : tuple of Problem
        The first problems, at most 20.
    more : int
        The number of further problems, which are omitted from `problems`.
    """


class ProblemCollector:
    """Collects problems, so that one `InputError` reports them all."""

    def __init__(self) -> None:
        self._problems: list[Problem] = []
        self._count = 0

    def add_problem(self, problem: Problem) -> None:
        self.add_problems([problem], 1)

    def add_problems(self, problems: Iterable[Problem], count: int) -> None:
        """Add `count` problems, of which `problems` yields the first in line order.

        At most `MAX_REPORTED_PROBLEMS` are consumed, so a generator builds no more than that.
        """
        self._problems.extend(islice(problems, MAX_REPORTED_PROBLEMS))
        self._count += count

    def add_error(self, error: ApplicationError) -> None:
        """Add the problems of `error`, including its count of omitted ones."""
        self.add_problems(error.problems, len(error.problems) + error.more)

    def raise_if_any(self) -> None:
        """Raise `InputError` if there are problems, ordered by file and then by line."""
        if not self._count:
            return
        files = list(dict.fromkeys(problem.file for problem in self._problems))
        ordered = sorted(
            self._problems,
            key=lambda problem: (files.index(problem.file), problem.line is None, problem.line),
        )
        reported = ordered[:MAX_REPORTED_PROBLEMS]
        raise InputError(reported, self._count - len(reported))


def quote_value(value: str) -> str:
    """Return a user's `value` for a message: quoted, truncated, and without control characters."""
    printable = "".join(c if c.isprintable() else "?" for c in value[:60].strip())
    return f"'{printable}...'" if len(value) > 60 else f"'{printable}'"


def quote_id(value: str) -> str:
    """Quote `value` like `quote_value`, but truncate its start, since paths differ at the end."""
    return quote_value(value if len(value) <= 60 else f"...{value[-57:]}")


def format_values(values: Sequence[str], conjunction: str = "and") -> str:
    """Return the first `MAX_REPORTED_PROBLEMS` of `values`, quoted, and a count of the rest."""
    remainder = (
        [f"{len(values) - MAX_REPORTED_PROBLEMS:,} more"]
        if len(values) > MAX_REPORTED_PROBLEMS
        else []
    )
    return join_words([*map(quote_value, values[:MAX_REPORTED_PROBLEMS]), *remainder], conjunction)


def join_words(words: Sequence[str], conjunction: str = "and") -> str:
    """Join `words` as in `a, b and c`."""
    return f" {conjunction} ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))

"""Reports a module that the client wheel omits, with the command that installs it."""

from collections.abc import Iterator
from contextlib import contextmanager

from irmaboard.evaluation.problems import ApplicationError

_IMAGE_PACKAGES = "imagecodecs pydicom tifffile"
#: What to add to the client wheel. Any other module belongs to the site or the baselines.
_PACKAGES_BY_MODULE = {
    "imagecodecs": _IMAGE_PACKAGES,
    "openpyxl": "openpyxl defusedxml",
    "pydicom": _IMAGE_PACKAGES,
    "scipy": "scipy",
    "sklearn": "scikit-learn",
    "tifffile": _IMAGE_PACKAGES,
}
#: The standard modules that the server imports and Windows lacks.
_POSIX_MODULES = frozenset({"fcntl", "grp", "pwd", "resource"})


class MissingDependencyError(ApplicationError):
    """A function or command needs a package that is not installed."""


@contextmanager
def report_missing_dependency() -> Iterator[None]:
    """Convert a `ModuleNotFoundError` to `MissingDependencyError`. It is also a decorator."""
    try:
        yield
    except ModuleNotFoundError as error:
        module = (error.name or "").partition(".")[0]
        if module in _POSIX_MODULES:
            message = "This needs Linux, macOS or WSL."
            raise MissingDependencyError.from_message(message, code="unsupported_system") from None
        if packages := _PACKAGES_BY_MODULE.get(module):
            remedy = f"Run: pip install {packages}"
        else:
            remedy = "Install all of irmaboard: run `pip install .` in a clone of its repository."
        raise MissingDependencyError.from_message(
            f"This needs the module {error.name}, which is not installed. {remedy}",
            code="missing_dependency",
        ) from None

"""Size limits on input files, configurable through environment variables."""

import os
from dataclasses import dataclass

from irmaboard.evaluation.problems import InputError

MEGABYTE = 1024 * 1024

#: The environment variable that sets each field of `Limits`.
_VARIABLES = {
    "upload_mb": "IRMABOARD_MAX_UPLOAD_MB",
    "unpacked_mb": "IRMABOARD_MAX_UNPACKED_MB",
    "members": "IRMABOARD_MAX_MEMBERS",
    "rows": "IRMABOARD_MAX_ROWS",
    "columns": "IRMABOARD_MAX_COLUMNS",
    "cells": "IRMABOARD_MAX_CELLS",
    "megapixels": "IRMABOARD_MAX_MEGAPIXELS",
    "data_gb": "IRMABOARD_MAX_DATA_GB",
    "run_factor": "IRMABOARD_MAX_RUN_FACTOR",
}


@dataclass(frozen=True)
class Limits:
    """Maximum sizes of uploads, archives, tables and images. Each check raises `InputError`."""

    upload_mb: int = 128
    unpacked_mb: int = 512
    #: The number of files in one upload, including those in archives.
    members: int = 64
    rows: int = 2_000_000
    columns: int = 100_000
    #: A parsed cell takes 25 to 80 bytes, so this limit bounds memory use.
    cells: int = 40_000_000
    megapixels: int = 100
    #: The size of one file of a dataset, such as a zip of images.
    data_gb: int = 100
    #: The size of a run, as a multiple of an ordinary table for its test set.
    run_factor: int = 2

    @classmethod
    def from_environment(cls) -> Limits:
        """Return the defaults, overridden by the `IRMABOARD_MAX_*` variables that are set."""
        overrides = {}
        for field_name, variable in _VARIABLES.items():
            if value := os.environ.get(variable):
                if not value.isdecimal():
                    raise InputError.from_message(
                        f"{variable} must be a non-negative integer, not {value!r}.",
                        code="invalid_setting",
                    )
                overrides[field_name] = int(value)
        return cls(**overrides)

    @property
    def description(self) -> str:
        """The phrase by which error messages refer to a table or size limit."""
        return "the limit"

    def check_table(self, file: str, *, rows: int = 0, columns: int = 0, cells: int = 0) -> None:
        """Raise `InputError` if a count of the table in `file` exceeds its limit."""
        for count, limit, unit, code in (
            (rows, self.rows, "rows", "too_many_rows"),
            (columns, self.columns, "columns", "too_many_columns"),
            (cells, self.cells, "cells", "too_many_cells"),
        ):
            if count > limit:
                raise InputError.from_message(
                    f"the table has more than {limit:,} {unit}, which is {self.description}. "
                    "Keep one row per image, and only the columns that are needed.",
                    file,
                    code=code,
                )

    def check_unpacked_size(self, file: str, size: int) -> None:
        """Raise `InputError` if `size`, in bytes, exceeds `unpacked_mb`."""
        if size > self.unpacked_mb * MEGABYTE:
            raise self.build_unpacked_size_error(file)

    def build_unpacked_size_error(self, file: str) -> InputError:
        """Return the error for a `file` that exceeds `unpacked_mb`."""
        return InputError.from_message(
            f"the uncompressed size is larger than {self.unpacked_mb} MB, which is "
            f"{self.description}. Send only the files and columns that are needed.",
            file,
            code="unpacked_size_exceeded",
        )

    def check_pixel_count(self, file: str, pixel_count: int) -> None:
        """Raise `InputError` if `pixel_count` exceeds `megapixels`."""
        if pixel_count > self.megapixels * 1_000_000:
            raise self.build_pixel_count_error(file)

    def build_pixel_count_error(self, file: str) -> InputError:
        """Return the error for an image `file` that exceeds `megapixels`."""
        message = f"the image is larger than {self.megapixels} megapixels, which is the limit."
        return InputError.from_message(f"{message} Scale it down.", file, code="too_many_pixels")

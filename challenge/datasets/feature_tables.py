"""The CSV form of a feature matrix."""

from collections.abc import Sequence
from typing import IO

from irmaboard.baselines.core.interfaces import FeatureArray
from irmaboard.evaluation.csv_writer import escape_cells, format_csv_rows


def write_feature_table(
    stream: IO[bytes], image_ids: Sequence[str], features: FeatureArray, names: Sequence[str] = ()
) -> None:
    """Write `features` to `stream` as UTF-8 CSV, with one row for each of `image_ids`.

    `names` are the headers of the feature columns, by default f0, f1 and so on.
    """
    column_count = features.shape[1]
    headers = names or [f"f{index}" for index in range(column_count)]
    stream.write(format_csv_rows([["image_id", *headers]]).encode())
    id_cells = format_csv_rows(zip(escape_cells(image_ids))).split("\n")[:-1]
    # Nine significant digits represent every float32 exactly.
    row_format = b",%.9g" * column_count + b"\n"
    for id_cell, row in zip(id_cells, features, strict=True):
        stream.write(id_cell.encode() + row_format % tuple(row.tolist()))

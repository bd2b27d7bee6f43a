"""A synthetic task with the four IRMA schemes, and helpers that write and read its files."""

import io
import zipfile

import pytest
from openpyxl import Workbook

from irmaboard.evaluation.limits import Limits
from irmaboard.evaluation.prediction_columns import ClassScores, RankedLabels
from irmaboard.evaluation.problems import InputError
from irmaboard.evaluation.readers.files.input_file import InputFile
from irmaboard.evaluation.readers.labels import reader as label_reader
from irmaboard.evaluation.readers.labels.image_ids import ImageIds
from irmaboard.evaluation.readers.labels.scheme_resolver import SchemeResolver
from irmaboard.evaluation.schemes.irma import build_irma_schemes

SCHEMES = build_irma_schemes()
YEARS = ["2005", "2006", "2007", "2008"]
CODES = ["1121-127-700-500", "1123-211-500-000", "1121-4a0-914-700"]
HEADER = ["image_id", *YEARS]
RELEASE_HEADER = ["image_id", "05_class", "06_class", "07_irma_code", "08_irma_code"]
#: More than `HEAD_ROW_COUNT` rows, so that some lie beyond the header search.
IDS = ["1877", "2007", *map(str, range(3001, 3039))]
TRUE_ROWS = [
    [image_id, str(17 + n), str(116 - n), CODES[n % 3], CODES[(n + 1) % 3]]
    for n, image_id in enumerate(IDS)
]
ROWS = [*TRUE_ROWS[:-1], [IDS[-1], "*", "C", "1124-410-62*-62*", "****-***-***-***"]]
LABELS = {year: [row[i] for row in ROWS] for i, year in enumerate(YEARS, 1)}


def format_rows(rows, separator=",", end="\n"):
    return "".join(separator.join(map(str, row)) + end for row in rows)


def list_id_label_pairs(year):
    return [[image_id, label] for image_id, label in zip(IDS, LABELS[year], strict=True)]


def replace_cell(rows, row, column, value):
    """Return a copy of `rows` with `value` at the indexes `row` and `column`."""
    rows = [list(cells) for cells in rows]
    rows[row][column] = value
    return rows


RUN_CSV = format_rows([HEADER, *ROWS])
OFFICIAL_RUN_FILES = {
    f"sub_{year[2:]}.txt": format_rows(list_id_label_pairs(year), " ") for year in YEARS
}


def to_bytes(content):
    return content.encode() if isinstance(content, str) else content


def build_zip(members, method=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def build_workbook(sheets, hidden=()):
    """Return an XLSX file with the rows of `sheets`, by title. Titles in `hidden` are hidden."""
    workbook = Workbook()
    workbook.remove(workbook.active)
    for title, rows in sheets.items():
        sheet = workbook.create_sheet(title)
        sheet.sheet_state = "hidden" if title in hidden else "visible"
        for row in rows:
            sheet.append(row)
    buffer = io.BytesIO()
    workbook.save(buffer)
    return buffer.getvalue()


def write_files(directory, files):
    """Write `files`, a mapping of relative paths to contents, and return their paths."""
    for name, content in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_bytes(to_bytes(content))
    return [directory / name for name in files]


def build_input_files(files):
    """Convert a mapping of names to contents, or the content of a single `run.csv`."""
    files = files if isinstance(files, dict) else {"run.csv": files}
    return [InputFile(name, to_bytes(content)) for name, content in files.items()]


def read_run(
    files,
    *choices,
    ids=IDS,
    schemes=SCHEMES,
    unscored=(),
    subset=False,
    kind=None,
    cases=(),
    **limits,
):
    """Read `files` as a run for `ids`, whose `schemes` need predictions of `kind`.

    The remaining keywords are fields of `Limits`.
    """
    resolver = SchemeResolver(schemes, choices, unscored)
    return label_reader.read_run(
        build_input_files(files),
        ImageIds(ids),
        resolver,
        Limits(**limits),
        subset=subset,
        required_kinds={scheme.name: kind for scheme in schemes if kind},
        cases=cases,
    )


def read_prediction(files, scheme, kind=None, ids=("a1", "a2"), **options):
    """Return the run's column in `scheme` as labels, as ranked lists, or as scores by class."""
    run = read_run(files, ids=ids, schemes=[scheme], kind=kind, **options)
    return to_plain_values(run.predictions[scheme.name])


def to_plain_values(column):
    if isinstance(column, ClassScores):
        return dict(zip(column.classes, column.values.T.tolist(), strict=True))
    if isinstance(column, RankedLabels):
        return [[column.classes[i] for i in row if i >= 0] for row in column.index]
    return column.tolist()


def read_truth(files, *choices, schemes=SCHEMES, **options):
    return label_reader.read_true_labels(
        build_input_files(files), SchemeResolver(schemes, choices), Limits(), **options
    )


def to_lists(columns):
    return {name: column.tolist() for name, column in columns.items()}


def read_run_labels(*args, **options):
    return to_lists(read_run(*args, **options).columns)


def capture_input_error(*args, reader=read_run, **options):
    """Call `reader` with the arguments, and return the `InputError` that it must raise."""
    with pytest.raises(InputError) as exception_info:
        reader(*args, **options)
    return exception_info.value


def assert_problem(error, code, *parts):
    """Assert that `error` has a problem with `code` whose location and message contain `parts`."""
    texts = [str(problem) for problem in error.problems if problem.code == code]
    assert any(all(part in text for part in parts) for text in texts), error.problems

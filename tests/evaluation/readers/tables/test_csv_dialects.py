"""Separators, quoting, line endings, encodings and id spellings do not change a run."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.evaluation.run_files import (
    HEADER,
    IDS,
    LABELS,
    ROWS,
    RUN_CSV,
    format_rows,
    list_id_label_pairs,
    read_run_labels,
)

ID_SPELLINGS = [
    "{}", "0000{}", "{}.0", "{}.png", "{}.JPG", "/data/test 2009/{}.png", "C:\\My Images\\{}.png",
    "..\\{}", "./röntgen/{}.dcm.png",
]  # fmt: skip
DIALECTS = {
    **{
        f"separator {separator!r}": lambda rows, separator=separator: format_rows(rows, separator)
        for separator in " \t,;|"
    },
    **{
        f"padding {separator!r}": lambda rows, separator=separator: format_rows(rows, separator)
        for separator in (", ", " ; ", "   ", " \t", "\t\t", ",\t", "\xa0")
    },
    **{
        f"end {ending!r}": lambda rows, ending=ending: format_rows(rows, " ", ending)
        for ending in ("\r\n", "\r", "\r\r\n", " \n", "\t\n", "\n\t")
    },
    "no last newline": lambda rows: format_rows(rows).rstrip(),
    "trailing separators": lambda rows: format_rows(rows, ";", ";;\n") + ";;;\n",
    "uneven tabs": lambda rows: "".join(
        format_rows([row], "\t" * (1 + n % 2)) for n, row in enumerate(rows)
    ),
    "mixed blanks": lambda rows: "".join(
        format_rows([row], " \t"[n % 2]) for n, row in enumerate(rows)
    ),
    "quotes": lambda rows: format_rows([f'"{cell}"' for cell in row] for row in rows),
    "single quotes": lambda rows: format_rows(([f"'{cell}'" for cell in row] for row in rows), " "),
    "quoted lines": lambda rows: format_rows([f'"{",".join(row)}"'] for row in rows),
    "sep line": lambda rows: "sep=;\r\n" + format_rows(rows, ";"),
    "comments": lambda rows: '# a "run, of; ours\n' + format_rows(rows, ",", '\n\n  # 5" wide\n'),
    "upper case": lambda rows: format_rows(rows).upper(),
    "decimal commas": lambda rows: format_rows(
        ([f"{cell},0" if cell.isdigit() else cell for cell in row] for row in rows), ";"
    ),
}


@pytest.mark.parametrize("dialect", DIALECTS)
def test_table_with_header_is_read_in_every_dialect(dialect):
    assert read_run_labels(DIALECTS[dialect]([HEADER, *ROWS])) == LABELS


@pytest.mark.parametrize("year", ["2005", "2008"])
@pytest.mark.parametrize("dialect", DIALECTS)
def test_table_without_header_is_read_in_every_dialect(dialect, year):
    content = DIALECTS[dialect](list_id_label_pairs(year))
    assert read_run_labels(content, year) == {year: LABELS[year]}


@pytest.mark.parametrize(
    "encoding",
    ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252", "mac_roman"],
)
@pytest.mark.parametrize("comment", ["", "# Läufe für Röntgenbilder\n"])
def test_encoding_is_detected(encoding, comment):
    assert read_run_labels((comment + RUN_CSV).encode(encoding)) == LABELS


def test_byte_order_mark_overrides_encoding_heuristics():
    rows = [[row[i] for i in (2, 1, 0, 4, 3)] for row in [HEADER, *ROWS[:2]]]
    content = DIALECTS["single quotes"](rows).encode("utf-8-sig")
    assert read_run_labels(content, ids=IDS[:2]) == {
        year: labels[:2] for year, labels in LABELS.items()
    }


@pytest.mark.parametrize("spelling", ID_SPELLINGS)
@pytest.mark.parametrize("separator", " \t,")
def test_id_spellings_match_their_images(spelling, separator):
    rows = [[spelling.format(image_id), label] for image_id, label in list_id_label_pairs("2007")]
    assert read_run_labels(format_rows(rows, separator), "2007") == {"2007": LABELS["2007"]}


def test_integers_in_scientific_notation_are_accepted():
    assert read_run_labels(
        f"{1877:.18e} {17:.18e}\n1e+05 3E+00", "2005", ids=["1877", "100000"]
    ) == {"2005": ["17", "3"]}


def test_decomposed_accents_match_composed_id():
    assert read_run_labels("ro\u0308ntgen1.png,17", "2005", ids=["röntgen1"]) == {"2005": ["17"]}


@settings(derandomize=True, deadline=None, database=None, max_examples=200)
@given(
    order=st.permutations(range(len(IDS))),
    count=st.sampled_from([1, 2, 5, 29, 30, 31, 40]),
    columns=st.permutations(range(5)),
    dialect=st.sampled_from(sorted(DIALECTS)),
    spelling=st.sampled_from([text for text in ID_SPELLINGS if " " not in text]),
    fraction=st.sampled_from(["", ".0"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_combined_variations_give_the_same_labels(
    order, count, columns, dialect, spelling, fraction, encoding
):
    rows = [
        [
            spelling.format(image_id),
            *(cell + fraction if cell.isdigit() else cell for cell in labels),
        ]
        for image_id, *labels in (ROWS[n] for n in order if n < count)
    ]
    content = DIALECTS[dialect]([[row[i] for i in columns] for row in [HEADER, *rows]])
    expected = {year: labels[:count] for year, labels in LABELS.items()}
    assert read_run_labels(content.encode(encoding), ids=IDS[:count]) == expected

"""Reading class lists as learning management systems and spreadsheets save them."""

import io

import pytest
from openpyxl import Workbook

from irmaboard.challenge.courses.reader import read_class_list
from irmaboard.evaluation.readers.files.input_file import InputFile
from tests.helpers.errors import raises_problem

EXPECTED = [("one@example.org", "Élève One"), ("two@example.org", "Student Two")]
ROWS = "Élève One,one@example.org\nStudent Two,TWO@example.org\n"
LAYOUTS = {
    "moodle": (
        '"First name","Last name","ID number",Institution,"Email address"\n'
        "Élève,One,007,,one@example.org\nStudent,Two,008,,two@example.org\n"
    ),
    "canvas": (
        "Student,ID,SIS Login ID,Section,Quiz (1)\n,,,,Manual Posting\n"
        "    Points Possible,,,,10.00\nÉlève One,1,one@example.org,A,\n"
        'Student Two,2,two@example.org,A,\n"Student, Test",3,0a1b2c,A,\n'
    ),
    "titles": f"Email list\nTeacher:,teacher@example.org\n\nName,E-Mail\n{ROWS}",
    "semicolons": "Name;Vorname;E-Mail\nOne;Élève;one@example.org\nTwo;Student;two@example.org",
    "unknown_address_name": f"Course 101\nName,Contact\n{ROWS}",
    "row_numbers": "#,Name,Email\n1,Élève One,one@example.org\n2,Student Two,two@example.org\n",
    "lines_in_one_cell": "".join(f'"{line}"\n' for line in f"Full name,Email\n{ROWS}".splitlines()),
    "repeated_rows": f"Name,Email\n{ROWS}Name,Email\n{ROWS}",
}


def read_text(text, encoding="utf-8", **options):
    return read_class_list(InputFile("class.csv", text.encode(encoding)), **options)


def list_names(parsed):
    return [(person.identifier, person.name) for person in parsed.people]


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_layout_gives_the_same_people(layout, encoding):
    assert list_names(read_text(LAYOUTS[layout], encoding)) == EXPECTED


def test_blackboard_list_is_identified_by_username():
    text = '"Last Name"\t"First Name"\t"Username"\n"One"\t"A"\t"AOne"\n"B"\t"B"\t"b_previewuser"\n'
    assert list_names(read_text(text, "utf-16")) == [("aone", "A One")]


@pytest.mark.parametrize("header", ["", "Email address\n"])
def test_single_column_of_addresses_is_read(header):
    parsed = read_text(f"{header}one@example.org\ntwo@example.org\n")
    assert [person.identifier for person in parsed.people] == [address for address, _ in EXPECTED]


def test_workbook_keeps_the_zeros_of_a_number_format():
    workbook, buffer = Workbook(), io.BytesIO()
    workbook.active.append(["Email", "Number"])
    workbook.active.append(["one@example.org", 123])
    workbook.active["B2"].number_format = "000000"
    workbook.create_sheet("Notes").append(["Room 4"])
    workbook.save(buffer)
    (person,) = read_class_list(InputFile("class.xlsx", buffer.getvalue())).people
    assert person.cells["Number"] == "000123"


def test_row_without_identifier_is_named():
    (note,) = read_text(f"Name,Email\n{ROWS}Student Three,\n").notes
    assert "Line 4" in note
    assert "Student Three" in note


@pytest.mark.parametrize("option", ["column", "previous_column"])
def test_named_column_resolves_an_ambiguity(option):
    parsed = read_text("Username,Email\none,one@example.org\n", **{option: "Username"})
    assert parsed.people[0].identifier == "one"


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("Username,Email\none,one@example.org\n", "ambiguous_identifier_column"),
        ("Email,Tutor\none@example.org,tutor@example.org\n", "ambiguous_identifier_column"),
        ("Name,Number\nOne,1\n", "identifier_column_not_found"),
        (f"Name,Email\n{ROWS}Three,three.example.org\n", "invalid_identifier"),
        (f"Name,Email\n{ROWS}Three,one@example.org\n", "duplicate_identifier"),
        ("Name,Email\n", "no_data_rows"),
        ("", "empty_file"),
        pytest.param("a@example.org\n" * 2100, "too_many_rows", id="rows"),
        pytest.param("x" * 2**21, "class_list_too_large", id="bytes"),
    ],
)
def test_unusable_list_is_rejected(text, code):
    with raises_problem(code):
        read_text(text)

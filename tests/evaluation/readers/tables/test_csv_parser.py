"""The vectorized CSV tokenizer, compared with the `csv` module."""

from hypothesis import given, settings
from hypothesis import strategies as st

from irmaboard.evaluation.limits import Limits
from irmaboard.evaluation.problems import InputError
from irmaboard.evaluation.readers.tables.csv_parser import parse_csv

csv_fragments = st.text("1a ,,\n\n#", max_size=9) | st.sampled_from(
    ['"a"', '""', '"#"', '"1 a"', '"1,"']
)


@settings(derandomize=True, deadline=None, database=None, max_examples=500)
@given(st.lists(csv_fragments).map("".join), st.sampled_from(", "))
def test_vectorized_tokenizer_matches_csv_module(text, separator):
    def parse_with_last_line(last_line):
        try:
            raw_table = parse_csv(
                f"sep={separator}\n1,a 1\n{text}\n{last_line}".encode(), "", Limits()
            )
        except InputError as error:
            return str(error)
        columns, line_numbers = raw_table.extract_body(0)
        return list(map(list, columns)), line_numbers.tolist(), raw_table.single_cell_lines

    # An unpaired quote, here in a comment, makes the parser use the csv module.
    assert parse_with_last_line("#") == parse_with_last_line('#"')

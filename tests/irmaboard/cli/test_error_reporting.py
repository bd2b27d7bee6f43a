"""A failed command prints a message to standard error, without a traceback."""

from unittest import mock

import pytest

from irmaboard.challenge.core.exceptions import NotFoundError
from irmaboard.cli import main
from irmaboard.client.exceptions import ApiError, TransportError
from irmaboard.evaluation.problems import ApplicationError, InputError


@pytest.mark.parametrize(
    ("arguments", "expected_text"),
    [
        ("score nothing.csv --truth nothing.csv", "nothing.csv: "),
        ("publish nowhere --slug x", "nowhere: "),
        ("publish . --slug x", "train_codes"),
        ("baseline run magic . --out r.csv", "'magic'"),
        ("baseline run nearest . --out r.csv --set c", "--set OPTION=VALUE"),
        ("baseline run nearest . --out nowhere/r.csv", "nowhere: "),
        ("baseline start nearest nothing", "'nothing'"),
        ("serve --host 127.0.0.2", "IRMABOARD_URL"),
    ],
)
def test_invalid_input_exits_with_1_and_names_the_value(deployment, arguments, expected_text):
    result = deployment.run_command(*arguments.split(), check=False)
    assert (result.returncode, result.stdout) == (1, "")
    assert expected_text in result.stderr


@pytest.mark.parametrize(
    "error_class", [ApplicationError, InputError, NotFoundError, ApiError, TransportError]
)
def test_application_error_becomes_a_message_without_control_characters(error_class):
    error = error_class.from_message("first\x1b[2Jsecond", code="example")
    with (
        mock.patch("signal.signal"),
        mock.patch("irmaboard.cli.root_group", side_effect=error),
        pytest.raises(SystemExit) as exit_info,
    ):
        main([])
    assert exit_info.value.code == "first [2Jsecond"

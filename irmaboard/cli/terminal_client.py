"""The client of the participant's commands, which prompts where Python callers get an error."""

import sys

import click

from irmaboard.client.client import Client
from irmaboard.evaluation.problems import InputError

_OPTION_BY_PARAMETER = {"accept_terms": "--accept-terms", "allow_partial": "--partial"}


class TerminalClient(Client):
    """Asks for confirmations on a terminal, and otherwise names the command's option."""

    def _require_confirmation(self, question: str, parameter: str, *, code: str) -> None:
        if not sys.stdin.isatty():
            message = f"{question} To confirm, add {_OPTION_BY_PARAMETER[parameter]}."
            raise InputError.from_message(message, code=code)
        click.confirm(question, abort=True, err=True)

"""The participant's commands."""

import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from irmaboard.cli.options import json_option
from irmaboard.evaluation.problems import ApplicationError, InputError, quote_value
from irmaboard.terminal.text import sanitize_text
lazy from irmaboard.cli.terminal_client import TerminalClient
lazy from irmaboard.client.login import parse_login


def _parse_answers(
    context: click.Context, parameter: click.Parameter, pairs: tuple[str, ...]
) -> dict[str, str]:
    answers: dict[str, str] = {}
    for pair in pairs:
        key, separator, value = pair.partition("=")
        if not separator or key in answers:
            message = f"Give --answer KEY=VALUE once per key, not {quote_value(pair)}."
            raise InputError.from_message(message, code="invalid_answer")
        answers[key] = value
    return answers


_phase_option = click.option("--phase", default="", help="By default, the phase that is open.")
_answer_option = click.option(
    "--answer",
    "answers",
    multiple=True,
    metavar="KEY=VALUE",
    callback=_parse_answers,
    help="The answer to one of the organizers' questions.",
)


def _add_run_parameters(command: Callable[..., None]) -> Callable[..., None]:
    files_argument = click.argument(
        "files",
        nargs=-1,
        required=True,
        type=click.Path(exists=True, dir_okay=False, path_type=Path),
    )
    scheme_option = click.option(
        "--scheme",
        "schemes",
        multiple=True,
        metavar="[FILE=]SCHEME",
        help="The scheme of files that do not name theirs.",
    )
    with_options = scheme_option(_phase_option(json_option(command)))
    return click.argument("slug")(files_argument(with_options))


@click.command(
    name="login",
    short_help="Log in to a site, for the other client commands.",
    help="Save an API token for the site at ADDRESS, in a file that only you can read.",
)
@click.argument("url", metavar="ADDRESS")
@click.option("--token", help="An API token. Without it, you are prompted for one.")
def log_in(url: str, token: str | None) -> None:
    if token is None:
        prompt = f"Create a token at {parse_login(url, '').origin}/account/ and paste it here"
        token = (
            click.prompt(prompt, hide_input=True, err=True)
            if sys.stdin.isatty()
            else sys.stdin.readline()
        )
    client = TerminalClient(url, token)
    username = client.save_login()
    click.echo(f"Logged in to {client.url} as {sanitize_text(username)}.")


@click.command(
    name="download",
    short_help="Join a challenge and download its data.",
    help="Download the files of the challenge SLUG, and verify the SHA-256 of each.\n\nRun it "
    "again to resume, or for a later phase, whose test files then replace the earlier ones.",
)
@click.argument("slug")
@click.option(
    "--out",
    "output_directory",
    default="data",
    show_default=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="The output directory.",
)
@_phase_option
@click.option("--accept-terms", is_flag=True, help="Accept the terms and join without a prompt.")
@click.option(
    "--invitation", default="", metavar="LINK", help="Your invitation, if the challenge needs one."
)
@_answer_option
def download_dataset(slug: str, output_directory: Path, **options: Any) -> None:
    try:
        TerminalClient().download_dataset(slug, output_directory, **options)
    except KeyboardInterrupt:
        raise ApplicationError.from_message(
            "The download was interrupted. Run the same command to resume it.",
            code="download_interrupted",
        ) from None


@click.command(
    name="check",
    short_help="Check a run without using quota.",
    help="Have the site validate a run, which may be several FILES, as if you submitted it.",
)
@_add_run_parameters
def check_run(
    slug: str, files: tuple[Path, ...], schemes: tuple[str, ...], phase: str, as_json: bool
) -> None:
    check = TerminalClient().check_run(slug, files, scheme=schemes, phase=phase)
    click.echo(json.dumps(check) if as_json else check)


@click.command(
    name="submit",
    short_help="Submit a run, and print its score.",
    help="Submit one run, which may be several FILES, to the challenge SLUG. A repeated run counts "
    "once.",
)
@_add_run_parameters
@click.option("--name", default="", help="The run's name on the leaderboard.")
@click.option("--method", default="", help="A description of the method.")
@click.option("--link", default="", help="The URL of a paper or of code.")
@click.option(
    "--partial", "allow_partial", is_flag=True, help="Submit it even if it lacks some schemes."
)
@click.option("--no-wait", is_flag=True, help="Return once the site has accepted the run.")
@click.option("--late", is_flag=True, help="Submit it after the deadline, outside the ranking.")
@_answer_option
def submit_run(
    slug: str,
    files: tuple[Path, ...],
    schemes: tuple[str, ...],
    as_json: bool,
    no_wait: bool,
    **options: Any,
) -> None:
    client = TerminalClient()
    run = client.submit_run(slug, files, scheme=schemes, wait=False, **options)
    click.echo(run.format_receipt(), err=as_json)
    if not no_wait:
        run = client.wait_for_score(run.id)
    if as_json:
        click.echo(json.dumps(run))
    elif not no_wait:
        click.echo("\n".join([run.format_scores(), *client.describe_limits(slug, run["phase"])]))


@click.command(
    name="leaderboard",
    short_help="Print a challenge's leaderboard.",
    help="Print the ranking of the challenge SLUG. Given its URL instead, it needs no login.",
)
@click.argument("slug")
@_phase_option
@click.option("--scheme", default="total", show_default=True, help="The board to print.")
@click.option("--metric", default="", help="Rank by this metric of the challenge.")
@click.option(
    "--public", "is_public", is_flag=True, help="The public ranking, even if there is a final one."
)
@json_option
def show_leaderboard(
    slug: str, phase: str, scheme: str, metric: str, is_public: bool, as_json: bool
) -> None:
    client = TerminalClient(slug if "/challenges/" in slug else None)
    board = client.get_leaderboard(
        slug, phase=phase, scheme=scheme, metric=metric, public=is_public
    )
    click.echo(json.dumps(board) if as_json else board)

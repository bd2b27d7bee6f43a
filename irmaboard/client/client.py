"""`irmaboard.Client`: the participant's operations, for Python and for the commands."""

import json
import math
import os
import sys
import time
from collections.abc import Mapping, Sequence
from itertools import count
from pathlib import Path
from typing import Any, Self
from urllib.parse import parse_qs, quote, urlsplit

import click

from irmaboard.client.api import ApiClient, build_challenge_path
from irmaboard.client.download import download_file
from irmaboard.client.download_directory import initialize_download_directory, plan_downloads
from irmaboard.client.formatting import describe_missing_schemes, describe_phase_limits
from irmaboard.client.login import Token, resolve_login, save_login
from irmaboard.client.results import Leaderboard, RunCheck, SubmittedRun
from irmaboard.evaluation.problems import ApplicationError, InputError
from irmaboard.terminal.text import sanitize_text
lazy from irmaboard.scoring.inputs import RunInput, load_files

#: After this many polls of an unscored run, the client says that it is waiting for a worker.
_POLLS_BEFORE_NOTICE = 15

type Answers = Mapping[str, str | bool]


class Client:
    """A participant's connection to an irmaboard site.

    Parameters
    ----------
    url : str, optional
        The URL of the site, or of any of its pages.
    token : str, optional
        An API token from the site's account page. Public leaderboards need none.

    Both default to IRMABOARD_URL and IRMABOARD_TOKEN, and then to the saved login. A stored token
    is sent only to its own site. Methods raise `InputError` for an invalid run or argument,
    `ApiError` if the site refuses a request, and `TransportError` if it is unreachable.
    """

    def __init__(self, url: str | None = None, token: str | None = None) -> None:
        token = None if token is None else Token(token)
        self._login = resolve_login(url, token)
        self._api = ApiClient(self._login)
        self.url = self._login.origin

    def __repr__(self) -> str:
        return f"Client({self.url!r})"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception_info: object) -> None:
        self._api.close()

    def save_login(self) -> str:
        """Verify the token, save it for `Client()` and the commands, and return the username."""
        if not self._login.token:
            message = f"The token is empty. Create one at {self.url}/account/"
            raise InputError.from_message(message, code="missing_token")
        username = str(self._api.get("/account")["username"])
        save_login(self._login)
        return username

    def join_challenge(
        self,
        slug: str,
        *,
        accept_terms: bool = False,
        invitation: str = "",
        answers: Answers | None = None,
    ) -> None:
        """Print the terms of the challenge `slug` and, with `accept_terms`, join it.

        `invitation` is an invitation's link or code, and `answers` has the answers to the
        registration questions by key. A participant's `answers` update the earlier ones.
        """
        challenge = self._get_challenge(slug)
        if challenge["organizes"]:
            return
        answer_fields = {"answers": dict(answers)} if answers else {}
        if challenge["has_accepted"] and not invitation:
            if answers:
                path = build_challenge_path(slug, "/answer-registration")
                self._api.post(path, json=answer_fields)
            return
        if not challenge["has_accepted"]:
            _print_notice(
                f"The terms of {challenge['title']}:\n\n{challenge['settings']['terms']}\n"
            )
            if not accept_terms:
                self._require_confirmation(
                    "Accept these terms and join?", "accept_terms", code="terms_not_accepted"
                )
        body = {
            "accept_terms": True,
            "terms_version": challenge["terms_version"],
            "invitation": invitation.rpartition("=")[2],
        }
        self._api.post(build_challenge_path(slug, "/join"), json=body | answer_fields)

    def download_dataset(
        self,
        slug: str,
        directory: str | os.PathLike[str] = "data",
        *,
        phase: str = "",
        accept_terms: bool = False,
        invitation: str = "",
        answers: Answers | None = None,
    ) -> Path:
        """Download the files of the challenge `slug`, and return `directory` for `load_dataset`.

        It joins first, as `join_challenge` does. Every file is verified by its SHA-256. A repeated
        call resumes, and transfers only what changed. `phase` defaults to the open phase.
        """
        self.join_challenge(slug, accept_terms=accept_terms, invitation=invitation, answers=answers)
        listing = self._api.get(build_challenge_path(slug, "/data"), phase=phase)
        files = listing["files"]
        directory = Path(directory).expanduser()
        initialize_download_directory(directory, build_challenge_path(slug).rpartition("/")[2])
        pending_files, notes = plan_downloads(directory, files)
        for file in pending_files:
            self._download_file(slug, listing["phase"], file, directory)
        notes.append(
            f"{directory} has the {len(files)} files of the phase {listing['phase']}; "
            f"{len(pending_files)} are new."
        )
        if not any(file["name"] == "test-ids.csv" for file in files):
            notes.append("Its test images are not released yet. Run this again once they are.")
        phases = self._api.get(build_challenge_path(slug))["phases"]
        print(sanitize_text("\n".join([*notes, *_describe_limits(phases, listing["phase"])])))
        return directory

    def check_run(
        self, slug: str, run: RunInput, *, scheme: str | Sequence[str] = (), phase: str = ""
    ) -> RunCheck:
        """Have the site validate `run` without using quota. Parameters as in `submit_run`."""
        return self._check_upload(slug, _build_upload(run, scheme, phase))

    def submit_run(
        self,
        slug: str,
        run: RunInput,
        *,
        name: str = "",
        method: str = "",
        link: str = "",
        answers: Answers | None = None,
        scheme: str | Sequence[str] = (),
        phase: str = "",
        accept_terms: bool = False,
        allow_partial: bool = False,
        late: bool = False,
        wait: bool = True,
        timeout: float | None = None,
    ) -> SubmittedRun:
        """Submit `run` to the challenge `slug`, and return it with its scores.

        Parameters
        ----------
        run : Run, DataFrame, path, or a list of them
            The predictions. The same predictions are the same run, and use quota once.
        name, method, link : str
            The run's name on the leaderboard, its description, and the URL of a paper or of code.
        answers : mapping
            The answers to the organizers' questions about each run, by key.
        scheme : str or list of str
            The scheme of files that do not name theirs, each as `SCHEME` or `FILE=SCHEME`.
        phase : str
            By default, the phase that is open.
        accept_terms : bool
            Join the challenge first, if necessary.
        allow_partial : bool
            Submit a run that lacks some schemes, and so has no total.
        late : bool
            Submit after the deadline, if the phase takes late runs. They are not ranked.
        wait : bool
            If False, return once the site has accepted the run. See `wait_for_score`.
        timeout : float
            The most seconds to wait for the score. By default there is no limit.
        """
        upload = _build_upload(run, scheme, phase)
        if accept_terms:
            self.join_challenge(slug, accept_terms=True)
        if late:
            upload["data"]["late"] = "true"
        if not allow_partial and (
            warning := describe_missing_schemes(self._check_upload(slug, upload))
        ):
            self._require_confirmation(f"{warning} Submit it?", "allow_partial", code="partial_run")
        upload["data"] |= {"name": name, "method": method, "link": link}
        if answers:
            upload["data"]["answers"] = json.dumps(dict(answers))
        receipt = self._api.post(build_challenge_path(slug, "/runs"), **upload)
        if not wait:
            return SubmittedRun(receipt, self.url)
        scored_run = self.wait_for_score(receipt["id"], timeout=timeout)
        fields = receipt | scored_run | {"readings": receipt["readings"]}
        return SubmittedRun(fields, self.url, self.describe_limits(slug, scored_run.phase))

    def wait_for_score(self, run_id: int, *, timeout: float | None = None) -> SubmittedRun:
        """Poll the run `run_id` for at most `timeout` seconds, and return it once it is scored."""
        deadline = math.inf if timeout is None else time.monotonic() + timeout
        poll_count = 0
        while (run := self._api.get(f"/runs/{run_id}"))["status"] != "scored":
            if run["status"] == "failed":
                raise ApplicationError.from_message(
                    f"The site could not score the run, and used no quota. {run['reason']}",
                    code="scoring_failed",
                )
            if (remaining_seconds := deadline - time.monotonic()) <= 0:
                raise ApplicationError.from_message(
                    f"Run {run_id} is still {run['status']} after the timeout of {timeout} s. "
                    f"Call wait_for_score({run_id}) to wait again.",
                    code="scoring_timeout",
                )
            if (poll_count := poll_count + 1) == _POLLS_BEFORE_NOTICE:
                _print_notice(f"Waiting for a worker. If you interrupt, run {run_id} stays queued.")
            time.sleep(min(0.02 * 1.3 ** min(poll_count, 20), 2, remaining_seconds))
        return SubmittedRun(run, self.url)

    def get_leaderboard(
        self,
        slug: str,
        *,
        phase: str = "",
        scheme: str = "total",
        metric: str = "",
        public: bool = False,
    ) -> Leaderboard:
        """Return all rows of the ranking of the challenge `slug` by `scheme` and `metric`.

        With `public`, it is the public ranking even if there is a final one.
        """
        path = build_challenge_path(slug, "/leaderboard")
        query = {
            "phase": phase or parse_qs(urlsplit(slug).query).get("phase", [""])[0],
            "scheme": scheme,
            "metric": metric,
            "ranking": "public" if public else "",
        }
        board, page_numbers = self._api.get(path, **query), count(2)
        while len(board["rows"]) < board["count"] and (
            next_rows := self._api.get(path, page=next(page_numbers), **query)["rows"]
        ):
            board["rows"] += next_rows
        return Leaderboard(board)

    def describe_limits(self, slug: str, phase: str) -> list[str]:
        """Return your team's remaining quota and its deadline in `phase`, as sentences."""
        return _describe_limits(self._get_challenge(slug)["phases"], phase)

    def _get_challenge(self, slug: str) -> Any:
        """Return the challenge `slug`, and print its notices."""
        challenge = self._api.get(build_challenge_path(slug))
        for notice in challenge.get("notices", []):  # release 0.1 has no such field
            _print_notice(notice)
        return challenge

    def _check_upload(self, slug: str, upload: dict[str, Any]) -> RunCheck:
        return RunCheck(self._api.post(build_challenge_path(slug, "/checks"), **upload))

    def _download_file(self, slug: str, phase: str, file: dict[str, Any], directory: Path) -> None:
        api_path = build_challenge_path(slug, f"/data/{quote(file['name'])}")
        label = sanitize_text(file["name"]).ljust(24)
        with click.progressbar(length=file["size"], label=label, file=sys.stderr) as bar:

            def report_progress(byte_count: int) -> None:
                bar.update(byte_count - bar.pos)

            target = directory / file["name"]
            download_file(self._api, api_path, phase, file, target, report_progress)

    def _require_confirmation(self, question: str, parameter: str, *, code: str) -> None:
        """Raise InputError with `code`, since the caller did not confirm with `parameter`."""
        raise InputError.from_message(f"{question} To confirm, pass {parameter}=True.", code=code)


def _print_notice(text: str) -> None:
    print(sanitize_text(text), file=sys.stderr)


def _describe_limits(phases: list[dict[str, Any]], name: str) -> list[str]:
    return describe_phase_limits(next(phase for phase in phases if phase["name"] == name))


def _build_upload(run: RunInput, scheme: str | Sequence[str], phase: str) -> dict[str, Any]:
    """Return the httpx options that upload `run`.

    The site receives only base names, so the directory is removed from each FILE=SCHEME too.
    """
    parts = [("file", (Path(file.name).name, file.data)) for file in load_files(run)]
    choices = [scheme] if isinstance(scheme, str) else scheme
    scheme_choices = [
        f"{Path(file).name}{separator}{name}"
        for file, separator, name in (choice.rpartition("=") for choice in choices)
    ]
    return {"files": parts, "data": {"scheme": scheme_choices, "phase": phase}}

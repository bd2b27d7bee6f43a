"""Which URLs of the site belong in an archive, with one canonical URL for each page."""

from dataclasses import dataclass
from pathlib import PurePosixPath
from urllib.parse import parse_qsl, unquote, urlencode

from django.urls import Resolver404, resolve, reverse
from django.utils.text import slugify

from irmaboard.challenge.core.exceptions import NotFoundError
from irmaboard.challenge.leaderboards.selectors.boards import Board
from irmaboard.challenge.runs.models import Run
from irmaboard.challenge.tasks.selectors import ChallengeContext
from irmaboard.evaluation.schemes.base import TOTAL

#: The directory of each kind of file, by URL name.
_FILE_DIRECTORIES = {"download": "files", "page_image": "media"}
#: The file name prefix of the pages that are the same in all phases, by URL name.
_COMMON_PAGES = {"page": "page", "classes": "classes", "data": "data"}


@dataclass(frozen=True)
class Target:
    """A page or file to archive. Its view decides whether a visitor may have it."""

    url: str
    #: Relative to the archive's root. Two targets may propose the same path.
    path: PurePosixPath

    @property
    def is_page(self) -> bool:
        return len(self.path.parts) == 1


class TargetFinder:
    """Maps URLs to the targets of the challenge in `context`."""

    def __init__(self, context: ChallengeContext) -> None:
        self._context = context
        runs = Run.objects.filter(phase__challenge=context.challenge)
        self._run_ids = set(runs.values_list("pk", flat=True))
        self._phases = {phase.slug: phase for phase in context.phases}

    def find_target(self, path: str, query_string: str) -> Target | None:
        """Return the target of a URL, or None if it needs a server or another challenge."""
        try:
            match = resolve(unquote(path))
        except Resolver404:
            return None
        name, arguments = match.url_name or "", dict(match.kwargs)
        if name == "home":
            return self.find_target(reverse("overview", args=[self._context.challenge.slug]), "")
        if name == "run" and arguments["run_id"] in self._run_ids:
            return _build_page_target(path, {}, "run", arguments["run_id"])
        query = dict(parse_qsl(query_string))
        phase = self._phases.get(query.get("phase", self._context.phase.slug))
        if arguments.pop("slug", None) != self._context.challenge.slug or phase is None:
            return None
        path = reverse(name, kwargs=match.kwargs) if name else path
        if name in _FILE_DIRECTORIES:
            return Target(path, PurePosixPath(_FILE_DIRECTORIES[name], arguments["name"]))
        if name in _COMMON_PAGES:
            return _build_page_target(path, {}, _COMMON_PAGES[name], *arguments.values())
        if name == "overview" and phase == self._context.phase:
            return _build_page_target(path, {"phase": phase.slug}, "index")
        if name in ("overview", "metric"):
            return _build_page_target(path, {"phase": phase.slug}, name, phase.slug)
        if name == "leaderboard":
            return self._find_board_target(path, query | {"phase": phase.slug})
        return None

    def _find_board_target(self, path: str, query: dict[str, str]) -> Target | None:
        try:
            board = Board.from_query(
                self._phases[query["phase"]],
                name=query.get("scheme", TOTAL),
                metric=query.get("metric", ""),
                ranking=query.get("ranking", ""),
                runs=query.get("runs", ""),
            )
        except NotFoundError:
            return None
        parameters = {
            "phase": board.phase.slug,
            "ranking": "final" if board.final else "public",
            "scheme": board.name,
        }
        if board.all_runs:
            parameters["runs"] = "all"
        name_parts = list(parameters.values())
        for key, prefix in (("page", ""), ("late_page", "late-")):
            if query.get(key, "1") != "1":
                parameters[key] = query[key]
                name_parts.append(prefix + query[key])
        return _build_page_target(path, parameters, "leaderboard", *name_parts)


def _build_page_target(path: str, query: dict[str, str], *name_parts: object) -> Target:
    """Return a target whose file name is ASCII, and so is valid on every file system."""
    stem = slugify(" ".join(map(str, name_parts)).replace("/", " "))[:150]
    return Target(f"{path}?{urlencode(query)}", PurePosixPath(f"{stem}.html"))

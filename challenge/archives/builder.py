"""Writes the static archive of a challenge, by following links from its overview."""

import hashlib
import mimetypes
import shutil
from base64 import b64decode
from collections import deque
from collections.abc import Callable
from datetime import datetime
from functools import partial
from itertools import count
from pathlib import Path, PurePosixPath
from typing import cast
from urllib.parse import quote, unquote_to_bytes, urljoin, urlsplit

from django.conf import settings
from django.contrib.auth.models import AnonymousUser
from django.contrib.staticfiles import finders
from django.http import FileResponse, HttpResponse
from django.urls import reverse
from django.utils import timezone

from irmaboard.challenge.archives.html_rewriter import rewrite_html
from irmaboard.challenge.archives.targets import Target, TargetFinder
from irmaboard.challenge.archives.visitor import fetch_anonymously
from irmaboard.challenge.core.exceptions import ConflictError
from irmaboard.challenge.core.snapshots import open_snapshot
from irmaboard.challenge.tasks.selectors import ChallengeContext, resolve_context

#: Takes the numbers of pages that are written and that are known so far.
type ProgressCallback = Callable[[int, int], None]


def build_archive(
    slug: str, output_directory: Path, on_page: ProgressCallback = lambda _done, _total: None
) -> int:
    """Write the archive of the challenge `slug` to the empty `output_directory`.

    Returns the number of pages, which all show one state of the database. Raises ConflictError if
    a linked file is replaced before it is copied.
    """
    with open_snapshot():
        builder = _Builder(resolve_context(AnonymousUser(), slug), output_directory, timezone.now())
        page_count = builder.write_pages(on_page)
    # PostgreSQL would end a transaction that is idle while a large file is copied.
    builder.copy_files()
    return page_count


class _Builder:
    def __init__(
        self, context: ChallengeContext, output_directory: Path, archived_at: datetime
    ) -> None:
        self._context, self._root, self._archived_at = context, output_directory, archived_at
        self._finder = TargetFinder(context)
        #: The relative path of each canonical URL, or None if a visitor may not have it.
        self._paths: dict[str, str | None] = {}
        self._targets: dict[tuple[str, str], Target | None] = {}
        #: Case-folded, since some file systems ignore case.
        self._used_paths: set[str] = set()
        #: The URL and path of each page that is on disk as rendered, and has yet to be rewritten.
        self._pending_pages: deque[tuple[str, str]] = deque()
        #: The URL, path and version of each file to copy.
        self._files: list[tuple[str, str, object]] = []

    def write_pages(self, on_page: ProgressCallback) -> int:
        """Write the overview and every page that it leads to, and return their number."""
        self._resolve_link("", reverse("overview", args=[self._context.challenge.slug]))
        page_count = 0
        while self._pending_pages:
            url, path = self._pending_pages.popleft()
            html = rewrite_html(
                (self._root / path).read_bytes().decode(),
                partial(self._resolve_link, url),
                partial(self._resolve_resource, url),
            )
            self._write_file(path, html.encode())
            page_count += 1
            on_page(page_count, page_count + len(self._pending_pages))
        return page_count

    def copy_files(self) -> None:
        """Copy the downloads and images that the pages refer to, in constant memory."""
        for url, path, version in self._files:
            response = cast(FileResponse | None, fetch_anonymously(url, self._archived_at))
            if response is None or _get_version(response) != version:
                raise ConflictError.from_message(
                    f"The file {path} changed during the export. Export again.",
                    code="archive_file_changed",
                )
            (self._root / path).parent.mkdir(exist_ok=True)
            assert response.file_to_stream
            with response.file_to_stream as source, (self._root / path).open("xb") as destination:
                shutil.copyfileobj(source, destination)

    def _resolve_link(self, page_url: str, url: str) -> str | None:
        """Return `url` relative to the archive, unchanged if it is external, or else None."""
        if url.startswith("#"):
            return url
        try:
            parts = urlsplit(urljoin(settings.SITE_URL + page_url, url))
        except ValueError:
            return None
        if parts.netloc != urlsplit(settings.SITE_URL).netloc:
            return parts.geturl()
        if (key := (parts.path, parts.query)) not in self._targets:
            self._targets[key] = self._finder.find_target(*key)
        if (target := self._targets[key]) is None:
            return None
        if target.url not in self._paths:
            self._paths[target.url] = self._fetch_target(target)
        path = self._paths[target.url]
        return path and quote(path) + (f"#{parts.fragment}" if parts.fragment else "")

    def _resolve_resource(self, page_url: str, url: str) -> str | None:
        """Return the relative URL of a stylesheet or an image. Another host's is omitted."""
        if url.startswith("data:"):
            return self._write_data_uri(url)
        if url.startswith(settings.STATIC_URL):
            name = url.removeprefix(settings.STATIC_URL)
            path = f"assets/{name}"
            if path not in self._used_paths:
                if "/" in name or not (source := finders.find(name)):
                    return None
                self._write_file(path, Path(source).read_bytes())
            return path
        resolved_url = self._resolve_link(page_url, url)
        return resolved_url if resolved_url and not urlsplit(resolved_url).scheme else None

    def _write_data_uri(self, uri: str) -> str | None:
        """Store an embedded image once, since every page of a board repeats its chart."""
        header, _, data = uri.removeprefix("data:").partition(",")
        extension = mimetypes.guess_extension(header.partition(";")[0]) or ""
        path = f"assets/{hashlib.sha256(uri.encode()).hexdigest()[:20]}{extension}"
        if path not in self._used_paths:
            try:
                content = unquote_to_bytes(data)
                self._write_file(path, b64decode(content) if ";base64" in header else content)
            except ValueError:
                return None
        return path

    def _fetch_target(self, target: Target) -> str | None:
        """Request `target` and return its path, or None if a visitor may not have it."""
        if (response := fetch_anonymously(target.url, self._archived_at)) is None:
            return None
        path = self._reserve_path(target.path)
        if target.is_page:
            self._write_file(path, cast(HttpResponse, response).content)
            self._pending_pages.append((target.url, path))
        else:
            assert isinstance(response, FileResponse)
            self._files.append((target.url, path, _get_version(response)))
            # `response.close` would signal the end of a request, and so close the connection.
            assert response.file_to_stream
            response.file_to_stream.close()
        return path

    def _reserve_path(self, proposed_path: PurePosixPath) -> str:
        path, numbers = proposed_path, count(2)
        while str(path).casefold() in self._used_paths:
            path = proposed_path.with_stem(f"{proposed_path.stem}_{next(numbers)}")
        self._used_paths.add(str(path).casefold())
        return str(path)

    def _write_file(self, path: str, content: bytes) -> None:
        self._used_paths.add(path.casefold())
        (self._root / path).parent.mkdir(exist_ok=True)
        (self._root / path).write_bytes(content)


def _get_version(response: FileResponse) -> object:
    return response.get("ETag"), response.get("Content-Length")

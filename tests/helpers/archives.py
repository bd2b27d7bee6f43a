"""Builds static archives in tests, and reads the references of their pages."""

import io
import zipfile
from html.parser import HTMLParser
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import unquote, urlsplit

from irmaboard.challenge.archives.builder import build_archive


def read_archive(slug):
    """Build the archive of `slug`, and return {relative path: content}."""
    with TemporaryDirectory() as directory:
        build_archive(slug, Path(directory))
        paths = filter(Path.is_file, Path(directory).rglob("*"))
        return {str(path.relative_to(directory)): path.read_bytes() for path in paths}


def read_zip(response):
    """Return {name: content} of the zip in `response`."""
    assert response.status_code == 200
    with zipfile.ZipFile(io.BytesIO(response.getvalue())) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def list_elements(html):
    """Return (tag, attributes) for each element of the page `html`."""
    elements, parser = [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: elements.append((tag, dict(attributes)))
    parser.feed(html.decode())
    return elements


def list_dead_references(files):
    """Return (page, URL) for each link or resource of the archive `files` that has no target.

    A link to https://example.org counts as valid.
    """
    pages = {name: list_elements(html) for name, html in files.items() if "/" not in name}
    ids = {name: {"", *(values.get("id") for _, values in page)} for name, page in pages.items()}

    def has_target(page_name, tag, url):
        parts = urlsplit(url)
        if parts.scheme or parts.netloc:
            return tag == "a" and parts.netloc == "example.org"
        path = unquote(parts.path) or page_name
        return path in files and not parts.query and parts.fragment in ids.get(path, {""})

    return [
        (name, values[key])
        for name, page in pages.items()
        for tag, values in page
        for key in values.keys() & {"href", "src"}
        if not has_target(name, tag, values[key])
    ]

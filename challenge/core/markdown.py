"""The Markdown of organizers' texts: its rendering, and the images that it references."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from unicodedata import normalize
from urllib.parse import quote, unquote

from django.conf import settings
from markdown_it import MarkdownIt
from markdown_it.token import Token

from irmaboard.evaluation.normalization import get_base_name

#: This preset escapes HTML, and does not link unsafe URLs such as `javascript:`.
_MARKDOWN = MarkdownIt("js-default")
_REMOTE_URL = re.compile(r"//|(?!data:)[a-z][a-z0-9+.-]*:", re.IGNORECASE)
_PAGE_IMAGE_PATH = re.compile(r"/challenges/[^/]+/media/[^/]+")


@dataclass(frozen=True)
class ImageReferences:
    """The images of a text: the `names` of uploaded ones, and the URLs on other hosts."""

    names: tuple[str, ...]
    remote_urls: tuple[str, ...]


@lru_cache(maxsize=64)
def render_html(text: str, image_url_prefix: str) -> str:
    """Render `text`. An uploaded image gets `image_url_prefix`, and a remote one becomes a link."""
    tokens = _MARKDOWN.parse(text)
    for token in tokens:
        if token.children:
            token.children = list(_resolve_images(token.children, image_url_prefix))
    html: str = _MARKDOWN.renderer.render(tokens, _MARKDOWN.options, {})
    return html


@lru_cache(maxsize=256)
def find_image_references(text: str) -> ImageReferences:
    """Return the distinct images that `text` displays. Code spans and blocks have none."""
    children = (child for token in _MARKDOWN.parse(text) for child in token.children or ())
    urls = dict.fromkeys(_get_source(child) for child in children if child.type == "image")
    return ImageReferences(
        tuple(filter(None, map(_get_image_name, urls))), tuple(filter(_REMOTE_URL.match, urls))
    )


def build_image_snippet(name: str) -> str:
    """Return the Markdown that displays the uploaded image `name`."""
    alt_text = " ".join(re.findall(r"[^\W_]+", name.rpartition(".")[0]))
    return f"![{alt_text}]({quote(name)})"


def extract_first_paragraph(text: str) -> str:
    """Return the first paragraph of `text` that has more than images, as plain text."""
    paragraphs = (
        "".join(
            " " if child.type == "softbreak" else child.content
            for child in token.children or ()
            if child.type != "image"
        ).strip()
        for tag, token in pairwise(_MARKDOWN.parse(text))
        if tag.type == "paragraph_open"
    )
    return next(filter(None, paragraphs), "")


def _get_source(image: Token) -> str:
    """Return the URL of `image`, as a path if it is on this site."""
    url = str(image.attrs["src"])
    return url.removeprefix(settings.SITE_URL) if url.startswith(f"{settings.SITE_URL}/") else url


def _get_image_name(url: str) -> str:
    """Return the name of the uploaded image that `url` references, or "" for any other URL."""
    is_relative = not (_REMOTE_URL.match(url) or url.lower().startswith(("/", "data:")))
    if is_relative or _PAGE_IMAGE_PATH.fullmatch(url):
        return normalize("NFC", get_base_name(unquote(url)))
    return ""


def _resolve_images(tokens: list[Token], image_url_prefix: str) -> Iterator[Token]:
    link_depth = 0
    for token in tokens:
        link_depth += (token.type == "link_open") - (token.type == "link_close")
        url = _get_source(token) if token.type == "image" else ""
        if not _REMOTE_URL.match(url):
            if name := _get_image_name(url):
                token.attrs["src"] = image_url_prefix + quote(name)
            yield token
            continue
        text = Token("text", "", 0, content=token.content or url)
        if link_depth:  # Links cannot be nested.
            yield text
        else:
            link = Token("link_open", "a", 1, attrs={"href": url, "rel": "noreferrer"})
            yield from (link, text, Token("link_close", "a", -1))

"""Rewrites a rendered page so that nothing in it needs a server."""

from collections.abc import Callable
from dataclasses import dataclass
from html import escape
from html.parser import HTMLParser

#: Maps a URL in a page to its replacement, or to None if the archive lacks its target.
type UrlResolver = Callable[[str], str | None]

_REMOVED_TAGS = frozenset({"script", "form", "button"})
_VOID_TAGS = frozenset({"br", "col", "hr", "img", "input", "link", "meta", "source", "wbr"})


@dataclass(frozen=True)
class _OpenElement:
    tag: str
    #: Whether its links are controls, which mean nothing without their targets.
    has_controls: bool = False
    #: Whether it is omitted with its content.
    is_removed: bool = False
    #: Whether its tags are omitted, and its content is kept.
    is_unwrapped: bool = False


def rewrite_html(html: str, resolve_link: UrlResolver, resolve_resource: UrlResolver) -> str:
    """Return `html` without scripts, forms and live refresh, and with its URLs replaced.

    `resolve_link` maps the targets of links, and `resolve_resource` those of images and
    stylesheets. A link without a target is removed if it is a tab or a button, and otherwise
    becomes its text. An image without one becomes its alternative text.
    """
    rewriter = _Rewriter(resolve_link, resolve_resource)
    rewriter.feed(html)
    rewriter.close()
    return "".join(rewriter.chunks)


class _Rewriter(HTMLParser):
    """Relies on the templates and on Markdown to close every element that is not void."""

    def __init__(self, resolve_link: UrlResolver, resolve_resource: UrlResolver) -> None:
        super().__init__()
        self.chunks: list[str] = []
        self._resolve_link, self._resolve_resource = resolve_link, resolve_resource
        self._stack = [_OpenElement("")]

    def handle_decl(self, decl: str) -> None:
        self.chunks.append(f"<!{decl}>")

    def handle_data(self, data: str) -> None:
        if not self._stack[-1].is_removed:
            self.chunks.append(escape(data, quote=False))

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        element = self._write_start_tag(tag, {name: value or "" for name, value in attrs})
        if tag not in _VOID_TAGS:
            self._stack.append(element)

    def handle_startendtag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._write_start_tag(tag, {name: value or "" for name, value in attrs})

    def handle_endtag(self, tag: str) -> None:
        element = self._stack.pop()
        if element.tag != tag:
            raise ValueError(f"The template closes <{element.tag}> with </{tag}>.")
        if not (element.is_removed or element.is_unwrapped):
            self.chunks.append(f"</{tag}>")

    def _write_start_tag(self, tag: str, attributes: dict[str, str]) -> _OpenElement:
        parent, classes = self._stack[-1], attributes.get("class", "").split()
        if parent.is_removed or tag in _REMOVED_TAGS or "data-needs-server" in attributes:
            return _OpenElement(tag, is_removed=True)
        has_controls = parent.has_controls or tag in ("nav", "footer") or "actions" in classes
        new_attributes = attributes.copy()
        new_attributes.pop("data-refresh", None)
        for name in attributes.keys() & {"href", "src"}:
            resolve_url = self._resolve_link if tag == "a" else self._resolve_resource
            if (url := resolve_url(attributes[name])) is None:
                self.handle_data(attributes.get("alt", ""))
                is_control = has_controls or "button" in classes
                return _OpenElement(tag, is_removed=is_control, is_unwrapped=True)
            new_attributes[name] = url
        text = self.get_starttag_text() or ""
        if new_attributes != attributes:
            pairs = "".join(f' {name}="{escape(value)}"' for name, value in new_attributes.items())
            text = f"<{tag}{pairs}{'/>' if text.endswith('/>') else '>'}"
        self.chunks.append(text)
        return _OpenElement(tag, has_controls)

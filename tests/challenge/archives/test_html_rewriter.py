"""The rewriting of a rendered page for an archive."""

import pytest

from irmaboard.challenge.archives.html_rewriter import rewrite_html

resolve_url = {"/kept/": 'a"b.html'}.get


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ('<a href="/kept/">x</a>', '<a href="a&quot;b.html">x</a>'),
        ('<p>See <a href="/gone/"><b>x</b></a>.</p>', "<p>See <b>x</b>.</p>"),
        ('<nav><a href="/gone/">x</a></nav>', "<nav></nav>"),
        ('<a class="button" href="/gone/">x</a>', ""),
        ('<img src="/gone/" alt="&lt;x&gt;">', "&lt;x&gt;"),
        ('<form><p><input name="q"></p></form><p>x</p>', "<p>x</p>"),
        ('<div data-refresh="5">x</div><p data-needs-server>y</p>', "<div>x</div>"),
    ],
)
def test_parts_that_need_the_server_are_replaced(html, expected):
    assert rewrite_html(html, resolve_url, resolve_url) == expected


@pytest.mark.parametrize(
    "html",
    [
        "<title>&lt;/title&gt; &amp;amp;</title><p>&lt;script&gt;</p>",
        '<svg viewBox="0 0 1 1"><path d="M0 0"/></svg>',
    ],
)
def test_other_markup_is_unchanged(html):
    assert rewrite_html(html, resolve_url, resolve_url) == html

"""User-supplied text is escaped in every output format."""

import io
import re
import zipfile
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest
from django.core import mail

from tests.challenge.access.routes import ACTION_ROUTES, ROUTES
from tests.helpers.archives import read_archive
from tests.helpers.site import drain_queues_with_statistics

NAME = """=1+1 <x-mark a='1'>"&$^_\\x{%"""
MARKDOWN = f"{NAME}\n\n<script>1</script> [a](javascript:1) ![b](x onerror=1)"


class InjectionChecker(HTMLParser):
    def handle_starttag(self, tag, attributes):
        assert tag != "x-mark"
        assert tag != "script" or "src" in dict(attributes) or "json" in dict(attributes)["type"]
        for name, value in attributes:
            assert not name.startswith("on")
            assert not (name in ("href", "src") and value.startswith("javascript:"))


@pytest.fixture
def run_id(scenario, organizer_client, alice):
    """Puts markup in every text that users control, and gives the run with such a file name."""
    scenario.populate_challenge()
    alice.user.email = "alice@example.org"
    alice.user.save()
    alice.post_action("blind", "rename-team", name=NAME)
    alice.post_action(
        "blind", "describe-run", run=scenario.url_values["best"], name=NAME, method=MARKDOWN
    )
    organizer_client.post_action(
        "blind", "edit-settings", title=NAME, description=MARKDOWN, terms=MARKDOWN
    )
    organizer_client.post_action("blind", "save-page", page="rules", title="Rules", text=MARKDOWN)
    organizer_client.post_action("blind", "announce", title=NAME, text=MARKDOWN)
    organizer_client.post_action(
        "blind",
        "exclude-run",
        run=scenario.url_values["worse"],
        reason=NAME,
        exclusion="disqualified",
    )
    run_id = alice.submit_and_score("blind", {"../ä;b=<x-mark>.csv": scenario.run_file})["id"]
    run_question = {"key": "method", "label": NAME, "scope": "run", "public": True}
    organizer_client.post_action("blind", "add-question", **run_question)
    organizer_client.post_action(
        "blind", "add-question", key="lab", label=NAME, kind="choice", choices=[NAME, "Other"]
    )
    alice.post_action("blind", "answer-registration", answers={"lab": NAME})
    alice.post_action(
        "blind", "answer-run", run=scenario.url_values["best"], answers={"method": NAME}
    )
    organizer_client.post_action("blind", "make-paper-pack")
    drain_queues_with_statistics()
    return run_id


def test_pages_escape_markup(scenario, run_id):
    requests = [request for request in ROUTES | ACTION_ROUTES if request.startswith("GET")]
    escaped_page_count = 0
    for request in requests:
        for response in (
            scenario.send_request(role, request) for role in ("submitter", "organizer")
        ):
            if response["Content-Type"].startswith("text/html"):
                InjectionChecker().feed(response.body.decode())
                escaped_page_count += b"&lt;x-mark" in response.body
                assert "unsafe" not in response["Content-Security-Policy"]
    assert escaped_page_count > 50


def test_archive_escapes_markup(run_id):
    pages = [html for name, html in read_archive("blind").items() if name.endswith(".html")]
    for html in pages:
        InjectionChecker().feed(html.decode())
        assert b"&lt;x-mark" in html
    assert len(pages) > 10


def test_download_header_encodes_the_file_name(alice, run_id):
    header = alice.get(f"/runs/{run_id}/files/0")["Content-Disposition"]
    assert header == "attachment; filename*=utf-8''%C3%A4%3Bb%3D%3Cx-mark%3E.csv"


def test_email_subject_keeps_the_title_verbatim(run_id):
    assert mail.outbox[0].message()["Subject"].startswith("[=1+1")


def test_paper_pack_escapes_svg_latex_and_csv(organizer_client, run_id):
    paper = zipfile.ZipFile(io.BytesIO(organizer_client.get("/challenges/blind/paper").getvalue()))
    assert NAME in ElementTree.fromstring(paper.read("test/total-rank-stability.svg")).itertext()
    latex = paper.read("test/total-ranking.tex").decode().replace("$p$", "").replace("$<$", "")
    assert not re.search(r"(?<!\\)[$^_%]|\\x", latex)
    assert "'=1+1" in paper.read("test/total-ranking.csv").decode()


def test_line_break_cannot_inject_an_email_header(shapes, organizer_client):
    organizer_client.post(
        "/challenges/shapes/announce", title="News\r\nBcc: x@example.org", text="Hello"
    )
    organizer_client.post(
        "/challenges/shapes/invite", people=["y@example.org\r\nBcc:x@example.org"]
    )
    organizer_client.post_action("shapes", "announce", title="Plain", text="Hello")
    drain_queues_with_statistics()
    assert {email.message()["Bcc"] for email in mail.outbox} == {None}

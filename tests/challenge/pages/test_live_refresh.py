"""live.js in Chromium, against responses that each test controls."""

import uuid

import pytest
from django.template import engines
from playwright.sync_api import expect

from tests.helpers.browser import launch_browser
from tests.helpers.offline_pages import ORIGIN, intercept_requests

TEMPLATE = """{% extends "base.html" %}{% block main %}<div id="live" data-refresh="20">
<p class="note success">Response <span id="count">{{ response_count }}</span></p>
<details><summary>Details</summary>Text</details>
<table><tbody>{% for job in jobs %}<tr><td>{{ job }}: {{ response_count }}</td><td>
<form method="post" action="/cancel/">{% csrf_token %}
<input type="hidden" name="job" value="{{ job }}"><button>Cancel {{ job }}</button></form>
</td></tr>{% endfor %}</tbody></table></div>{% endblock %}"""
SIGNED_IN_USER = {"is_authenticated": True, "username": "alice"}


def render_page(template, **context):
    return engines["django"].from_string(template).render(context)


class MockSite:
    def __init__(self):
        self.jobs, self.posted_bodies, self.response_count = ["a", "b", "c"], [], 0
        self.fail_request = None

    def handle_request(self, route):
        if route.request.method == "POST":
            self.posted_bodies.append(route.request.post_data)
            route.fulfill(status=204)
        elif self.fail_request:
            self.fail_request(route)
        else:
            self.response_count += 1
            context = vars(self) | {"csrf_token": uuid.uuid4().hex, "user": SIGNED_IN_USER}
            route.fulfill(body=render_page(TEMPLATE, **context), content_type="text/html")


@pytest.fixture(scope="module")
def open_page():
    with launch_browser() as page_factory:
        yield page_factory


@pytest.fixture
def mock_site():
    return MockSite()


@pytest.fixture
def page(open_page, mock_site):
    page = open_page()
    intercept_requests(page, mock_site.handle_request)
    page.goto(ORIGIN)
    yield page
    page.context.close()


def wait_for_update(page, mock_site):
    page.wait_for_function(f"count.textContent > {mock_site.response_count}")


def test_update_keeps_focus_and_open_details_and_renews_the_token(page, mock_site):
    page.get_by_text("Details").click()
    button = page.get_by_role("button", name="Cancel b")
    button.focus()
    token = page.locator("tr", has=button).locator("[name=csrfmiddlewaretoken]")
    initial_token = token.input_value()
    for jobs in (["x", "a", "b", "c"], ["b", "c"], ["c", "x", "b"]):
        mock_site.jobs = jobs
        wait_for_update(page, mock_site)
        assert page.locator("td button").all_inner_texts() == [f"Cancel {job}" for job in jobs]
        assert page.evaluate("document.activeElement.textContent") == "Cancel b"
    assert page.locator("details[open]").count() == 1
    assert token.input_value() != initial_token


def test_focus_returns_to_body_when_focused_control_is_removed(page, mock_site):
    page.get_by_role("button", name="Cancel b").focus()
    mock_site.jobs = ["a", "x", "c"]
    wait_for_update(page, mock_site)
    assert page.evaluate("document.activeElement.tagName") == "BODY"


def test_click_that_spans_a_response_submits_the_pressed_form(page, mock_site):
    page.get_by_role("button", name="Cancel b").hover()
    page.mouse.down()
    mock_site.jobs = ["x", "a", "b", "c"]
    page.wait_for_timeout(200)
    with page.expect_response("**/cancel/"):
        page.mouse.up()
    assert [body.rpartition("&")[2] for body in mock_site.posted_bodies] == ["job=b"]


def serve_signed_out_page(route):
    route.fulfill(body=render_page('{% extends "base.html" %}'), content_type="text/html")


def test_failed_refresh_marks_the_page_stale_until_one_succeeds(page, mock_site):
    for fail_request, expected_cause in (
        (lambda route: route.abort("connectionrefused"), "does not answer"),
        (lambda route: route.fulfill(status=503), "503"),
        (lambda route: route.fulfill(status=403), "no longer shows"),
        (serve_signed_out_page, "signed out"),
    ):
        mock_site.fail_request = fail_request
        expect(page.get_by_role("alert")).to_contain_text(expected_cause)
        assert page.locator("#live[data-stale]").count() == 1
        mock_site.fail_request = None
        expect(page.get_by_role("alert")).to_be_hidden()
        assert page.locator("#live[data-stale]").count() == 0


def test_request_that_times_out_marks_the_page_stale(page, mock_site):
    page.evaluate(
        "() => { const timeout = AbortSignal.timeout.bind(AbortSignal);"
        "AbortSignal.timeout = () => timeout(200); }"
    )
    wait_for_update(page, mock_site)  # A request with the default timeout may be in flight.
    mock_site.fail_request = lambda route: None
    expect(page.get_by_role("alert")).to_contain_text("does not answer")

"""No page of a populated site overflows or clips its content at a width of 390 px."""

import csv
from itertools import pairwise

from tests.challenge.access.routes import ACTION_ROUTES, PAGES
from tests.challenge.access.scenario import AccessScenario
from tests.helpers.browser import launch_browser
from tests.helpers.offline_pages import ORIGIN, intercept_requests
from tests.helpers.site import build_run_csv, build_upload_form, drain_queues_with_statistics

VIEWPORT = {"width": 390, "height": 844}
LONG_NAME = "Universitätsklinikum_Aachen_Bildverarbeitung"
#: Displays the body of `html`, which is faster than loading a page, and returns the first elements
#: that extend beyond the viewport or clip their content.
FIND_OVERFLOWS = """(html) => {
  document.body = new DOMParser().parseFromString(html, "text/html").body;
  for (const details of document.querySelectorAll("details")) details.open = true;
  const isClipped = (element) => element.matches(".table, .card, .note, .empty")
    && element.scrollWidth > element.clientWidth + 1;
  const isOutside = (element) => element.getBoundingClientRect().right > innerWidth + 1;
  return [...document.body.querySelectorAll("*")]
    .filter((element) => isClipped(element) || isOutside(element))
    .map((element) => element.outerHTML.slice(0, 100))
    .slice(0, 3);
}"""


def populate_site(scenario):
    """Add runs, long names, a final choice, a disqualification and a pending correction."""
    organizer_client, participant_client, run_ids = (
        scenario.organizer_client,
        scenario.alice,
        scenario.url_values,
    )
    scenario.populate_challenge()
    participant_client.post_action("blind", "rename-team", name=LONG_NAME)
    participant_client.post_action("blind", "choose-final", run=run_ids["best"])
    participant_client.post_action(
        "blind", "describe-run", run=run_ids["best"], name=LONG_NAME, method=LONG_NAME * 2
    )
    organizer_client.post_action("blind", "announce", title=LONG_NAME, text=LONG_NAME * 2)
    organizer_client.post_action(
        "blind", "exclude-run", run=run_ids["worse"], exclusion="disqualified", reason=LONG_NAME
    )
    for query in ({}, {"other": run_ids["worse"]}):
        organizer_client.get(f"/runs/{run_ids['best']}/report", **query)
    truth_csv = organizer_client.get("/challenges/blind/truth").getvalue().decode()
    rows = list(csv.DictReader(truth_csv.splitlines()))
    shifted_truth = {row["image_id"]: other_row for row, other_row in pairwise(rows)}
    response = organizer_client.api.post(
        "/api/v1/challenges/blind/correction", build_upload_form(build_run_csv(shifted_truth))
    )
    assert response.status_code < 300
    drain_queues_with_statistics()


def render_pages(scenario, state, requests, roles):
    """Return the HTML of each of `requests` that succeeds for one of `roles`, by description."""
    responses = {
        f"{request} as {role}, {state}": scenario.send_request(role, request)
        for request in requests
        for role in roles
        if request.startswith("GET") and "." not in request
    }
    return {
        description: response.body.decode()
        for description, response in responses.items()
        if response.status_code == 200 and response["Content-Type"].startswith("text/html")
    }


def test_no_page_overflows_phone_viewport(blind, organizer_client, alice, bob, outsider):
    scenario = AccessScenario(blind, organizer_client, alice, bob, outsider)
    populate_site(scenario)
    documents = render_pages(scenario, "open", PAGES | ACTION_ROUTES, ["submitter", "organizer"])
    documents |= render_pages(scenario, "open", ["GET /status/"], ["operator"])
    for action in ("discard-correction", "close-phase", "reveal"):
        organizer_client.post_action("blind", action)
    drain_queues_with_statistics()
    result_pages = [request for request in PAGES if "runs" in request or "leaderboard" in request]
    documents |= render_pages(scenario, "revealed", result_pages, ["submitter"])
    assert len(documents) > 50

    overflows = {}
    with launch_browser() as open_page:
        page = open_page(viewport=VIEWPORT)
        intercept_requests(page, lambda route: route.fulfill(body="", content_type="text/html"))
        page.goto(ORIGIN)
        page.set_content(next(iter(documents.values())))  # loads the stylesheet
        for description, document in documents.items():
            overflows[description] = page.evaluate(FIND_OVERFLOWS, document)
    assert {name: elements for name, elements in overflows.items() if elements} == {}

"""Every route allows exactly the roles that the access matrix lists."""

import re

import pytest
from django.urls import URLResolver, get_resolver, resolve

from irmaboard.challenge.tasks.models import Challenge
from irmaboard.challenge.web.api import api
from tests.challenge.access.routes import ACTION_ROUTES, ALL, ROUTES, STATES
from tests.helpers.site import drain_queues_with_statistics


def iterate_routes(patterns, prefix=""):
    for pattern in patterns:
        route = URLResolver._join_route(prefix, str(pattern.pattern))
        is_group = isinstance(pattern, URLResolver)
        yield from iterate_routes(pattern.url_patterns, route) if is_group else [route]


def resolve_route(url_template):
    return resolve(re.sub(r"\{\w+\}", "1", url_template).partition("?")[0]).route


def list_covered_routes():
    """Return (method, route) for each request in the matrix."""
    requests = map(str.split, ROUTES | ACTION_ROUTES)
    return {(method, resolve_route(url)) for method, url in requests}


def find_allowed_roles(scenario, request, roles):
    responses = {role: scenario.send_request(role, request) for role in roles}
    assert all(response.status_code < 500 for response in responses.values()), request
    return {
        role
        for role, response in responses.items()
        if response.status_code not in (401, 403, 404)
        and not response.get("Location", "").startswith("/accounts/login/")
    }


def enter_state(scenario, state):
    """Put the challenge in `state`, one of STATES, and return its column in the matrix."""
    if state == "draft":
        Challenge.objects.filter(slug="blind").update(is_published=False)
    else:
        scenario.populate_challenge()
        reveal_actions = ("close-phase", "reveal") if state == "revealed" else ()
        for action in (*reveal_actions, "make-paper-pack", "make-archive"):
            scenario.organizer_client.post_action("blind", action)
        drain_queues_with_statistics()
    return STATES.index(state)


def test_matrix_covers_every_url_pattern():
    # allauth's pages concern only the current user's account.
    routes = iterate_routes(get_resolver().url_patterns)
    expected = {route for route in routes if not route.startswith("accounts/")}
    assert {route for _, route in list_covered_routes()} == expected


def test_matrix_covers_every_api_operation():
    operations = {
        (method.upper(), resolve_route(path))
        for path, methods in api.get_openapi_schema()["paths"].items()
        for method in methods
    }
    assert operations <= list_covered_routes()


@pytest.mark.parametrize("state", STATES)
@pytest.mark.parametrize("fixture_name", ["scenario", "findings_scenario"])
def test_routes_allow_exactly_the_listed_roles(site, request, fixture_name, state):
    scenario = request.getfixturevalue(fixture_name)
    state_index = enter_state(scenario, state)
    actual = {route: find_allowed_roles(scenario, route, ALL) for route in scenario.routes}
    assert actual == {route: roles[state_index] for route, roles in scenario.routes.items()}


@pytest.mark.parametrize("state", STATES)
def test_actions_reject_unlisted_roles(scenario, state):
    state_index = enter_state(scenario, state)
    for request, roles in ACTION_ROUTES.items():
        assert not find_allowed_roles(scenario, request, ALL - roles[state_index]), request

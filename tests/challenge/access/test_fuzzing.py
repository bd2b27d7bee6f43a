"""Schemathesis against the site's own OpenAPI schema, with real ids among its values."""

import os

import pytest
import schemathesis
from django.core.signals import request_finished, request_started
from django.core.wsgi import get_wsgi_application
from django.db import close_old_connections, transaction
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode

EXAMPLE_COUNT = int(os.environ.get("IRMABOARD_TEST_FUZZ", "3"))


@pytest.fixture
def application(scenario):
    """The WSGI application, which like Django's test client keeps the test's transaction open."""
    scenario.populate_challenge()
    for signal in (request_started, request_finished):
        signal.disconnect(close_old_connections)
    yield get_wsgi_application()
    for signal in (request_started, request_finished):
        signal.connect(close_old_connections)


def test_no_request_causes_a_server_error(scenario, application):
    schema = schemathesis.openapi.from_wsgi("/api/v1/openapi.json", application)
    existing_ids = {
        "slug": "blind",
        "run_id": scenario.url_values["best"],
        "baseline_id": scenario.url_values["baseline"],
    }
    crashes, statuses = {}, set()

    def fuzz_operation(operation):
        cases = st.one_of(operation.as_strategy(generation_mode=mode) for mode in GenerationMode)

        @given(cases, st.sampled_from([True, True, False]))
        @settings(
            max_examples=EXAMPLE_COUNT,
            derandomize=True,
            deadline=None,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        )
        def send_case(case, uses_existing_ids):
            if uses_existing_ids:
                case.path_parameters = {
                    k: existing_ids.get(k, v) for k, v in case.path_parameters.items()
                }
                (case.query or {}).pop("phase", None)
            for role in ["operator"] if "/jobs/" in operation.path else ["submitter", "organizer"]:
                with transaction.atomic():
                    token = scenario.clients[role].api.defaults["HTTP_AUTHORIZATION"]
                    response = case.call(headers={"Authorization": token})
                    transaction.set_rollback(True)
                statuses.add(response.status_code)
                if response.status_code >= 500 or b"Traceback" in response.content:
                    crashes[operation.label] = case.path_parameters, case.query, case.body

        send_case()

    for operation in schema.get_all_operations():
        fuzz_operation(operation.ok())
    assert crashes == {}
    assert {200, 403, 404, 422} <= statuses

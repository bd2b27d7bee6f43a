"""How the API client reports failures, against a mock transport."""

from functools import partial

import httpx
import pytest

from irmaboard.client.api import MAX_ATTEMPTS, ApiClient
from irmaboard.client.exceptions import ApiError, TransportError
from irmaboard.client.login import parse_login, resolve_login, save_login
from irmaboard.evaluation.problems import InputError, Problem
from tests.helpers.errors import get_problem_codes, raises_problem


@pytest.fixture
def create_client(monkeypatch):
    """Return a function that creates a client, which gets the given responses or errors in turn."""
    monkeypatch.setattr("irmaboard.client.api.time.sleep", lambda seconds: None)

    def create_mocked_client(*outcomes):
        remaining_outcomes = iter(outcomes)

        def handle_request(request):
            if isinstance(outcome := next(remaining_outcomes), Exception):
                raise outcome
            return outcome

        transport = httpx.MockTransport(handle_request)
        monkeypatch.setattr(httpx, "Client", partial(httpx.Client, transport=transport))
        return ApiClient(parse_login("http://127.0.0.1", "token"))

    return create_mocked_client


def build_error_response(status_code, **fields):
    problem = {"message": "Failed.", "file": "", "line": None, "schemes": []} | fields
    return httpx.Response(status_code, json={"detail": "Failed.", "problems": [problem], "more": 2})


@pytest.mark.parametrize(
    ("status_code", "code"),
    [
        (401, "invalid_token"),
        (404, "challenge_not_found"),
        (429, "quota_exceeded"),
        (503, "service_unavailable"),
    ],
)
def test_error_status_raises_api_error_with_the_problem_code(create_client, status_code, code):
    responses = [build_error_response(status_code, code=code) for _ in range(MAX_ATTEMPTS)]
    with raises_problem(code, ApiError) as error_info:
        create_client(*responses).get("/account")
    assert error_info.value.status_code == status_code
    assert not isinstance(error_info.value, InputError)


def test_status_422_raises_input_error_with_all_problem_fields(create_client):
    fields = {"file": "run.csv", "line": 3, "schemes": ["2005"], "code": "ambiguous_scheme"}
    with pytest.raises(InputError) as error_info:
        create_client(build_error_response(422, **fields)).post("/challenges/x/runs")
    expected = Problem("Failed.", "run.csv", 3, ("2005",), code="ambiguous_scheme")
    assert (error_info.value.problems, error_info.value.more) == ((expected,), 2)


def test_problem_without_a_code_keeps_its_message(create_client):
    with pytest.raises(ApiError, match="Failed"):
        create_client(build_error_response(404)).get("/runs/1")


@pytest.mark.parametrize("content", [b"<html>", b"[]", b'{"problems": [1]}', b"\xff"])
def test_malformed_error_body_reports_the_status(create_client, content):
    with raises_problem("unexpected_response", ApiError, match="404"):
        create_client(httpx.Response(404, content=content)).get("/account")


def test_success_without_json_raises_transport_error(create_client):
    with raises_problem("unexpected_response", TransportError):
        create_client(httpx.Response(200, text="<html>")).get("/account")


def test_redirect_is_reported_with_its_location(create_client):
    response = httpx.Response(301, headers={"Location": "https://site.test/"})
    with raises_problem("site_moved", ApiError, match=r"https://site\.test/"):
        create_client(response).get("/account")


def test_connection_failure_raises_transport_error(create_client):
    with pytest.raises(TransportError) as error_info:
        create_client(*[httpx.ConnectError("refused")] * MAX_ATTEMPTS).get("/account")
    assert get_problem_codes(error_info.value) == ["connection_failed"]
    assert not isinstance(error_info.value, InputError)


def test_untrusted_certificate_is_not_retried(create_client):
    with raises_problem("untrusted_certificate", TransportError, match="SSL_CERT_FILE"):
        create_client(httpx.ConnectError("CERTIFICATE_VERIFY_FAILED")).get("/account")


def test_transient_failures_are_retried(create_client):
    outcomes = (
        httpx.ReadTimeout("timeout"),
        httpx.Response(503),
        httpx.Response(200, json={"id": 1}),
    )
    assert create_client(*outcomes).get("/runs/1") == {"id": 1}


def test_saved_login_keeps_its_file_format(tmp_path, monkeypatch):
    monkeypatch.setenv("IRMABOARD_HOME", str(tmp_path))
    content = '{"address": "https://site.test", "token": "secret"}'
    (tmp_path / "login.json").write_text(content)
    login = resolve_login(None, None)
    (tmp_path / "login.json").unlink()
    save_login(login)
    assert (tmp_path / "login.json").read_text() == content

"""Connects `irmaboard.Client` to the site in the test process."""

from functools import partial

import httpx
import pytest
from django.test import Client as DjangoClient

from irmaboard import Client
from irmaboard.challenge.accounts.tokens import create_token
from tests.helpers.site import drain_queues


@pytest.fixture(autouse=True)
def isolate_login(monkeypatch, tmp_path):
    monkeypatch.setenv("IRMABOARD_HOME", str(tmp_path / "client-home"))
    monkeypatch.delenv("IRMABOARD_URL", raising=False)
    monkeypatch.delenv("IRMABOARD_TOKEN", raising=False)


def forward_request(request):
    response = DjangoClient().generic(
        request.method,
        request.url.raw_path.decode(),
        request.read(),
        content_type=request.headers.get("Content-Type", ""),
        headers={"Authorization": request.headers.get("Authorization", "")},
    )
    return httpx.Response(response.status_code, content=response.getvalue())


@pytest.fixture
def connect_user(site, monkeypatch):
    """Return a function that creates a user's client. Jobs run while the client sleeps."""
    transport = httpx.MockTransport(forward_request)
    monkeypatch.setattr(httpx, "Client", partial(httpx.Client, transport=transport))
    monkeypatch.setattr("irmaboard.client.client.time.sleep", lambda seconds: drain_queues())
    return lambda user: Client("http://127.0.0.1", create_token(user))

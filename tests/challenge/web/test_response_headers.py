"""The Content-Security-Policy and Cache-Control headers."""

import pytest
from django.test import Client

BASE_POLICY = (
    "default-src 'self'; img-src 'self' data:; object-src 'none'; base-uri 'none'; "
    "frame-ancestors 'none'"
)
FULL_POLICY = f"{BASE_POLICY}; form-action 'self'"


@pytest.mark.parametrize("path", ["/", "/accounts/login/", "/missing/", "/api/v1/missing"])
def test_response_has_content_security_policy(site, path):
    assert Client().get(path)["Content-Security-Policy"] == FULL_POLICY


@pytest.mark.parametrize(
    ("path", "expected_policy"),
    [("/accounts/login/", BASE_POLICY), ("/account/", FULL_POLICY), ("/", FULL_POLICY)],
)
def test_oidc_omits_form_action_only_on_sign_in_pages(site, path, expected_policy):
    site.OIDC = "https://login.example.org"
    assert Client().get(path)["Content-Security-Policy"] == expected_policy


def test_response_is_private_by_default(site):
    assert Client().get("/")["Cache-Control"] == "private, no-cache"

"""Single sign-on against an OpenID Connect provider on loopback, and a password reset."""

import json
import re
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

import jwt
import pytest
from playwright.sync_api import expect

from tests.harness.polling import wait_until
from tests.helpers.browser import click_links, set_password

pytestmark = pytest.mark.processes
USER_INFO = {
    "sub": "42",
    "email": "dana@example.org",
    "email_verified": True,
    "preferred_username": "dana",
}


class OidcProviderHandler(BaseHTTPRequestHandler):
    """Authenticates every request as `USER_INFO`, without a prompt."""

    def do_GET(self):
        issuer, url = f"http://127.0.0.1:{self.server.server_port}", urlsplit(self.path)
        if url.path == "/authorization":
            query = {name: values[0] for name, values in parse_qs(url.query).items()}
            self.send_response(302)
            self.send_header("Location", f"{query['redirect_uri']}?code=c&state={query['state']}")
            return self.end_headers()
        claims = {**USER_INFO, "iss": issuer, "aud": "board", "exp": time.time() + 60}
        endpoints = {
            f"{name}_endpoint": f"{issuer}/{name}"
            for name in ("authorization", "token", "userinfo")
        }
        responses = {
            "/.well-known/openid-configuration": {
                "issuer": issuer,
                "jwks_uri": issuer,
                **endpoints,
            },
            "/token": {
                "access_token": "t",
                "id_token": jwt.encode(claims, jwt.Key.load("k" * 32, "HS256")),
            },
            "/userinfo": USER_INFO,
        }
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        return self.wfile.write(json.dumps(responses.get(url.path, {})).encode())

    do_POST = do_GET


def test_single_sign_on_creates_an_account_whose_password_can_be_reset(deployment, new_page):
    with ThreadingHTTPServer(("127.0.0.1", 0), OidcProviderHandler) as provider:
        threading.Thread(target=provider.serve_forever, daemon=True).start()
        deployment.environment |= {
            "IRMABOARD_OIDC_ISSUER": f"http://127.0.0.1:{provider.server_port}",
            "IRMABOARD_OIDC_CLIENT_ID": "board",
            "IRMABOARD_OIDC_CLIENT_SECRET": "secret",
            "IRMABOARD_OIDC_NAME": "Campus",
        }
        server = deployment.start_site()
        for is_new in (True, False):
            page = new_page()
            page.goto(deployment.url)
            click_links(page, "Sign in", "Campus")
            page.get_by_role("button", name="Continue").click()
            if is_new:
                page.get_by_role("button", name="Sign Up").click()
            expect(page.locator(".who")).to_have_text("dana")
        provider.shutdown()

    page = new_page()
    page.goto(deployment.url)
    click_links(page, "Sign in", "Forgot your password?")
    page.get_by_label("Email").fill(USER_INFO["email"])
    page.get_by_role("button", name="Reset My Password").click()
    page.goto(
        wait_until(lambda: re.search(r"http\S+/reset/key/\S+", server.log_path.read_text()))[0]
    )
    set_password(page, "Change Password")
    expect(page.locator(".who")).to_have_text("dana")

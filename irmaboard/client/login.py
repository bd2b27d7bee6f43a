"""A site's URL with its token: from arguments, the environment or the saved login."""

import json
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

import httpx

from irmaboard.config.data_directory import get_data_directory
from irmaboard.config.environment import build_setting_error, get_text
from irmaboard.evaluation.problems import ApplicationError, InputError, quote_value

_TOKEN_PREFIX = "irma_"


class Token(str):
    """A string with a masked `repr`, for debuggers and tracebacks that show local variables."""

    def __repr__(self) -> str:
        return "'***'"


@dataclass(frozen=True)
class Login:
    """The `origin` of a site, and its API `token`, which is empty for anonymous requests."""

    origin: str
    token: Token


def parse_login(url: str, token: str) -> Login:
    """Validate `url`, which may be that of any page of the site, and `token`."""
    token = Token(token.strip())
    if url.strip().startswith(_TOKEN_PREFIX):  # It would reach DNS, and an error message.
        message = "The URL is a token. Give the site's URL first, and then the token."
    elif not (token.isascii() and token.isprintable()):
        message = "The token contains invalid characters. Copy it from your account page."
    else:
        return Login(_parse_origin(url), token)
    raise InputError.from_message(message, code="invalid_token")


def resolve_login(url: str | None, token: Token | None) -> Login:
    """Complete `url` and `token` from the environment, or else from the saved login.

    A stored token is used only for the site that it is stored with.
    """
    if url is not None and token is not None:
        return parse_login(url, token)
    # A generator, so that a login in the environment needs no writable data directory.
    stored_logins = (login for read in (_read_environment, _read_saved_login) if (login := read()))
    if url is not None:
        anonymous = parse_login(url, "")
        return next((each for each in stored_logins if each.origin == anonymous.origin), anonymous)
    if not (stored_login := next(stored_logins, None)):
        raise ApplicationError.from_message(
            "Log in first: irmaboard login SITE. Or set IRMABOARD_URL and IRMABOARD_TOKEN.",
            code="login_required",
        )
    return stored_login if token is None else parse_login(stored_login.origin, token)


def save_login(login: Login) -> None:
    """Write `login` to a file in the data directory that only its owner can read."""
    path = _get_login_path()
    path.touch(mode=0o600)
    path.write_text(json.dumps({"address": login.origin, "token": login.token}), "utf-8")


def _read_environment() -> Login | None:
    """Return the login in IRMABOARD_URL and IRMABOARD_TOKEN. The first alone configures a site."""
    if not (token := Token(get_text("IRMABOARD_TOKEN"))):
        return None
    if not (url := get_text("IRMABOARD_URL")):
        raise build_setting_error("IRMABOARD_URL", "the URL of the site of IRMABOARD_TOKEN")
    return parse_login(url, token)


def _read_saved_login() -> Login | None:
    try:
        fields = json.loads(_get_login_path().read_bytes())
        return parse_login(fields["address"], fields.get("token", ""))
    except FileNotFoundError, AttributeError, KeyError, ValueError, TypeError:
        return None


def _parse_origin(url: str) -> str:
    """Return the scheme, host and port of `url`.

    The scheme defaults to HTTPS, except on loopback, so that no token is sent unencrypted by
    accident.
    """
    try:
        parts = urlsplit(url.strip() if "://" in url else f"//{url.strip()}")
        default_scheme = "http" if parts.hostname in ("localhost", "127.0.0.1", "::1") else "https"
        origin = f"{parts.scheme or default_scheme}://{parts.netloc}"
        if parts.hostname and parts.port != 0 and httpx.URL(origin).scheme in ("http", "https"):
            return origin
    except ValueError, httpx.InvalidURL:
        pass
    raise InputError.from_message(
        f"{quote_value(url)} is not a URL like https://challenge.example.org.", code="invalid_url"
    )


def _get_login_path() -> Path:
    return get_data_directory() / "login.json"

"""Converts DATABASE_URL, EMAIL_URL and REDIS_URL into Django and Celery settings."""

import re
import warnings
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlencode

import environ
from django.core.exceptions import ImproperlyConfigured

from irmaboard.config.environment import build_setting_error, get_text, parse_url

_SQLITE, _POSTGRESQL = "django.db.backends.sqlite3", "django.db.backends.postgresql"
_SMTP_SCHEMES = ("smtp", "smtps", "smtp+tls", "smtp+ssl")
_SMTP_TIMEOUT_SECONDS = 20
#: Without these, kombu verifies no certificate.
_REDIS_TLS_DEFAULTS = {"ssl_cert_reqs": "required", "ssl_check_hostname": "true"}
_REDIS_TLS_FILE_OPTIONS = ("ssl_ca_certs", "ssl_certfile", "ssl_keyfile")


def parse_database_url(default_path: Path) -> dict[str, Any]:
    """Return the entry of DATABASES for DATABASE_URL, or for SQLite at `default_path`."""
    if not (url := get_text("DATABASE_URL")):
        return {"ENGINE": _SQLITE, "NAME": str(default_path)}
    with suppress(ValueError, ImproperlyConfigured), warnings.catch_warnings(action="ignore"):
        database: dict[str, Any] = environ.Env.db_url_config(url)
        has_name = database.get("NAME") or "service" in database.get("OPTIONS", {})
        if has_name and database.get("ENGINE") in (_SQLITE, _POSTGRESQL):
            return database
    raise build_setting_error("DATABASE_URL", "a URL like postgres://user:password@host:5432/name")


def parse_email_url() -> dict[str, Any]:
    """Return the entry of MAILERS for EMAIL_URL, or for the console if that is unset."""
    if not (url := get_text("EMAIL_URL")):
        return {"BACKEND": "irmaboard.challenge.notices.backends.ConsoleEmailBackend"}
    error = build_setting_error("EMAIL_URL", "a URL like smtp+tls://user:password@host:587")
    try:
        # django-environ returns the settings that MAILERS has replaced.
        config = environ.Env.email_url_config(url)
    except ValueError, ImproperlyConfigured:
        raise error from None
    options = {}
    if ".filebased." in config["EMAIL_BACKEND"]:
        options = {"file_path": config["EMAIL_FILE_PATH"]}
    elif ".smtp." in config["EMAIL_BACKEND"]:
        options = {
            "host": config["EMAIL_HOST"],
            "port": config["EMAIL_PORT"] or None,
            "username": config["EMAIL_HOST_USER"],
            "password": config["EMAIL_HOST_PASSWORD"],
            "use_tls": bool(config.get("EMAIL_USE_TLS")),
            "use_ssl": bool(config.get("EMAIL_USE_SSL")),
            "timeout": _SMTP_TIMEOUT_SECONDS,
        }
        if not parse_url(url, _SMTP_SCHEMES) or (options["use_tls"] and options["use_ssl"]):
            raise error
    return {"BACKEND": config["EMAIL_BACKEND"], "OPTIONS": options}


def parse_redis_url() -> str:
    """Return the broker URL for REDIS_URL, or "" if that is unset.

    A rediss:// URL gets the options that verify the server's certificate and host name.
    """
    url = get_text("REDIS_URL")
    if not url or url.startswith("redis+socket://"):
        return url
    parts = parse_url(url, ("redis", "rediss"))
    if not (parts and re.fullmatch(r"/?[0-9]*", parts.path)):
        raise build_setting_error("REDIS_URL", "a URL like redis://host:6379/0, or rediss://")
    if parts.scheme == "redis":
        return url
    options = _REDIS_TLS_DEFAULTS | dict(parse_qsl(parts.query))
    options["ssl_cert_reqs"] = options["ssl_cert_reqs"].lower().removeprefix("cert_")
    if options["ssl_cert_reqs"] not in ("required", "optional", "none"):
        raise build_setting_error("ssl_cert_reqs in REDIS_URL", "required, optional or none")
    for name in _REDIS_TLS_FILE_OPTIONS:
        if name in options and not Path(options[name]).is_file():
            raise build_setting_error(f"{name} in REDIS_URL", "the path of a file", options[name])
    return parts._replace(query=urlencode(options)).geturl()

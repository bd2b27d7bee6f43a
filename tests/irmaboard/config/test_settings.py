"""Parsing of environment variables into the Django settings."""

import os
import runpy

import pytest

import irmaboard.settings
from irmaboard.evaluation.problems import InputError
from tests.helpers.errors import raises_problem

S3_VARIABLES = {
    "IRMABOARD_S3_BUCKET": "irmaboard",
    "IRMABOARD_SECRET_KEY": "key",
    "DATABASE_URL": "postgres://127.0.0.1/irmaboard",
}


@pytest.fixture
def load_settings(monkeypatch, tmp_path):
    def execute_settings_module(variables):
        monkeypatch.setattr(os, "environ", {"IRMABOARD_HOME": str(tmp_path)} | variables)
        return runpy.run_path(irmaboard.settings.__file__)

    return execute_settings_module


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *(("IRMABOARD_CACHE_GB", value) for value in ("20G", "-1", "nan", "inf")),
        *(("WEB_CONCURRENCY", value) for value in ("auto", "0")),
        *(("IRMABOARD_LEASE_SECONDS", value) for value in ("15s", "9" * 30)),
        ("IRMABOARD_UPLOADS_PER_MINUTE", "1.5"),
        ("IRMABOARD_CHECKS_PER_MINUTE", "-1"),
        ("IRMABOARD_PROXIES", "127.0.0.1"),
        ("IRMABOARD_MAX_ROWS", "2M"),
        ("IRMABOARD_DEBUG", "true"),
        ("IRMABOARD_LOG_LEVEL", "verbose"),
        *(("IRMABOARD_HOME", value) for value in (__file__, f"{__file__}/a", "~no-such-user/a")),
        *(("IRMABOARD_URL", value) for value in ("host", "http://[", "http://a:b", "http://a/b")),
        ("IRMABOARD_FROM_EMAIL", "The organizers"),
        ("IRMABOARD_OIDC_ISSUER", "login.example.org"),
        ("IRMABOARD_S3_BUCKET", "s3://irmaboard"),
        ("AWS_ENDPOINT_URL", "storage.example.org"),
        *(("DATABASE_URL", value) for value in ("host", "mysql://a/b", "postgres://u:hunter2@a")),
        ("DATABASE_URL", "postgres://u:hunter2@a:port/b"),
        *(("EMAIL_URL", value) for value in ("host:25", "imap://a", "smtp://", "smtp://u:hunter2")),
        *(("REDIS_URL", value) for value in ("host", "http://a", "redis://:hunter2@a/zero")),
        *(("REDIS_URL", f"rediss://a?{query}=x") for query in ("ssl_cert_reqs", "ssl_ca_certs")),
    ],
)
def test_invalid_value_names_its_variable_and_no_password(load_settings, name, value):
    with raises_problem("invalid_setting", InputError, match=f"{name} must be") as error:
        load_settings(S3_VARIABLES | {name: value})
    assert "hunter2" not in str(error.value)


def test_issuer_requires_a_client_id(load_settings):
    with pytest.raises(InputError, match="IRMABOARD_OIDC_CLIENT_ID"):
        load_settings({"IRMABOARD_OIDC_ISSUER": "https://login.example.org"})


def test_valid_values_are_parsed_and_empty_ones_ignored(load_settings):
    settings = load_settings(
        {
            "IRMABOARD_CACHE_GB": "0.5",
            "IRMABOARD_URL": "http://[::1]:8000/",
            "IRMABOARD_FROM_EMAIL": "The organizers <team@example.org>",
            "EMAIL_URL": "smtp+tls://user:p%40ss@127.0.0.1:587",
            "IRMABOARD_LEASE_SECONDS": "",
        }
    )
    assert (settings["CACHE_GB"], settings["LEASE_SECONDS"]) == (0.5, 15)
    options = settings["MAILERS"]["default"]["OPTIONS"]
    assert (options["password"], options["port"], options["use_tls"]) == ("p@ss", 587, True)

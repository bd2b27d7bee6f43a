"""The site and the workers verify the certificate of a rediss:// server."""

import subprocess

import pytest
import redis
from kombu.exceptions import OperationalError

from irmaboard.challenge.jobs import broker
from irmaboard.challenge.jobs.broker import (
    _get_producer_app,
    create_celery_app,
    is_broker_reachable,
    notify_workers,
)
from irmaboard.config.service_urls import parse_redis_url
from tests.harness.servers import ServerProcess, find_free_ports, run_servers


class TlsRedis(ServerProcess):
    """A Redis server whose self-signed certificate names localhost but not 127.0.0.1."""

    def __init__(self, directory):
        super().__init__(directory)
        (self.port,), self.certificate = find_free_ports(1), directory / "certificate.pem"
        command = "openssl req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=localhost"
        command += " -addext subjectAltName=DNS:localhost -keyout key.pem -out certificate.pem"
        subprocess.run(command.split(), cwd=directory, check=True, capture_output=True)
        self.command = [
            *("redis-server", "--bind", "127.0.0.1", "--port", 0, "--tls-port", self.port),
            *("--tls-cert-file", self.certificate, "--tls-key-file", directory / "key.pem"),
            *("--tls-auth-clients", "no", "--save", ""),
        ]
        self.client = redis.Redis.from_url(
            f"rediss://localhost:{self.port}", ssl_ca_certs=str(self.certificate)
        )

    def probe_service(self):
        self.client.ping()


def can_worker_connect():
    with create_celery_app().connection_for_read() as connection:
        try:
            connection.ensure_connection(max_retries=0)
        except OperationalError:
            return False
    return True


@pytest.mark.parametrize(
    ("host", "trust_source", "is_accepted"),
    [
        ("localhost", None, False),
        ("127.0.0.1", "url", False),
        ("localhost", "url", True),
        ("localhost", "environment", True),
    ],
)
def test_certificate_and_host_name_are_verified(
    settings, monkeypatch, host, trust_source, is_accepted
):
    with run_servers(TlsRedis) as (server,):
        query = f"?ssl_ca_certs={server.certificate}" if trust_source == "url" else ""
        if trust_source == "environment":
            monkeypatch.setenv("SSL_CERT_FILE", str(server.certificate))
        monkeypatch.setenv("REDIS_URL", f"rediss://{host}:{server.port}/0{query}")
        settings.CELERY_BROKER_URL = parse_redis_url()
        settings.CELERY_BROKER_TRANSPORT, settings.CELERY_BROKER_TRANSPORT_OPTIONS = None, {}
        monkeypatch.setattr(broker, "_get_producer_app", _get_producer_app.__wrapped__)
        notify_workers("chores")
        assert bool(server.client.llen("chores")) == is_accepted
        assert is_broker_reachable() == can_worker_connect() == is_accepted

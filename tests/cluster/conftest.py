"""These tests start PostgreSQL, Redis and SeaweedFS themselves."""

import pytest

from tests.harness.servers import (
    PostgresServer,
    RedisServer,
    S3Server,
    find_executable,
    run_servers,
)


@pytest.fixture(autouse=True)
def executables():
    for name in ("postgres", "redis-server", "weed", "docker-compose"):
        if not find_executable(name):
            pytest.skip(f"{name} is not installed")


@pytest.fixture
def servers(executables):
    with run_servers(PostgresServer, RedisServer, S3Server) as running_servers:
        yield running_servers

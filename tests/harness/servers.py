"""Temporary PostgreSQL, Redis and SeaweedFS servers, each with its own directory and ports."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import boto3
import httpx
import psycopg
import redis
from botocore.exceptions import BotoCoreError, ClientError

from tests.harness.polling import TIMEOUT_SECONDS, wait_until

_LOOPBACK = "127.0.0.1"


def find_free_ports(count: int) -> list[int]:
    """Return `count` unused loopback ports.

    They are below the kernel's ephemeral range, so no outgoing connection takes one while its
    server restarts.
    """
    ports: list[int] = []
    while len(ports) < count:
        port = 10_000 + int.from_bytes(os.urandom(2)) % 20_000
        with suppress(OSError), socket.create_server((_LOOPBACK, port)):
            ports += [port] * (port not in ports)
    return ports


def find_executable(name: str) -> str | None:
    """Return the path of the executable `name`, or None. Debian's PostgreSQL is not on PATH."""
    debian_paths = sorted(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"))
    return shutil.which(name) or (str(debian_paths[-1]) if debian_paths else None)


class ServerProcess:
    """A server process whose data and log are in `directory`."""

    command: Sequence[object]
    #: The environment variables that configure a site to use this server.
    environment: dict[str, str]
    stop_signal = signal.SIGKILL
    user: str | None = None

    def __init__(self, directory: Path) -> None:
        self.directory = directory

    def start(self) -> None:
        """Start the process and wait until it accepts requests."""
        with (self.directory / "log").open("a") as log:
            self.process = subprocess.Popen(
                list(map(str, self.command)),
                cwd=self.directory,
                user=self.user,
                stdout=log,
                stderr=log,
            )
        wait_until(self._is_ready, 0.1)

    def stop(self) -> None:
        if hasattr(self, "process"):  # absent if the executable could not be started
            self.process.send_signal(self.stop_signal)
            self.process.wait(TIMEOUT_SECONDS)

    def _is_ready(self) -> bool:
        assert self.process.poll() is None, (self.directory / "log").read_text()[-3000:]
        with suppress(psycopg.OperationalError, redis.RedisError, BotoCoreError, ClientError):
            self.probe_service()
            return True
        return False

    def probe_service(self) -> None:
        """Send one request, and raise the client library's error if it fails."""
        raise NotImplementedError


class PostgresServer(ServerProcess):
    #: PostgreSQL's immediate shutdown, after which it runs crash recovery.
    stop_signal = signal.SIGQUIT
    #: PostgreSQL does not run as root.
    user = "postgres" if os.geteuid() == 0 else None

    def __init__(self, directory: Path) -> None:
        super().__init__(directory)
        (port,), data = find_free_ports(1), directory / "data"
        shutil.chown(directory, self.user or os.geteuid())
        init_command = [
            str(find_executable("initdb")),
            "-D",
            str(data),
            "-U",
            "irmaboard",
            "-A",
            "trust",
        ]
        init_command += ["-E", "UTF8", "--locale", "C", "--no-sync"]
        subprocess.run(init_command, cwd=directory, user=self.user, check=True, capture_output=True)
        self.command = [
            find_executable("postgres"),
            "-D",
            data,
            "-h",
            _LOOPBACK,
            "-p",
            port,
            "-k",
            directory,
        ]
        self.environment = {"DATABASE_URL": f"postgres://irmaboard@{_LOOPBACK}:{port}/postgres"}

    def probe_service(self) -> None:
        psycopg.connect(self.environment["DATABASE_URL"]).close()


class RedisServer(ServerProcess):
    def __init__(self, directory: Path) -> None:
        super().__init__(directory)
        (port,) = find_free_ports(1)
        self.command = ["redis-server", "--bind", _LOOPBACK, "--port", port, "--save", ""]
        self.environment = {"REDIS_URL": f"redis://{_LOOPBACK}:{port}/0"}
        self.client = redis.Redis.from_url(self.environment["REDIS_URL"])

    def probe_service(self) -> None:
        self.client.ping()


class S3Server(ServerProcess):
    """SeaweedFS's S3 gateway, with the bucket `irmaboard`."""

    def __init__(self, directory: Path) -> None:
        super().__init__(directory)
        port_options = [
            f"{component}.port{grpc}"
            for component in ("master", "volume", "filer", "s3")
            for grpc in ("", ".grpc")
        ]
        self.ports = ports = dict(
            zip(port_options, find_free_ports(len(port_options)), strict=True)
        )
        self.command = [
            # SeaweedFS reads its only credentials from these variables.
            *("env", "AWS_ACCESS_KEY_ID=test", "AWS_SECRET_ACCESS_KEY=test"),
            *("weed", "server", "-s3", f"-dir={directory}"),
            *(f"-ip={_LOOPBACK}", f"-ip.bind={_LOOPBACK}"),
            *(f"-{option}={port}" for option, port in ports.items()),
            *("-s3.port.iceberg=0", "-master.telemetry=false", "-master.electionTimeout=200ms"),
            *("-master.volumeSizeLimitMB=256", "-volume.max=100"),
        ]  # fmt: skip
        endpoint_url = f"http://{_LOOPBACK}:{ports['s3.port']}"
        self.environment = {
            "IRMABOARD_S3_BUCKET": "irmaboard",
            "IRMABOARD_SECRET_KEY": os.urandom(32).hex(),
            "AWS_ENDPOINT_URL": endpoint_url,
            "AWS_ACCESS_KEY_ID": "test",
            "AWS_SECRET_ACCESS_KEY": "test",
            "AWS_EC2_METADATA_DISABLED": "true",
        }
        self.client: Any = boto3.client(
            "s3", endpoint_url=endpoint_url, aws_access_key_id="test", aws_secret_access_key="test"
        )

    def probe_service(self) -> None:
        httpx.get(self.environment["AWS_ENDPOINT_URL"])
        if not self.client.list_buckets()["Buckets"]:
            self.client.create_bucket(Bucket="irmaboard")
        self.client.put_object(Bucket="irmaboard", Key="scratch/ready", Body=b"x" * 5000)

    def set_read_only(self, is_read_only: bool) -> None:
        """Make the bucket reject or accept writes, as when it is over or under its quota."""
        master = f"{_LOOPBACK}:{self.ports['master.port']}.{self.ports['master.port.grpc']}"
        flag = "-readOnly" if is_read_only else "-delete"
        shell_input = f"fs.configure -locationPrefix=/buckets/irmaboard/ {flag} -apply\n"
        command = ["weed", "shell", f"-master={master}"]
        subprocess.run(
            command,
            input=shell_input.encode(),
            capture_output=True,
            timeout=TIMEOUT_SECONDS,
            check=True,
        )


@contextmanager
def run_servers(*server_classes: type[ServerProcess]) -> Iterator[list[Any]]:
    """Yield one started server of each class in `server_classes`, and stop them afterwards."""
    with ExitStack() as stack:
        servers = []
        for server_class in server_classes:
            server = server_class(Path(stack.enter_context(tempfile.TemporaryDirectory())))
            stack.callback(server.stop)
            server.start()
            servers.append(server)
        yield servers

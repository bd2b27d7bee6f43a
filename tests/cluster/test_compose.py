"""The compose file's own commands and environment, as processes."""

import io
import json
import os
import re
import shutil
import subprocess
import tempfile
import zipfile
from dataclasses import fields
from pathlib import Path

import httpx
import pytest

from irmaboard.evaluation.limits import Limits
from tests.harness.deployment import Deployment
from tests.harness.polling import wait_until
from tests.harness.servers import find_free_ports

COMPOSE_PATH = Path(__file__).parents[2] / "docker-compose.yml"
SECRETS = {"POSTGRES_PASSWORD": "abc", "IRMABOARD_SECRET_KEY": "0123456789abcdef" * 4}
PRESET = "svm-low-virtual-confidence"


def resolve_compose_config(dotenv=None, **variables):
    """Run `config` on a copy of the compose file, with the variables `dotenv` in its .env."""
    with tempfile.TemporaryDirectory() as directory:
        shutil.copy(COMPOSE_PATH, directory)
        if dotenv:
            lines = (f"{name}={value}\n" for name, value in dotenv.items())
            Path(directory, ".env").write_text("".join(lines))
        return subprocess.run(
            ["docker-compose", "-p", "irmaboard", "config", "--format", "json"],
            cwd=directory,
            env={"PATH": os.environ["PATH"]} | variables,
            capture_output=True,
            text=True,
        )


def get_environments(result):
    services = json.loads(result.stdout)["services"].values()
    return [service["environment"] for service in services if "build" in service]


def test_every_documented_setting_reaches_every_service():
    manual = (COMPOSE_PATH.parent / "docs/deploying.md").read_text()
    names = set(re.findall(r"^\| `([A-Z0-9_]+)` \|", manual, re.MULTILINE))
    names |= {f"IRMABOARD_MAX_{field.name.upper()}" for field in fields(Limits)}
    variables = dict.fromkeys(names, "7") | SECRETS
    dotenv = variables | {"AWS_SESSION_TOKEN": "7"}
    for expected, result in (
        (variables, resolve_compose_config(**variables)),
        (dotenv, resolve_compose_config(dotenv)),
    ):
        environments = get_environments(result)
        assert len(environments) == 6
        for environment in environments:
            ignored = {name for name in expected if environment.get(name) != expected[name]}
            assert ignored - {"POSTGRES_PASSWORD"} == {
                "IRMABOARD_HOME",
                "DATABASE_URL",
                "REDIS_URL",
            }


def load_services(**variables):
    return json.loads(resolve_compose_config(**SECRETS | variables).stdout)["services"]


@pytest.mark.parametrize("missing_name", SECRETS)
def test_secret_has_no_default(missing_name):
    variables = {name: value for name, value in SECRETS.items() if name != missing_name}
    assert missing_name in resolve_compose_config(**variables).stderr


def test_only_the_web_service_publishes_a_port():
    assert [name for name, service in load_services().items() if "ports" in service] == ["web"]


def test_every_long_running_service_has_a_health_check():
    services = load_services()
    assert [name for name in services if "healthcheck" not in services[name]] == ["migrate"]


def test_services_run_a_baseline_with_the_same_result_as_offline(
    tmp_path, servers, dataset_directory
):
    database, broker, bucket = (server.environment for server in servers)
    services = load_services(**bucket)
    app_services = {name: service for name, service in services.items() if "build" in service}
    (port,) = find_free_ports(1)

    def localize_command(command):
        """Return the arguments of `command`, with loopback and a free port for the container's."""
        return [
            argument.replace("0.0.0.0", "127.0.0.1").replace("8000", str(port))
            for argument in command[1:]
        ]

    with Deployment(tmp_path / "home") as site:
        (environment,) = {json.dumps(service["environment"]) for service in app_services.values()}
        variables = {
            name: value for name, value in json.loads(environment).items() if value is not None
        }
        del variables["IRMABOARD_HOME"]  # the container's volume
        site.url = variables["IRMABOARD_URL"] = f"http://127.0.0.1:{port}"
        site.environment |= variables | database | broker | {"AWS_EC2_METADATA_DISABLED": "true"}
        site.run_command(*localize_command(app_services.pop("migrate")["command"]))
        processes = {
            name: site.start_process(*localize_command(service["command"]))
            for name, service in app_services.items()
        }
        extra_workers = [
            site.start_process(*localize_command(app_services["baselines"]["command"]))
            for _ in range(2)
        ]
        organizer_client = site.create_client(
            site.add_user("organizer", "--organizer", "--operator")
        )
        wait_until(lambda: len(organizer_client.get("/status").json()["processes"]) == 6)
        assert organizer_client.get("/status").json()["problems"] == []
        site.run_command(*localize_command(app_services["scheduler"]["healthcheck"]["test"][1:]))
        subprocess.run(
            [site.command[0], *localize_command(app_services["web"]["healthcheck"]["test"][1:])],
            check=True,
        )

        organizer_client.post("/challenges", json={"title": "X", "slug": "x", "benchmark": True})
        for part, directory_name in (("training", "train"), ("test", "test")):
            with zipfile.ZipFile(images := io.BytesIO(), "w") as archive:
                for path in (dataset_directory / directory_name).iterdir():
                    archive.write(path, path.name)
            labels = (dataset_directory / f"synthetic_{directory_name}_codes.csv").read_bytes()
            for name, data in (("labels/a.csv", labels), ("images/a.zip", images.getvalue())):
                organizer_client.put(
                    f"/challenges/x/files/{part}/{name}", content=data
                ).raise_for_status()
        organizer_client.post("/challenges/x/import-data").raise_for_status()
        wait_until(lambda: organizer_client.get("/challenges/x/files").json()["status"] == "done")
        organizer_client.post("/challenges/x/publish").raise_for_status()
        full_content = organizer_client.get("/challenges/x/data/test-images.zip").content
        range_response = organizer_client.get(
            "/challenges/x/data/test-images.zip", headers={"Range": "bytes=1000-"}
        )
        assert (
            len(zipfile.ZipFile(io.BytesIO(full_content)).namelist()),
            range_response.content,
        ) == (
            60,
            full_content[1000:],
        )

        organizer_client.post("/challenges/x/baselines", json={"preset": PRESET}).raise_for_status()
        (row,) = site.wait_for_leaderboard("x", 1)
        logs = [
            process.log_path.read_text() for process in (processes["baselines"], *extra_workers)
        ]
        assert sum("features job" in log for log in logs) > 1
        assert list(
            servers[2].client.list_objects_v2(Bucket="irmaboard", Prefix="scratch/")["Contents"]
        )[2:]
        site.run_command("baseline", "run", PRESET, dataset_directory, "--out", "alone.csv")
        distributed_run = organizer_client.get(f"/runs/{row['run']}/files/0").text
        assert sorted(distributed_run.split()) == sorted(
            (tmp_path / "alone.csv").read_text().split()
        )
        assert httpx.get(f"{site.url}/challenges/x/leaderboard/").status_code == 200

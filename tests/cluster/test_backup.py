"""Backups move a site between SQLite with local files and PostgreSQL with S3."""

import threading
import zipfile

import pytest

from tests.harness.deployment import Deployment
from tests.harness.polling import wait_until
from tests.helpers.site import SCHEMES, build_run_csv, corrupt_labels


def submit_run(client, labels):
    response = client.post("/challenges/x/runs", files={"file": ("run.csv", build_run_csv(labels))})
    return response.raise_for_status().json()["id"]


def fetch_site_state(client):
    """Return the boards, runs, team and files that the participant's `client` can read."""
    routes = [
        f"leaderboard?scheme={name}&runs={runs}"
        for name in ("total", *SCHEMES)
        for runs in ("best", "all")
    ]
    routes += ["runs", "data", "team"]
    documents = [client.get(f"/challenges/x/{route}").raise_for_status().json() for route in routes]
    file_paths = ("/runs/1/files/0", "/challenges/x/data/test-images.zip")
    return documents, [client.get(path).raise_for_status().content for path in file_paths]


def fetch_run_state(client, run_id):
    scores = wait_until(lambda: client.get(f"/runs/{run_id}").json()["scores"])
    return scores, client.get(f"/runs/{run_id}/files/0").content


@pytest.fixture(scope="module")
def embedded_site(tmp_path_factory, dataset_directory, truth):
    """A running embedded site with two scored runs. `token` is their sender's."""
    with Deployment(tmp_path_factory.mktemp("embedded") / "home") as site:
        site.run_command("publish", dataset_directory, "--slug", "x", "--benchmark")
        site.token = site.add_user("alice")
        site.start_site()
        client = site.create_client(site.token)
        client.post("/challenges/x/join", json={"accept_terms": True})
        for error_count in (3, 2):
            submit_run(client, corrupt_labels(truth, error_count))
        wait_until(
            lambda: (row := site.wait_for_leaderboard("x", 1)[0])["run"] == 2 and row["rank_range"]
        )
        yield site


@pytest.fixture(scope="module")
def backup_path(embedded_site):
    path = embedded_site.home.parent / "embedded.zip"
    embedded_site.run_command("backup", path)
    return path


@pytest.fixture
def cluster_site(tmp_path, servers):
    with Deployment(tmp_path / "cluster", servers) as site:
        yield site


def test_backup_of_an_empty_site_is_rejected(tmp_path):
    result = Deployment(tmp_path / "empty").run_command("backup", "empty.zip", check=False)
    assert result.returncode and "IRMABOARD_HOME" in result.stderr
    assert not (tmp_path / "empty.zip").exists()


def test_backup_does_not_overwrite_a_file(embedded_site, backup_path):
    content = backup_path.read_bytes()
    assert embedded_site.run_command("backup", backup_path, check=False).returncode
    assert backup_path.read_bytes() == content


def test_restore_does_not_overwrite_a_site(embedded_site, backup_path):
    result = embedded_site.run_command("restore", backup_path, check=False)
    assert result.returncode and "empty IRMABOARD_HOME" in result.stderr


def test_site_is_restored_onto_postgresql_after_a_damaged_backup_is_rejected(
    embedded_site, backup_path, cluster_site, tmp_path
):
    content = bytearray(backup_path.read_bytes())
    content[len(content) // 2] ^= 0xFF
    (tmp_path / "corrupt.zip").write_bytes(content)
    assert "damaged" in cluster_site.run_command("restore", "corrupt.zip", check=False).stderr
    cluster_site.run_command("restore", backup_path)
    cluster_site.start_site()
    actual, expected = (
        fetch_site_state(site.create_client(embedded_site.token))
        for site in (cluster_site, embedded_site)
    )
    assert actual == expected


def test_backup_during_uploads_restores_onto_sqlite(
    embedded_site, backup_path, cluster_site, tmp_path, truth
):
    cluster_site.run_command("restore", backup_path)
    cluster_site.start_site()
    cluster_client = cluster_site.create_client(embedded_site.token)
    stop_event, run_ids = threading.Event(), []

    def submit_runs_until_stopped():
        while not stop_event.wait(0.1) and (index := len(run_ids)) < 100:
            labels = corrupt_labels(corrupt_labels(truth, index % 10 + 1, 10), index // 10, 20)
            run_ids.append(submit_run(cluster_client, labels))

    (sender := threading.Thread(target=submit_runs_until_stopped)).start()
    cluster_site.run_command("backup", "cluster.zip")
    stop_event.set()
    sender.join()
    assert run_ids[0] == 3  # the restore advanced PostgreSQL's sequences
    assert not any(
        "scratch" in name for name in zipfile.ZipFile(tmp_path / "cluster.zip").namelist()
    )

    with Deployment(tmp_path / "restored") as restored_site:
        restored_site.run_command("restore", "cluster.zip")
        restored_site.start_site()
        client = restored_site.create_client(embedded_site.token)
        run_count = client.get("/challenges/x/runs").json()["count"]
        assert run_count > 2
        for run_id in range(1, run_count + 1):
            assert fetch_run_state(client, run_id) == fetch_run_state(cluster_client, run_id)

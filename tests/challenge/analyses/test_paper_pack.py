"""The contents of the paper pack, and who may download it."""

import hashlib
import io
import json
import zipfile

from irmaboard.cli import root_group
from tests.helpers.errors import assert_error_response
from tests.helpers.site import drain_queues

PAPER_PATH = "/challenges/shapes/paper"


def assert_manifest_reproduces_scores(directory, capsys):
    manifest = json.loads((directory / "manifest.json").read_text())
    for name, digest in manifest["sha256"].items():
        assert hashlib.sha256((directory / name).read_bytes()).hexdigest() == digest
    checks = [check for run in manifest["phases"][0]["runs"] for check in run["reproduce"]]
    assert len(checks) == 6
    for check in checks:
        capsys.readouterr()
        root_group(check["command"].split()[1:], standalone_mode=False)
        assert json.loads(capsys.readouterr().out)["scores"] == check["scores"]


def test_pack_has_escaped_tables_plots_and_a_manifest_that_reproduces_every_score(
    shapes, alice, bob, organizer_client, tmp_path, monkeypatch, capsys
):
    alice.post_action("shapes", "rename-team", name="=A&B_100% \\input{x}")
    for index, client in enumerate((alice, bob)):
        client.submit_and_score("shapes", shapes.build_run(index, 9 * index + 1))
    organizer_client.post("/challenges/shapes/baselines", preset="majority")
    drain_queues()
    organizer_client.post_action("shapes", "make-paper-pack")
    drain_queues()
    with zipfile.ZipFile(io.BytesIO(organizer_client.get(PAPER_PATH).getvalue())) as archive:
        archive.extractall(tmp_path)
    monkeypatch.chdir(tmp_path)

    assert_manifest_reproduces_scores(tmp_path, capsys)
    phase_directory = tmp_path / "validation"
    latex_table = (phase_directory / "total-ranking.tex").read_text()
    assert r"1 & =A\&B\_100\% \textbackslash{}input\{x\} & 1.00" in latex_table
    assert "1,'=A&B" in (phase_directory / "total-ranking.csv").read_text()
    assert "validation,2,2,2,2,0" in (tmp_path / "participation.csv").read_text()
    assert len(list(phase_directory.glob("*.svg"))) == 7
    assert "shape,round/circle" in (phase_directory / "hardest-classes.csv").read_text()


def test_pack_without_runs_returns_422(shapes, organizer_client):
    response = organizer_client.post_action_expecting_error("shapes", "make-paper-pack")
    assert_error_response(response, 422, "no_runs")


def test_download_of_a_queued_pack_returns_404(run_ids, organizer_client):
    organizer_client.post_action("shapes", "make-paper-pack")
    assert_error_response(organizer_client.get(PAPER_PATH), 404, "paper_pack_not_ready")


def test_download_by_a_participant_returns_403(run_ids, organizer_client, alice):
    organizer_client.post_action("shapes", "make-paper-pack")
    drain_queues()
    assert_error_response(alice.get(PAPER_PATH), 403, "organizer_required")

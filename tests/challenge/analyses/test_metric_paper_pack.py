"""The paper pack of a challenge with scores, several metrics, cases and weights."""

import csv
import io
import json
import zipfile

import pytest

from irmaboard.cli import root_group
from tests.helpers import findings
from tests.helpers.site import drain_queues, publish_directory

WEIGHTED = {
    "phase": {"weight_column": "importance", "case_column": "exam"},
    "columns": {
        "importance": [row % 3 for row in range(findings.ROW_COUNT)],
        "exam": findings.IMAGE_IDS,
    },
    "ranking": {"method": "mean_rank", "terms": {"findings/roc_auc": 1, "findings/f1": 2}},
}


@pytest.mark.parametrize("manifest", [{}, WEIGHTED])
def test_pack_has_every_table_and_reproduces_every_score(
    manifest, organizer_client, alice, bob, tmp_path, monkeypatch, capsys
):
    monkeypatch.setattr("matplotlib.figure.Figure.savefig", lambda *_, **__: None)
    directory = findings.write_findings_dataset(tmp_path / "findings", **manifest)
    publish_directory(directory, "findings", owner=organizer_client.user, benchmark=True)
    for quality, client in enumerate((alice, bob), 1):
        client.submit_and_score("findings", findings.build_score_run(quality, quality))
    organizer_client.post_action("findings", "make-paper-pack")
    drain_queues()
    archive = zipfile.ZipFile(
        io.BytesIO(organizer_client.get("/challenges/findings/paper").getvalue())
    )
    archive.extractall(tmp_path / "pack")
    monkeypatch.chdir(tmp_path / "pack")

    assert {
        "test/findings-f1-ranking.tex",
        "test/total-rank-stability.svg",
        *(
            f"test/analysis/{name}"
            for name in (
                "stability.tex",
                "ranking-methods.svg",
                "ensembles.csv",
                "subgroups.csv",
                "subgroups-1.svg",
            )
        ),
    } <= set(archive.namelist())
    assert any(name.startswith("test/reports/") for name in archive.namelist())
    rows = csv.DictReader(io.StringIO(archive.read("test/total-ranking.csv").decode("utf-8-sig")))
    assert [(row["team"], row["worst rank"]) for row in rows] == [("bob", "1"), ("alice", "2")]
    for run in json.loads(archive.read("manifest.json"))["phases"][0]["runs"]:
        (check,) = run["reproduce"]
        capsys.readouterr()
        root_group(check["command"].split()[1:], standalone_mode=False)
        metrics = json.loads(capsys.readouterr().out)["metrics"]
        assert metrics["findings"] == pytest.approx(check["metrics"]["findings"], abs=1e-12)

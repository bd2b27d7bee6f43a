"""`irmaboard score --report` resamples patients if the truth has a patient column."""

import pytest
from click.testing import CliRunner

from irmaboard.cli.score import score_run
from tests.evaluation.dataset_files import TABLE_MANIFEST
from tests.evaluation.run_files import format_rows, write_files


@pytest.mark.parametrize(
    ("column", "setting", "is_grouped"),
    [("Case ID", 'patient_column = "case id"', True), ("patient", "", True), ("site", "", False)],
)
def test_report_groups_images_by_patient_column(tmp_path, column, setting, is_grouped):
    rows = [[f"q{index}", "xy"[index % 2], f"P{index // 4}"] for index in range(48)]
    files = {
        "challenge.toml": TABLE_MANIFEST + setting,
        "a.csv": "id,label\nt1,x\nt2,y",
        "b.csv": format_rows([["id", "label", column], *rows]),
        "run.csv": format_rows([row[0], "x"] for row in rows),
    }
    *_, truth_path, run_path = write_files(tmp_path, files)
    report_path = tmp_path / "report.html"
    result = CliRunner().invoke(
        score_run, [str(run_path), "--truth", str(truth_path), "--report", str(report_path)]
    )
    assert result.exit_code == 0, result.output
    assert ("12 groups" in report_path.read_text()) == is_grouped

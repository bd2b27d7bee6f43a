"""`irmaboard publish` prints the warnings of the data report."""

import pytest

from tests.challenge.imports.warning_dataset import EXTRA_FILES, IMAGES, TEST_TABLE, TRAINING_TABLE
from tests.evaluation.dataset_files import TABLE_MANIFEST
from tests.evaluation.run_files import write_files


@pytest.mark.processes
def test_publish_prints_data_report_warnings(deployment, tmp_path):
    manifest = TABLE_MANIFEST + 'patient_column = "patient"'
    files = {"challenge.toml": manifest, "a.csv": TRAINING_TABLE, "b.csv": TEST_TABLE}
    write_files(tmp_path / "data", files | IMAGES | EXTRA_FILES)
    stderr = deployment.run_command("publish", tmp_path / "data", "--slug", "bones").stderr
    for expected_text in ("'p-17'", "Windows-1252", "'muñeca'", *EXTRA_FILES):
        assert expected_text in stderr

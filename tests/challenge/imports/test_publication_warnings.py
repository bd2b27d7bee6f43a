"""Warnings that publishing omits where they do not apply."""

import pytest

from irmaboard.challenge.imports.report import list_publication_warnings
from irmaboard.challenge.roles import OPERATOR
from irmaboard.challenge.tasks.selectors import resolve_context
from irmaboard.challenge.workflows.export import export_challenge, write_export_directory
from tests.helpers.findings import build_score_run, write_findings_dataset
from tests.helpers.site import publish_directory


def get_warning_text(slug):
    return " ".join(list_publication_warnings(resolve_context(OPERATOR, slug)))


@pytest.mark.parametrize("is_benchmark", [False, True])
def test_source_ids_are_a_warning_unless_in_a_benchmark(organizer, tmp_path, is_benchmark):
    directory = write_findings_dataset(tmp_path / "data")
    publish_directory(directory, "findings", owner=organizer, benchmark=is_benchmark)
    assert ("must not disclose" in get_warning_text("findings")) != is_benchmark


def test_results_and_runs_of_an_export_are_not_reported(findings, organizer, alice, tmp_path):
    alice.submit_and_score("findings", build_score_run())
    directory = tmp_path / "export"
    files = export_challenge(resolve_context(OPERATOR, "findings"), OPERATOR)
    write_export_directory(files, directory)
    (directory / "notes.txt").write_text("unused")
    publish_directory(directory, "copy", owner=organizer)
    assert "1 file is ignored" in get_warning_text("copy")

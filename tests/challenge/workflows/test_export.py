"""The export of a whole challenge, and of its results."""

import csv
import io
import shutil

import pytest

from tests.helpers.datasets import extract_export
from tests.helpers.site import RunFactory, publish_directory


def describe_challenge(organizer, slug):
    """Return the API's settings and file lists, without the fields that a copy may change."""
    detail = organizer.get(f"/challenges/{slug}").json()
    file_lists = [
        organizer.get(f"/challenges/{slug}/data", phase=phase["name"]).json()
        for phase in detail["phases"]
    ]
    for file_list in file_lists:
        # The starter script contains the slug.
        file_list["files"] = [file for file in file_list["files"] if file["name"] != "starter.py"]
    return detail | {"slug": "", "terms_version": 0}, file_lists


def test_republished_export_has_the_same_settings_split_and_scores(
    shapes, organizer_client, alice, tmp_path
):
    organizer_client.post_action(
        "shapes", "edit-settings", title='Formen "ä"', terms='a\\b\n"""\nc', team_size=2
    )
    organizer_client.post_action("shapes", "edit-settings", board_visibility="pseudonymous")
    organizer_client.post_action("shapes", "edit-phase", "validation", late_runs=True)
    organizer_client.post_action("shapes", "save-page", title="Règles", text="# One")
    organizer_client.post_action(
        "shapes", "edit-phase", "validation", closes="2098-07-01", daily_quota=None
    )
    run_file = shapes.build_run(public=3, private=4)
    expected_scores = alice.submit_and_score("shapes", run_file)["scores"]
    directory = extract_export(organizer_client, "shapes", tmp_path / "export")
    publish_directory(directory, "copy", owner=organizer_client.user)

    expected_description = describe_challenge(organizer_client, "shapes")
    assert describe_challenge(organizer_client, "copy") == expected_description
    assert alice.submit_and_score("copy", run_file)["scores"] == expected_scores
    expected_split = [row["public"] for row in shapes.get_truth_rows()]
    copied_rows = RunFactory(organizer_client, "copy").get_truth_rows()
    assert [row["public"] for row in copied_rows] == expected_split


def test_export_contains_the_submitted_run_files(shapes, organizer_client, alice, tmp_path):
    run_file = shapes.build_run(public=3, private=4)
    alice.submit_and_score("shapes", run_file)
    directory = extract_export(organizer_client, "shapes", tmp_path / "export")
    assert [path.read_bytes() for path in (directory / "runs").iterdir()] == [run_file]


@pytest.mark.parametrize("is_benchmark", [False, True])
def test_irma_export_preserves_schemes_and_code_table(
    organizer_client, real_data, tmp_path, is_benchmark
):
    directory = shutil.copytree(real_data / "irma2009", tmp_path / "source")
    publish_directory(directory, "irma", owner=organizer_client.user, benchmark=is_benchmark)
    directory = extract_export(organizer_client, "irma", tmp_path / "export")
    publish_directory(directory, "copy", owner=organizer_client.user)
    expected_description = describe_challenge(organizer_client, "irma")
    assert describe_challenge(organizer_client, "copy") == expected_description
    assert "plain radiography" in organizer_client.browser.get("/challenges/copy/classes/").text


@pytest.fixture
def formula_run(shapes, alice):
    """A scored run whose name and team name a spreadsheet would evaluate as formulas."""
    alice.post_action("shapes", "rename-team", name="=cmd()")
    run_file = shapes.build_run(public=3, private=4)
    alice.submit_and_score(
        "shapes", run_file, name="@x", method="a,\nb", link="https://example.org"
    )


def test_json_results_have_public_and_private_scores(formula_run, organizer_client):
    (row,) = organizer_client.get("/challenges/shapes/results.json").json()
    assert (row["team"], row["public"]["total"], row["private"]["total"]) == ("=cmd()", 3, 4)


def test_csv_results_escape_formulas(formula_run, organizer_client):
    text = organizer_client.get("/challenges/shapes/results.csv").content.decode("utf-8-sig")
    (row,) = csv.DictReader(io.StringIO(text))
    assert (row["team"], row["name"], row["method"]) == ("'=cmd()", "'@x", "a,\nb")
    assert row["final_rank total"] == "1"

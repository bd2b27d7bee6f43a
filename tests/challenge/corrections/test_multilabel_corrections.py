"""Label corrections in a multi-label challenge with cases and row weights."""

import csv

import pytest

from tests.helpers.errors import assert_error_response
from tests.helpers.findings import (
    FINDINGS,
    ROW_COUNT,
    TRUTH,
    build_score_run,
    format_table,
    write_findings_dataset,
)
from tests.helpers.site import build_upload_form, drain_queues, publish_directory

API_URL = "/api/v1/challenges/findings/correction"


def post_correction(organizer_client, rows):
    form = build_upload_form(format_table([["image_id", "findings"], *rows]))
    return organizer_client.api.post(API_URL, form)


def get_truth_file(organizer_client):
    return organizer_client.get("/challenges/findings/truth").getvalue()


@pytest.fixture
def case_rows(organizer, organizer_client, tmp_path):
    """The truth rows of the largest case, in a weighted challenge whose cases are label sets."""
    columns = {
        "case": ["case" + "".join(map(str, row)) for row in TRUTH.astype(int)],
        "weight": [2] * ROW_COUNT,
    }
    phase = {"case_column": "case", "weight_column": "weight", "subgroup_columns": []}
    directory = write_findings_dataset(tmp_path / "findings", phase=phase, columns=columns)
    publish_directory(directory, "findings", owner=organizer, benchmark=True)
    rows = csv.DictReader(get_truth_file(organizer_client).decode().splitlines())
    return [row for row in rows if row["findings"] == ""]


def test_label_set_is_compared_in_canonical_spelling(findings, organizer_client):
    response = post_correction(organizer_client, [["study1", ";".join(reversed(FINDINGS))]])
    assert [change["new"] for change in response.json()["changes"]] == [";".join(FINDINGS)]


def test_empty_cell_removes_every_class(findings, organizer_client):
    image_id = f"study{TRUTH.any(axis=1).argmax() + 1}"
    response = post_correction(organizer_client, [[image_id, ""]])
    assert [change["new"] for change in response.json()["changes"]] == [""]


def test_preview_ranks_higher_values_first_and_shows_their_decimals(
    findings, organizer_client, alice, bob
):
    alice.submit_and_score("findings", build_score_run(12))
    bob.submit_and_score("findings", build_score_run(-12))
    inverted_sets = [
        [
            f"study{index + 1}",
            ";".join(name for name, is_true in zip(FINDINGS, row, strict=True) if not is_true),
        ]
        for index, row in enumerate(TRUTH)
    ]
    post_correction(organizer_client, inverted_sets)
    drain_queues()
    move = organizer_client.api.get(API_URL).json()["proposal"]["moves"][0]
    assert (move["team"], move["old_rank"], move["new_rank"]) == ("bob", 2, 1)
    page = organizer_client.browser.get("/challenges/findings/manage/correction/").text
    assert "0.000 → 1.000" in page


def test_truth_download_is_accepted_as_a_correction(case_rows, organizer_client):
    response = organizer_client.api.post(
        API_URL, build_upload_form(get_truth_file(organizer_client))
    )
    assert_error_response(response, 422, "labels_unchanged")


def test_correcting_part_of_a_case_is_rejected(case_rows, organizer_client):
    response = post_correction(organizer_client, [[case_rows[0]["image_id"], "edema"]])
    assert_error_response(response, 422, "inconsistent_case")


def test_correcting_a_whole_case_is_accepted(case_rows, organizer_client):
    response = post_correction(organizer_client, [[row["image_id"], "edema"] for row in case_rows])
    assert len(response.json()["changes"]) == len(case_rows)

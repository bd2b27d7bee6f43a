"""Submission of runs through the API."""

import gzip
import hashlib
from dataclasses import replace

import pytest

import irmaboard
from irmaboard.challenge.runs.models import Run
from tests.helpers.errors import assert_error_response
from tests.helpers.site import (
    SCHEMES,
    build_run_csv,
    build_upload_form,
    drain_queues,
    publish_directory,
)


@pytest.fixture
def participant(benchmark, alice):
    """Alice, who has joined the benchmark "open"."""
    alice.join_challenge("open")
    return alice


def build_two_column_run(truth, scheme):
    return "\n".join(f"{image_id} {row[scheme]}" for image_id, row in truth.items()).encode()


def test_run_is_queued_and_then_gets_the_offline_scores(participant, dataset_directory, tmp_path):
    run_path = tmp_path / "run.csv"
    run_path.write_bytes(participant.build_constant_run("open"))
    response = participant.submit_run("open", run_path.read_bytes(), name="first")
    assert (response.status_code, response.json()["status"]) == (202, "queued")
    path = f"/runs/{response.json()['id']}"
    assert participant.get(path).json()["scores"] == {}
    drain_queues()
    expected = irmaboard.score(run_path, dataset_directory / "synthetic_test_codes.csv")
    run = participant.get(path).json()
    assert (run["status"], run["name"]) == ("scored", "first")
    assert (run["scores"], run["error_rates"]) == (expected.scores, expected.error_rates)


def test_invalid_file_is_rejected_with_line_numbers_and_not_stored(site, participant, truth):
    invalid_run = build_run_csv(truth | {list(truth)[2]: dict.fromkeys(SCHEMES, "58")})
    response = participant.submit_run("open", invalid_run)
    assert_error_response(response, 422, "unknown_class")
    locations = {(problem["file"], problem["line"]) for problem in response.json()["problems"]}
    assert locations == {("run.csv", 4)}
    page = participant.browser.post("/challenges/open/submit/", build_upload_form(invalid_run))
    assert page.status_code == 422
    assert "line 4" in page.text
    assert not Run.objects.exists()
    assert not (site.MEDIA_ROOT / "originals").exists()


def test_same_labels_in_another_format_are_a_duplicate_within_the_team(participant, bob, truth):
    run_id = participant.submit_and_score("open", build_run_csv(truth))["id"]
    reformatted = build_run_csv(dict(reversed(truth.items()))).replace(b",", b"\t").upper()
    response = participant.submit_run("open", {"again.gz": gzip.compress(reformatted)})
    assert (response.status_code, response.json()["id"]) == (202, run_id)
    assert bob.submit_and_score("open", build_run_csv(truth))["id"] != run_id


def test_multiple_files_form_one_run_and_are_stored_unchanged(participant, truth):
    files = {f"sub_{scheme[2:]}.txt": build_two_column_run(truth, scheme) for scheme in SCHEMES}
    run = participant.submit_and_score("open", files)
    assert run["scores"]["total"] == 0
    assert run["readings"][2] == {
        "file": "sub_07.txt",
        "schemes": ["2007"],
        "ignored_columns": [],
        "notes": [],
    }
    assert participant.browser.get(f"/runs/{run['id']}/files/2").getvalue() == files["sub_07.txt"]
    digest = hashlib.sha256(files["sub_07.txt"]).hexdigest()
    assert digest in participant.browser.get(f"/runs/{run['id']}/").text


def test_ambiguous_file_requires_a_scheme(participant, truth):
    files = {"codes.txt": build_two_column_run(truth, "2008")}
    response = participant.submit_run("open", files)
    assert_error_response(response, 422, "ambiguous_scheme")
    assert response.json()["problems"][0]["schemes"] == ["2007", "2008"]
    assert participant.submit_and_score("open", files, scheme="2008")["scores"] == {"2008": 0}


def test_response_lists_the_missing_schemes_of_a_partial_run(participant, truth):
    response = participant.submit_run("open", build_run_csv(truth, ["2005", "2007"]))
    assert response.json()["missing_schemes"] == ["2006", "2008"]


@pytest.mark.parametrize(
    ("fields", "status_code", "code", "detail"),
    [
        ({"name": "x" * 101}, 422, "value_too_long", "100"),
        ({"name": "a\0b"}, 422, "invalid_value", "name"),
        ({"scheme": "2009"}, 422, "unknown_scheme", "'2009'"),
        ({"phase": "final"}, 404, "phase_not_found", "'final'"),
        ({"file": []}, 422, "no_file", "named file"),
        ({"file": "run.csv"}, 422, "no_file", "named file"),
    ],
)
def test_invalid_form_field_is_rejected(participant, truth, fields, status_code, code, detail):
    response = participant.submit_run("open", build_run_csv(truth), **fields)
    assert_error_response(response, status_code, code)
    assert detail in response.json()["detail"]


def test_more_than_64_files_are_rejected(participant):
    response = participant.submit_run("open", {f"{index}.txt": b"1 1" for index in range(65)})
    assert_error_response(response, 422, "too_many_files")
    assert "64" in response.json()["detail"]


def test_upload_over_the_size_limit_returns_413(site, participant):
    site.LIMITS = replace(site.LIMITS, upload_mb=1)
    response = participant.submit_run("open", b"#" * 1_200_000)
    assert_error_response(response, 413, "upload_too_large")
    assert "1 MB" in response.json()["detail"]


def test_file_for_a_scheme_that_the_challenge_lacks_is_rejected(alice, truth, tmp_path):
    (tmp_path / "train_codes.csv").write_text("image_id,2008\n1,1121-127-700-500")
    (tmp_path / "test_codes.csv").write_bytes(build_run_csv(truth, ["2008"]))
    publish_directory(tmp_path, "single", benchmark=True)
    alice.join_challenge("single")
    response = alice.submit_run("single", {"sub_07.txt": build_two_column_run(truth, "2007")})
    assert_error_response(response, 422, "unscored_scheme")
    assert alice.submit_and_score("single", build_run_csv(truth))["scores"] == {
        "2008": 0,
        "total": 0,
    }

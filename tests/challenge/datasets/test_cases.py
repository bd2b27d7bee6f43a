"""Storage, downloads and exports of a challenge with label sets, cases and weights."""

import tomllib
from collections import defaultdict

import pytest
from django.utils import timezone

from irmaboard.challenge.datasets.ground_truth import load_origins, load_public_mask, load_truth
from irmaboard.challenge.datasets.scoring import load_row_attributes
from irmaboard.challenge.datasets.selectors import load_training_set
from irmaboard.challenge.tasks.models import Phase
from tests.helpers.datasets import extract_export
from tests.helpers.manifests import parse_rows, write_dataset
from tests.helpers.site import publish_directory
from tests.helpers.studies import CASE_COUNT, write_studies_dataset


@pytest.fixture
def studies(organizer, alice, tmp_path):
    phase = publish_directory(write_studies_dataset(tmp_path / "data"), "studies", owner=organizer)
    alice.join_challenge("studies")
    return phase


def test_cases_are_served_under_random_ids(studies, alice):
    rows = parse_rows(alice.download_file("studies", "test-images.csv"))
    assert list(rows[0]) == ["image_id", "case_id", "view"]
    source_ids = defaultdict(list)
    for row, source_id in zip(rows, load_origins(studies.test_set_id).source_names, strict=True):
        assert row["case_id"].isdigit()
        assert row["view"] == ("front", "side")[int(source_id) % 2]
        source_ids[row["case_id"]].append(int(source_id))
    assert sorted(map(sorted, source_ids.values())) == [[n, n + 1] for n in range(200, 224, 2)]


@pytest.mark.parametrize("name", ["test-ids.csv", "sample-run.csv"])
def test_run_has_a_line_per_case(studies, alice, name):
    case_ids = [row["case_id"] for row in parse_rows(alice.download_file("studies", name))]
    assert sorted(case_ids) == sorted(set(load_row_attributes(studies.test_set_id).cases))


def test_case_is_one_group_on_one_side(studies):
    cases, groups = (
        load_row_attributes(studies.test_set_id).cases,
        load_origins(studies.test_set_id).groups,
    )
    assert (
        len(set(zip(cases, groups, load_public_mask(studies.split_id), strict=True))) == CASE_COUNT
    )


def test_training_table_has_no_secret_columns(studies, alice):
    rows = parse_rows(alice.download_file("studies", "train-labels.csv"))
    assert list(rows[0]) == ["image_id", "label", "case_id", "view"]


def test_weights_are_served_only_with_the_released_labels(studies, alice):
    assert b"weight" not in alice.download_file("studies", "challenge.toml")
    now = timezone.now()
    Phase.objects.update(closes_at=now, revealed_at=now, labels_released_at=now)
    rows = parse_rows(alice.download_file("studies", "test-labels.csv"))
    assert list(rows[0]) == ["image_id", "label", "case_id", "view", "weight", "public"]
    assert [float(row["weight"]) for row in rows] == load_row_attributes(
        studies.test_set_id
    ).weights
    (section,) = tomllib.loads(alice.download_file("studies", "challenge.toml").decode())["phases"]
    assert (section["labels"], section["weight_column"]) == ("test-labels.csv", "weight")


@pytest.mark.parametrize(("label", "image_count"), [("bone", 12), ("bone/leg", 6), ("lung", 12)])
def test_gallery_shows_every_image_with_the_class(studies, alice, label, image_count):
    listing = alice.browser.get("/challenges/studies/classes/").context["listing"]
    assert listing.classes[label].image_count == image_count
    response = alice.browser.get("/challenges/studies/classes/label/images/", {"label": label})
    assert len(response.context["page"]) == image_count


def describe_phase(phase):
    training = load_training_set(phase.challenge.dataset_id)
    return {
        "schemes": phase.challenge.dataset.schemes,
        "scoring": phase.truth.scoring,
        "labels": {name: labels.tolist() for name, labels in load_truth(phase.truth_id).items()},
        "split": load_public_mask(phase.split_id).tolist(),
        "attributes": load_row_attributes(phase.test_set_id).to_json(),
        "training attributes": load_row_attributes(training.image_set_id).to_json(),
    }


def test_export_round_trips(studies, organizer_client, tmp_path):
    directory = extract_export(organizer_client, "studies", tmp_path / "export")
    copy = publish_directory(directory, "copy", owner=organizer_client.user, draft=True)
    assert describe_phase(copy) == describe_phase(studies)


def test_export_keeps_costs_and_columns_with_its_own_names(organizer_client, tmp_path):
    rows = [f"{n},{'ab'[n % 2]},{n % 3},p{n // 5},{60 + n} kg" for n in range(20)]
    directory = write_dataset(
        tmp_path / "data",
        {"truth.csv": "\n".join(["image,label,share,patient,weight", *rows])},
        scheme={"metrics": ["cost"], "costs": {"a": {"b": 5}}},
        phase={
            "weight_column": "share",
            "metadata_columns": ["patient", "weight"],
            "keep_ids": True,
        },
    )
    original = publish_directory(directory, "costs", owner=organizer_client.user)
    directory = extract_export(organizer_client, "costs", tmp_path / "export")
    copy = publish_directory(directory, "copy", owner=organizer_client.user, draft=True)
    assert describe_phase(copy) == describe_phase(original)

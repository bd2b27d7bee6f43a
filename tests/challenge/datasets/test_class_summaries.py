"""The class distribution and example images of the overview."""

from collections import Counter

from django.test import Client

from irmaboard.challenge.datasets.class_summaries import MAX_LISTED_CLASSES, load_class_summaries
from irmaboard.challenge.tasks.models import Challenge
from tests.helpers.manifests import parse_rows, write_dataset
from tests.helpers.site import publish_directory


def publish_labels(directory, labels, **scheme):
    """Publish the training `labels` without images, and return the summary of their scheme."""
    lines = [f"i{index},{label}" for index, label in enumerate(labels)]
    files = {
        "train.csv": "\n".join(["image_id,label", *lines]),
        "truth.csv": "\n".join(["image_id,label", *(f"t{line}" for line in lines[:20])]),
    }
    write_dataset(directory, files, scheme=scheme, training={"labels": "train.csv"})
    phase = publish_directory(directory, "many", benchmark=True)
    return load_class_summaries(phase.challenge.dataset_id)[0]


def test_counts_and_examples_match_the_training_labels(shapes, alice):
    rows = parse_rows(alice.download_file("shapes", "train-labels.csv"))
    labels = {row["image_id"]: row["shape"] for row in rows}
    summary = load_class_summaries(Challenge.objects.get().dataset_id)[0]
    counts = {row.label_class.label: row.label_class.image_count for row in summary.rows}
    assert counts == Counter(labels.values())
    assert dict(summary.branches) == Counter(label.split("/")[0] for label in labels.values())
    for row in summary.rows:
        assert [labels[image_id] for image_id in row.example_ids] == [row.label_class.label] * 3


def test_example_images_are_shown_only_to_participants(shapes, alice):
    assert "/challenges/shapes/images/" in alice.browser.get("/challenges/shapes/").text
    html = Client().get("/challenges/shapes/").text
    assert "round/circle" in html
    assert "/challenges/shapes/images/" not in html


def test_multilabel_shares_are_fractions_of_the_images(site, tmp_path):
    summary = publish_labels(tmp_path / "data", ["a;b", "a", "a", "c"] * 5, multilabel=True)
    fractions = {row.label_class.label: row.fraction for row in summary.rows}
    assert fractions == {"a": 0.75, "b": 0.25, "c": 0.25}


def test_overview_size_is_bounded_for_10000_classes(site, tmp_path):
    labels = [f"c{index}" for index in range(10_000)] + ["c7"] * 4
    summary = publish_labels(tmp_path / "data", labels)
    assert (summary.class_count, summary.max_count, summary.median_count) == (10_000, 5, 1)
    assert len(summary.rows) == MAX_LISTED_CLASSES
    assert len(Client().get("/challenges/many/").content) < 30_000

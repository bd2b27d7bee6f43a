import csv
from collections import Counter
from itertools import pairwise

import cv2
import numpy as np
import pytest

from irmaboard.demo.phantoms import NODE_NAMES, write_phantom_dataset
from irmaboard.demo.phantoms.catalog import CATALOG

LABEL_COLUMNS = ["05_class", "06_class", "07_irma_code", "08_irma_code"]
CLUTTER = r"\N"


def read_table(path):
    with path.open(newline="") as table:
        return list(csv.DictReader(table, delimiter=";"))


def read_rows(directory, split):
    return read_table(directory / f"synthetic_{split}_codes.csv")


def read_codes(directory, split):
    return [row["08_irma_code"] for row in read_rows(directory, split)]


def read_images(directory, split):
    paths = [directory / split / f"{row['image_id']}.png" for row in read_rows(directory, split)]
    return [cv2.imread(str(path), cv2.IMREAD_UNCHANGED) for path in paths]


def collect_label_tuples(rows):
    return {tuple(row[column] for column in LABEL_COLUMNS) for row in rows}


def write_small_dataset(directory, **options):
    write_phantom_dataset(directory, train_count=90, test_count=30, **options)
    return {path.relative_to(directory): path.read_bytes() for path in directory.rglob("*.*")}


def build_thumbnail_features(images):
    thumbnails = [cv2.resize(image, (32, 32), interpolation=cv2.INTER_AREA) for image in images]
    pixels = np.array(thumbnails, dtype=float).reshape(len(images), -1)
    return pixels / pixels.sum(axis=1, keepdims=True)


@pytest.fixture(scope="module")
def phantom_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("phantoms")
    write_phantom_dataset(directory, train_count=500, test_count=150)
    return directory


@pytest.mark.parametrize(("split", "count"), [("train", 500), ("test", 150)])
def test_every_row_has_distinct_grayscale_image(phantom_directory, split, count):
    assert list(read_rows(phantom_directory, split)[0]) == ["image_id", *LABEL_COLUMNS]
    images = read_images(phantom_directory, split)
    assert len({image.tobytes() for image in images}) == count
    assert len(list((phantom_directory / split).iterdir())) == count
    assert {(image.dtype.name, image.ndim, max(image.shape)) for image in images} == {
        ("uint8", 2, 192)
    }
    assert min(image.std() for image in images) > 10
    aspects = [image.shape[1] / image.shape[0] for image in images]
    assert min(aspects) < 0.6 < 1.2 < max(aspects)


def test_seed_determines_all_file_contents(tmp_path):
    first = write_small_dataset(tmp_path / "first", seed=1)
    assert write_small_dataset(tmp_path / "again", seed=1) == first
    assert not set(write_small_dataset(tmp_path / "other", seed=2).values()) & set(first.values())


def test_small_dataset_has_two_training_images_per_class(tmp_path):
    assert len(write_small_dataset(tmp_path)) == 90 + 30 + 2
    counts = Counter(read_codes(tmp_path, "train"))
    assert len(counts) == len(CATALOG)
    assert min(counts.values()) == 2


def test_progress_increases_to_total_count(tmp_path):
    reports = []
    write_small_dataset(tmp_path, report_progress=lambda *counts: reports.append(counts))
    assert all(before < after for before, after in pairwise(reports))
    assert reports[0][0] < 10
    assert reports[-1] == (120, 120)


@pytest.mark.parametrize("counts", [{"train_count": 69}, {"test_count": 0}])
def test_too_small_count_is_rejected_before_writing(tmp_path, counts):
    with pytest.raises(
        ValueError, match="train_count must be at least 70 and test_count at least 1"
    ):
        write_phantom_dataset(tmp_path, **counts)
    assert not list(tmp_path.iterdir())


def test_training_classes_are_more_imbalanced_than_test_classes(phantom_directory):
    train_counts, test_counts = (
        Counter(read_codes(phantom_directory, split)) for split in ("train", "test")
    )
    assert max(train_counts.values()) > 20 * min(train_counts.values())
    assert (
        max(test_counts.values()) / test_counts.total()
        < 0.7 * max(train_counts.values()) / train_counts.total()
    )


@pytest.mark.parametrize("split", ["train", "test"])
def test_rare_codes_are_clutter_before_2008(phantom_directory, split):
    rows = read_rows(phantom_directory, split)
    in_2005, in_2006, in_2007, in_2008 = (
        {row["image_id"] for row in rows if row[column] == CLUTTER} for column in LABEL_COLUMNS
    )
    assert not in_2008
    assert in_2005
    assert in_2005 < in_2006 == in_2007


def test_ids_are_uncorrelated_with_class_and_split(phantom_directory):
    train_ids, test_ids = (
        [int(row["image_id"]) for row in read_rows(phantom_directory, split)]
        for split in ("train", "test")
    )
    assert not set(train_ids) & set(test_ids)
    assert abs(np.mean(train_ids) - np.mean(test_ids)) < 0.1 * len(train_ids + test_ids)
    assert train_ids == sorted(train_ids)
    codes = read_codes(phantom_directory, "train")
    chance_rate = sum((count / len(codes)) ** 2 for count in Counter(codes).values())
    assert np.mean([previous == current for previous, current in pairwise(codes)]) < 2 * chance_rate


def test_nearest_neighbor_has_moderate_error_rate_with_same_region_confusions(phantom_directory):
    train_features, test_features = (
        build_thumbnail_features(read_images(phantom_directory, split))
        for split in ("train", "test")
    )
    codes = read_codes(phantom_directory, "train")
    predictions = [
        codes[((train_features - image) ** 2).sum(axis=1).argmin()] for image in test_features
    ]
    pairs = zip(read_codes(phantom_directory, "test"), predictions, strict=True)
    errors = [(truth, predicted) for truth, predicted in pairs if truth != predicted]
    assert 0.2 < len(errors) / len(predictions) < 0.6
    same_region = [truth[9:11] == predicted[9:11] for truth, predicted in errors]
    assert np.mean(same_region) > 0.2


def test_node_names_cover_exactly_the_catalog_nodes():
    assert list(NODE_NAMES) == ["technique", "direction", "anatomy", "biosystem"]
    axes = zip(*(view.code.split("-") for view in CATALOG), strict=True)
    for names, paths in zip(NODE_NAMES.values(), axes, strict=True):
        prefixes = {path[:end] for path in paths for end in range(2, len(path) + 1)}
        assert set(names) == {prefix for prefix in prefixes if not prefix.endswith("0")}


def test_label_combinations_occur_in_irma_training_table(phantom_directory, real_data):
    irma_rows = read_table(next(real_data.glob("irma2009/*train_codes*.csv")))
    assert collect_label_tuples(read_rows(phantom_directory, "train")) <= collect_label_tuples(
        irma_rows
    )

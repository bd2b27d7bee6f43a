"""`load_dataset`: its tables, and images that are read on access."""

import gc
import multiprocessing
import shutil
import tempfile
import zipfile
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pytest

import irmaboard
from irmaboard.evaluation.limits import Limits
from irmaboard.evaluation.readers.datasets.reader import open_dataset
from irmaboard.evaluation.readers.images.rendering import render_image
from tests.helpers.datasets import extract_export
from tests.helpers.errors import raises_problem
from tests.helpers.findings import write_findings_dataset
from tests.helpers.image_files import encode_with_pillow
from tests.helpers.manifests import write_dataset
from tests.helpers.studies import write_studies_dataset

PIXELS = np.random.default_rng(0).integers(0, 256, (3, 6, 5), np.uint8)


def write_zipped_dataset(directory, *, is_nested=False):
    write_dataset(directory, {"truth.csv": "image_id,label\n1,a\n2,b\n3,a\n"})
    with zipfile.ZipFile(directory / "images.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for number, pixels in enumerate(PIXELS, 1):
            archive.writestr(f"{number}.png", encode_with_pillow(pixels))
    if is_nested:
        with zipfile.ZipFile(directory / "outer.zip", "w", zipfile.ZIP_DEFLATED) as archive:
            archive.write(directory / "images.zip", "images.zip")
        (directory / "images.zip").unlink()
    return directory


def test_irma_release_has_labels_by_scheme(dataset_directory, truth):
    test = irmaboard.load_dataset(dataset_directory).test
    assert list(test.labels) == ["2005", "2006", "2007", "2008"]
    assert test.labels["2008"].tolist() == [truth[image_id]["2008"] for image_id in test.ids]


def test_images_equal_those_of_the_baselines(dataset_directory):
    images = irmaboard.load_dataset(dataset_directory).train.images
    with open_dataset(dataset_directory, Limits()) as source:
        expected = [render_image(source.train.read_image(name).png) for name in images.ids[:5]]
    assert all(map(np.array_equal, images[:5], expected))


def test_test_table_of_ids_gives_no_labels(dataset_directory, truth, tmp_path):
    directory = shutil.copytree(dataset_directory, tmp_path / "release")
    (directory / "synthetic_test_codes.csv").write_text("\n".join(["image_id", *truth]))
    dataset = irmaboard.load_dataset(directory)
    assert (dataset.test.labels, len(dataset.test)) == ({}, 60)
    with raises_problem("split_without_labels"):
        irmaboard.score(directory / "synthetic_train_codes.csv", dataset.test)


def test_invalid_test_label_is_reported(tmp_path):
    write_dataset(tmp_path, {"truth.csv": "id,label\n1,a\n2,c\n"}, scheme={"classes": ["a", "b"]})
    with raises_problem("unknown_class"):
        irmaboard.load_dataset(tmp_path)


def test_label_sets_cases_and_metadata(tmp_path):
    dataset = irmaboard.load_dataset(write_studies_dataset(tmp_path))
    train, classes = dataset.train, np.array(dataset.classes["label"])
    assert set(train.label_sets["label"][2]) == {"bone", "bone/leg", "lung"}
    assert classes[train.indicators["label"][2] == 1].tolist() == train.label_sets["label"][2]
    assert train.cases[:3] == ["study-100", "study-100", "study-101"]
    assert train.metadata["view"][:2] == ["front", "side"]


def test_dataset_without_training_set_or_images(tmp_path):
    dataset = irmaboard.load_dataset(write_findings_dataset(tmp_path))
    assert (len(dataset.train), len(dataset.test.images), dataset.test.features) == (0, 0, None)


def test_several_phases_need_a_choice(shapes_directory):
    with raises_problem("phase_required"):
        _ = irmaboard.load_dataset(shapes_directory).test
    assert irmaboard.load_dataset(shapes_directory, phase="final").test.name == "final"


def test_export_has_the_test_labels_and_images(shapes, organizer_client, tmp_path):
    extract_export(organizer_client, "shapes", tmp_path / "export")
    (manifest_path,) = (tmp_path / "export").rglob("challenge.toml")
    test = irmaboard.load_dataset(manifest_path.parent, phase="final").test
    assert len(test.labels["style"]) == len(list(test.images)) > 0


def test_unknown_phase_is_refused(shapes_directory):
    with raises_problem("unknown_phase"):
        irmaboard.load_dataset(shapes_directory, phase="third")


def test_selected_rows_keep_their_images_and_labels(tmp_path):
    part = irmaboard.load_dataset(write_zipped_dataset(tmp_path)).test.select_rows([2, 1])
    assert (part.ids, part.labels["label"].tolist()) == (["3", "2"], ["a", "b"])
    assert np.array_equal(list(part.images), PIXELS[[2, 1]])


@pytest.mark.parametrize("key", [2, -1, np.int64(2), np.array(2), "3"])
def test_image_is_selected_by_index_or_id(tmp_path, key):
    image = irmaboard.load_dataset(write_zipped_dataset(tmp_path)).test.images[key]
    assert np.array_equal(image, PIXELS[2])
    assert image.flags.writeable


@pytest.mark.parametrize(
    ("rows", "expected"), [([], []), ((2, 0), ["3", "1"]), ([False, True, False], ["2"])]
)
def test_images_are_selected_by_indexes_or_a_mask(tmp_path, rows, expected):
    assert irmaboard.load_dataset(write_zipped_dataset(tmp_path)).test.images[rows].ids == expected


def test_images_survive_a_change_of_working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(write_zipped_dataset(tmp_path))
    images = irmaboard.load_dataset(".").test.images
    monkeypatch.chdir(tmp_path.parent)
    assert np.array_equal(list(images), PIXELS)


def test_replaced_zip_is_reported(tmp_path):
    images = irmaboard.load_dataset(write_zipped_dataset(tmp_path)).test.images
    with zipfile.ZipFile(tmp_path / "images.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("1.png", encode_with_pillow(PIXELS[1]))
    with raises_problem("unreadable_file"):
        images[0]


def test_spawned_process_reads_an_inner_zip_and_leaves_it(tmp_path):
    split = irmaboard.load_dataset(write_zipped_dataset(tmp_path, is_nested=True)).test
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert np.array_equal(pool.submit(list, split.images).result(), PIXELS)
    assert np.array_equal(list(split.images), PIXELS)


def test_copy_of_an_inner_zip_is_deleted(tmp_path, monkeypatch):
    (temp_directory := tmp_path / "temp").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(temp_directory))
    dataset = irmaboard.load_dataset(write_zipped_dataset(tmp_path / "data", is_nested=True))
    assert len(list(temp_directory.iterdir())) == 1
    del dataset
    gc.collect()
    assert not list(temp_directory.iterdir())

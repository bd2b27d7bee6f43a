"""Datasets with one directory per class."""

import zipfile

import numpy as np
import pytest

from tests.evaluation.dataset_files import DIRECTORY_MANIFEST, encode_image
from tests.evaluation.run_files import (
    assert_problem,
    build_zip,
    capture_input_error,
)
from tests.helpers.dicom_files import build_dicom_file

IMAGE = encode_image(1)
TEST_IMAGES = {"test/oak/9.png": IMAGE}


def build_training_files(*paths):
    return TEST_IMAGES | {f"train/{path}": IMAGE for path in paths}


@pytest.mark.parametrize(
    "paths",
    [
        ["ash/images/1.png", "oak/images/2.png"],
        ["ash/images/1.png", "oak/2.png"],
        ["ash/raw/v2/1.png", "oak/raw/v2/2.png"],
    ],
)
def test_image_subdirectory_is_not_part_of_class_name(read_dataset, paths):
    dataset = read_dataset(DIRECTORY_MANIFEST, build_training_files(*paths))
    assert dataset.train.labels["label"].tolist() == ["ash", "oak"]


def test_ids_preserve_file_name_spelling(read_dataset):
    files = build_training_files("ash/ISIC_001.png", "ash/#a&b.png", "oak/readme_1.png")
    ids = read_dataset(DIRECTORY_MANIFEST, files).train.ids
    assert sorted(ids) == ["#a&b", "ISIC_001", "readme_1"]


@pytest.mark.parametrize(
    ("paths", "pattern"),
    [
        (["{}/images/{}.png", "{}/masks/{}.png"], "masks"),
        (["{}/images/{}.png", "{}/overlays/{}.png"], "overlays"),
        (["{}/{}.png", "{}/lung masks/{}.png"], "lung masks"),
        (["images/{}/{}.png", "masks/{}/{}.png"], "masks"),
        (["{}/{}.png", "{}/{}_mask.png"], "*_mask*"),
    ],
)
def test_possible_masks_are_rejected_until_excluded(read_dataset, paths, pattern):
    names = [path.format(label, label) for path in paths for label in ("ash", "oak")]
    files, exclusion = build_training_files(*names), f'exclude = ["{pattern}"]'
    error = capture_input_error(DIRECTORY_MANIFEST, files, reader=read_dataset)
    assert_problem(error, "possible_mask_images", exclusion)
    dataset = read_dataset(DIRECTORY_MANIFEST.replace("[[", f"{exclusion}\n[["), files)
    assert dataset.train.labels["label"].tolist() == ["ash", "oak"]
    assert dataset.train.unused_files.count == 2


def test_possible_masks_in_test_split_are_rejected(read_dataset):
    files = build_training_files("ash/1.png", "oak/2.png")
    files |= {"test/ash/images/3.png": IMAGE, "test/ash/masks/3.png": IMAGE}
    error = capture_input_error(DIRECTORY_MANIFEST, files, reader=read_dataset)
    assert_problem(error, "possible_mask_images", "test/ash/masks")


def test_class_named_mask_is_accepted(read_dataset):
    files = build_training_files("mask/1.png", "no_mask/2.png", "oak/3.png")
    assert read_dataset(DIRECTORY_MANIFEST, files).schemes[0].classes == ("mask", "no_mask", "oak")


def test_legacy_encoding_of_zip_is_reported(read_dataset):
    archive = build_zip({"mu_eca/1.png": IMAGE, "oak/2.png": IMAGE})
    files = TEST_IMAGES | {"train/all.zip": archive.replace(b"mu_eca", "muñeca".encode("cp437"))}
    (note,) = read_dataset(DIRECTORY_MANIFEST, files).notes
    assert all(part in note for part in ("code page 437", "'muñeca'"))


def test_class_directories_can_repeat_names_and_mix_formats(read_dataset):
    files = {
        "train/polar bear/1.jpg": encode_image(1, "JPEG"),
        "train/cat/1.tif": encode_image(2, "TIFF"),
    }
    files |= {
        "test/cat/IM0001": build_dicom_file(
            np.ones((2, 2), np.uint8), "MONOCHROME2", 8, PatientName="Secret^Name"
        ),
        "test/cat/.DS_Store": "x",
    }
    dataset = read_dataset(DIRECTORY_MANIFEST, files)
    assert (dataset.schemes[0].name, dataset.schemes[0].classes) == ("label", ("cat", "polar bear"))
    assert dataset.train.ids == ["cat/1", "polar bear/1"]
    assert dataset.test.labels["label"].tolist() == ["cat"]
    assert dataset.test.is_from_class_directories is True


def build_image_zip(*names):
    return build_zip(dict.fromkeys(names, IMAGE), zipfile.ZIP_STORED)


@pytest.mark.parametrize(
    "zips",
    [
        {"café": build_image_zip("1.png"), "dog": build_image_zip("2.png")},
        {"café": build_image_zip("images/1.png"), "dog": build_image_zip("images/2.png")},
        {"café": build_image_zip("café/1.png"), "dog": build_image_zip("dog/2.png")},
        {"a": build_image_zip("a/café/1.png"), "b": build_image_zip("b/dog/2.png")},
        # As macOS writes it: a decomposed accent in UTF-8, without the UTF-8 flag.
        {
            "all": build_image_zip("x/cafe__/1.png", "x/dog/2.png").replace(
                b"e__", "e\u0301".encode()
            )
        },
    ],
)
def test_classes_are_derived_from_every_zip_layout(read_dataset, zips):
    files = {f"train/{name}.zip": data for name, data in zips.items()}
    dataset = read_dataset(
        DIRECTORY_MANIFEST, files | {"test/dog.zip": build_image_zip("images/3.png")}
    )
    assert dataset.schemes[0].classes == ("café", "dog")
    assert dataset.test.labels["label"].tolist() == ["dog"]


@pytest.mark.parametrize(
    ("paths", "code"),
    [
        (["train/1.png", "test/2.png"], "image_outside_class_directory"),
        (["train/1.png", "train/a/2.png", "test/a/3.png"], "image_outside_class_directory"),
        (
            [f"train/{split}/{label}/1.png" for split in ("train", "test") for label in "ab"],
            "mixed_split_directories",
        ),
    ],
)
def test_invalid_directory_structure_is_rejected(read_dataset, paths, code):
    files = dict.fromkeys(paths, IMAGE)
    error = capture_input_error(DIRECTORY_MANIFEST, files, reader=read_dataset)
    assert_problem(error, code, "1.png")

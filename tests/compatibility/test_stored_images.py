"""Images that the release imported are rendered and compared like newly imported ones."""

import hashlib
import io
import zipfile
from importlib import import_module

import numpy as np
import pytest
from django.test import Client
from django.urls import reverse
from numpy.testing import assert_array_equal
from PIL import Image

from irmaboard.baselines.cues.preprocessing import load_gray_image
from irmaboard.challenge.accounts.models import User
from irmaboard.challenge.core.storage.files import file_storage
from irmaboard.challenge.datasets.selectors import load_images, load_training_set
from irmaboard.challenge.tasks.models import Challenge, Phase
from tests.compatibility.release_files import extract_archive
from tests.helpers.image_files import import_file, render_file


@pytest.fixture(scope="module")
def source_files(tmp_path_factory):
    """The organizer's files of the challenge `encodings`, by image id."""
    directory = extract_archive("sources", tmp_path_factory.mktemp("sources")) / "encodings"
    files = {}
    for path in directory.glob("*.zip"):
        with zipfile.ZipFile(path) as archive:
            files |= {name.rpartition(".")[0]: archive.read(name) for name in archive.namelist()}
    return files


@pytest.mark.parametrize("encoding", ["signed", "monochrome1", "alpha"])
def test_gallery_and_baselines_show_the_picture(released_site, source_files, encoding):
    name, client = f"training-circle-{encoding}", Client()
    client.force_login(User.objects.get(username="participant1"))
    full_size, thumbnail = (
        Image.open(io.BytesIO(client.get(reverse(route, args=["encodings", name])).content))
        for route in ("image", "thumbnail")
    )
    background, shape = (255, 0) if encoding == "alpha" else (0, 255)
    assert_array_equal(full_size, render_file(source_files[name]))
    images = load_training_set(Challenge.objects.get(slug="encodings").dataset_id).images
    baseline_input = load_gray_image(images.read(images.names.index(name)), name)
    for pixels in (np.asarray(full_size), np.asarray(thumbnail.convert("L")), baseline_input):
        center = len(pixels) // 2
        assert (pixels[0, 0], pixels[center, center]) == (background, shape)


def test_fingerprints_and_groups_equal_those_of_a_new_import(released_site, source_files):
    test_set = Phase.objects.get(challenge__slug="encodings").test_set
    for image_set in (test_set, Challenge.objects.get(slug="encodings").dataset.training_set):
        expected = [import_file(source_files[name]).fingerprint for name in image_set.source_names]
        assert image_set.fingerprints == expected
    assert len(set(test_set.fingerprints)) == len(set(test_set.groups)) == 16
    archive = load_images(test_set.pk).files["images.zip"]
    with file_storage.open(archive["name"]) as stream:
        assert hashlib.file_digest(stream, "sha256").hexdigest() == archive["sha256"]


@pytest.mark.parametrize(
    ("groups", "expected"),
    [([0, 0, 0, 1], [0, 1, 1, 2]), ([0, 0, 1, 1], [0, 0, 1, 1]), ([], [])],
    ids=["copies", "patients", "training set"],
)
def test_only_groups_of_copies_are_split(groups, expected):
    migration = import_module("irmaboard.challenge.datasets.migrations.0003_recompute_fingerprints")
    assert migration.split_groups(groups, list("aaab"), list("xyyb")) == expected

"""Creation of a challenge from a dataset directory."""

import shutil
from itertools import count

import pytest

from irmaboard.challenge.datasets.models import ImageSet
from irmaboard.challenge.tasks.models import Challenge, Phase
from irmaboard.evaluation.problems import InputError
from tests.helpers.errors import raises_problem
from tests.helpers.site import publish_directory


def list_files_and_rows(site):
    files = [path for path in site.HOME.rglob("*") if path.is_file()]
    return [*files, *Challenge.objects.all(), *ImageSet.objects.all()]


def test_default_challenge_is_blind_with_a_quota_and_approval(blind):
    assert (blind.public_share, blind.daily_quota) == (0.3, 5)
    assert blind.challenge.registration == "approval"


def test_benchmark_is_not_blind_and_has_no_quota(benchmark):
    assert (benchmark.is_blind, benchmark.daily_quota) == (False, None)


def test_corrupt_images_are_all_reported_and_nothing_is_stored(site, dataset_directory, tmp_path):
    directory = shutil.copytree(dataset_directory, tmp_path / "copy")
    corrupt_paths = [min((directory / name).iterdir()) for name in ("train", "test")]
    for path in corrupt_paths:
        path.write_bytes(path.read_bytes()[:200])
    with pytest.raises(InputError) as exception_info:
        publish_directory(directory, "phantoms")
    expected_files = [f"{path.parent.name}/{path.name}" for path in corrupt_paths]
    assert [problem.file for problem in exception_info.value.problems] == expected_files
    assert list_files_and_rows(site) == []


def test_keyboard_interrupt_rolls_back_files_and_rows(site, dataset_directory):
    image_counter = count(1)

    def interrupt_in_test_set():
        if next(image_counter) > 170:  # The training set has 140 images.
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        publish_directory(dataset_directory, "phantoms", on_image=interrupt_in_test_set)
    assert list_files_and_rows(site) == []


def test_error_in_the_transaction_rolls_back_files_and_rows(site, dataset_directory, monkeypatch):
    monkeypatch.setattr(Phase, "save", lambda *_, **__: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        publish_directory(dataset_directory, "phantoms")
    assert list_files_and_rows(site) == []


def test_slug_that_differs_only_in_case_is_rejected(benchmark, dataset_directory):
    with raises_problem("duplicate_challenge_slug", match="'OPEN'"):
        publish_directory(dataset_directory, "OPEN")


@pytest.mark.parametrize("slug", ["a b", ""])
def test_malformed_slug_is_rejected(site, dataset_directory, slug):
    with raises_problem("invalid_value", match="slug: .*letters, digits and hyphens"):
        publish_directory(dataset_directory, slug)


def test_owner_must_be_an_organizer(alice, dataset_directory):
    with raises_problem("organizer_account_required", match="irmaboard user organizer alice"):
        publish_directory(dataset_directory, "phantoms", owner=alice.user)


def test_dataset_without_images_is_served_under_its_source_ids(
    alice, dataset_directory, truth, tmp_path
):
    ignore_images = shutil.ignore_patterns("*.png")
    directory = shutil.copytree(dataset_directory, tmp_path / "copy", ignore=ignore_images)
    publish_directory(directory, "phantoms")
    alice.join_challenge("phantoms")
    assert alice.download_file("phantoms", "test-ids.csv").decode().split()[1:] == list(truth)
    page = alice.browser.get("/challenges/phantoms/data/").text
    assert "does not host the images" in page
    assert "images.zip" not in page

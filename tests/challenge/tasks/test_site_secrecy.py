"""Secrecy between challenges that have the same images."""

import random
import shutil
import threading
from importlib import import_module
from types import SimpleNamespace

import pytest
from django.apps import apps
from django.db import connection
from django.test.utils import CaptureQueriesContext

from irmaboard.challenge.accounts.services import add_user
from irmaboard.challenge.datasets.ground_truth import load_origins, load_public_mask
from irmaboard.challenge.datasets.models import ImageKeys
from irmaboard.challenge.jobs.models import Job
from irmaboard.challenge.tasks import site_secrecy
from irmaboard.challenge.tasks.models import Challenge
from irmaboard.challenge.tasks.overlaps import find_overlaps
from tests.helpers.errors import assert_error_response, raises_problem
from tests.helpers.site import UserClient, drain_queues, get_leaderboard, publish_directory


@pytest.fixture
def other_organizer(site):
    return UserClient(add_user("other", organizer=True))


def generate_labels(seed):
    generator = random.Random(seed)
    return {image_id: generator.choice(["cat", "dog"]) for image_id in range(1, 121)}


@pytest.fixture
def publish_labels(tmp_path):
    """Return a function that publishes a challenge without images, with the ids 1 to 120."""

    def publish_challenge(
        slug, organizer, *, seed=0, test_ids=range(1, 41), train_ids=None, **options
    ):
        directory, labels = tmp_path / slug, generate_labels(seed)
        directory.mkdir(exist_ok=True)
        train_ids = train_ids or [image_id for image_id in labels if image_id not in test_ids]
        for name, image_ids in (("train", train_ids), ("test", test_ids)):
            rows = "".join(f"{image_id},{labels[image_id]}\n" for image_id in image_ids)
            (directory / f"{name}.csv").write_text(f"image_id,animal\n{rows}")
        (directory / "challenge.toml").write_text(
            'images_url = "https://example.org"\n[training]\nlabels = "train.csv"\n'
            f'[[phases]]\nlabels = "test.csv"\npublic_share = {options.pop("share", 0.3)}\n'
        )
        return publish_directory(directory, slug, owner=organizer.user, **options)

    return publish_challenge


def close_and_reveal(organizer, slug):
    organizer.post_action(slug, "close-phase")
    organizer.post_action(slug, "reveal")


def assert_blocked(organizer, slug, action, code="private_in_other_challenge", **values):
    """Assert that `action` fails with `code`, and return the error message."""
    response = organizer.post_action_expecting_error(slug, action, **values)
    assert_error_response(response, 422, code)
    return response.json()["detail"]


def get_public_ids(phase):
    source_ids = load_origins(phase.test_set_id).source_names
    return {source_ids[index] for index in load_public_mask(phase.split_id).nonzero()[0]}


def get_reuse_warnings(organizer, slug):
    return organizer.get(f"/challenges/{slug}/files").json()["report"]["reuse_warnings"]


@pytest.mark.parametrize("is_hosted", [True, False])
def test_reveal_and_release_wait_for_the_other_challenge(
    organizer_client, other_organizer, dataset_directory, tmp_path, is_hosted
):
    ignore = None if is_hosted else shutil.ignore_patterns("*.png")
    directory = shutil.copytree(dataset_directory, tmp_path / "copy", ignore=ignore)
    first = publish_directory(directory, "first", owner=organizer_client.user)
    second = publish_directory(directory, "second", owner=other_organizer.user)
    assert get_public_ids(first) == get_public_ids(second)

    organizer_client.post_action("first", "close-phase")
    message = assert_blocked(organizer_client, "first", "reveal")
    # Nothing identifies a challenge that the user does not organize.
    assert "second" not in message + str(get_reuse_warnings(organizer_client, "first"))
    other_organizer.post_action("second", "close-phase")
    organizer_client.post_action("first", "reveal")
    assert_blocked(organizer_client, "first", "release-labels")
    assert_blocked(
        other_organizer, "second", "edit-phase", "revealed_in_other_challenge", closes="2099-01-01"
    )
    other_organizer.post_action("second", "reveal")
    organizer_client.post_action("first", "release-labels")


def test_scheduled_reveal_waits_until_the_other_challenge_closes(organizer_client, publish_labels):
    publish_labels("first", organizer_client)
    publish_labels("second", organizer_client)
    organizer_client.post_action("first", "edit-phase", closes="2098-01-01", reveal="2099-01-01")
    organizer_client.post_action("first", "close-phase")
    queued_jobs = Job.objects.filter(kind="reveal", state="queued")
    assert queued_jobs.update(due_at="2020-01-01T00:00Z") == 1
    drain_queues()
    assert not get_leaderboard("first")["final"]
    organizer_client.post_action("second", "close-phase")
    assert queued_jobs.update(due_at="2020-01-01T00:00Z") == 1
    drain_queues()
    assert get_leaderboard("first")["final"]


def test_unrelated_challenges_with_the_same_ids_are_independent(organizer_client, publish_labels):
    publish_labels("first", organizer_client, seed=1)
    publish_labels("second", organizer_client, seed=2)
    assert get_reuse_warnings(organizer_client, "second") == []
    close_and_reveal(organizer_client, "first")
    organizer_client.post_action("first", "release-labels")


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ({"benchmark": True}, "private_in_other_challenge"),
        ({"share": 0.5}, "private_in_other_challenge"),
        ({"test_ids": range(1, 31), "train_ids": range(41, 121)}, "private_in_other_challenge"),
        ({"test_ids": range(81, 121)}, "private_image_in_training_set"),
        ({"test_ids": range(41, 121)}, "private_image_in_training_set"),
    ],
)
def test_publishing_over_private_images_is_rejected(
    organizer_client, other_organizer, publish_labels, options, code
):
    publish_labels("first", organizer_client)
    with raises_problem(code):
        publish_labels("second", other_organizer, **options)
    publish_labels("second", other_organizer, draft=True, **options)
    message = assert_blocked(other_organizer, "second", "publish", code)
    assert message in other_organizer.browser.get("/challenges/second/do/publish/").text
    close_and_reveal(organizer_client, "first")
    other_organizer.post_action("second", "publish")


def test_challenge_of_the_same_organizer_blocks_a_benchmark_once_it_has_a_participant(
    organizer_client, alice, publish_labels
):
    publish_labels("first", organizer_client)
    publish_labels("second", organizer_client, benchmark=True)
    assert "the phase test of first" in get_reuse_warnings(organizer_client, "second")[0]
    assert "not blind" in get_reuse_warnings(organizer_client, "first")[0]
    alice.join_challenge("first")
    with raises_problem("private_in_other_challenge", match="the phase test of first"):
        publish_labels("third", organizer_client, benchmark=True)
    organizer_client.post_action("second", "close-phase")
    assert_blocked(organizer_client, "second", "release-labels")


def test_same_test_set_is_recognized_with_another_training_set(
    organizer_client, other_organizer, publish_labels
):
    publish_labels("first", organizer_client, train_ids=range(41, 81))
    publish_labels("second", other_organizer, train_ids=range(81, 121))
    organizer_client.post_action("first", "close-phase")
    assert_blocked(organizer_client, "first", "reveal")


def test_released_labels_can_be_reused_with_a_warning(
    organizer_client, other_organizer, publish_labels
):
    publish_labels("first", organizer_client)
    close_and_reveal(organizer_client, "first")
    organizer_client.post_action("first", "release-labels")
    publish_labels("second", other_organizer)
    publish_labels("third", organizer_client, share=0.5, draft=True)
    expected_warning = "the labels of 40 of its images are already available from"
    assert expected_warning in get_reuse_warnings(other_organizer, "second")[0]
    for path in ("manage/files/", "do/publish/"):
        assert expected_warning in organizer_client.browser.get(f"/challenges/third/{path}").text
    organizer_client.post_action("third", "publish")
    close_and_reveal(organizer_client, "third")
    organizer_client.post_action("third", "release-labels")


def test_only_a_draft_of_the_same_organizer_blocks_a_release(
    organizer_client, other_organizer, publish_labels
):
    publish_labels("first", organizer_client)
    publish_labels("foreign", other_organizer, draft=True)
    publish_labels("next", organizer_client, draft=True)
    assert get_reuse_warnings(organizer_client, "first") == []
    close_and_reveal(organizer_client, "first")
    assert "delete that draft" in assert_blocked(organizer_client, "first", "release-labels")
    organizer_client.post_action("next", "delete-draft")
    organizer_client.post_action("first", "release-labels")


def test_migration_computes_the_keys_of_stored_sets(organizer_client, publish_labels):
    challenge = publish_labels("first", organizer_client).challenge
    publish_labels("second", organizer_client)
    ImageKeys.objects.all().delete()
    migration = import_module("irmaboard.challenge.datasets.migrations.0005_compute_image_keys")
    migration.create_image_keys(apps, SimpleNamespace(connection=connection))
    assert [overlap.mask.sum() for overlap in find_overlaps(challenge)] == [40]


def test_query_count_is_independent_of_disjoint_challenges(organizer_client, publish_labels):
    challenge = publish_labels("first", organizer_client, train_ids=range(41, 61)).challenge
    query_counts = set()
    for index in range(3):
        publish_labels(
            f"c{index}", organizer_client, test_ids=range(61, 91), train_ids=range(91, 121)
        )
        with CaptureQueriesContext(connection) as queries:
            assert find_overlaps(challenge) == []
        query_counts.add(len(queries))
    assert len(query_counts) == 1


@pytest.mark.django_db(transaction=True)
def test_only_one_of_two_conflicting_concurrent_publications_succeeds(
    organizer_client, other_organizer, publish_labels, monkeypatch
):
    publish_labels("first", organizer_client, draft=True)
    publish_labels("second", other_organizer, share=0.5, draft=True)
    if connection.vendor == "postgresql":  # SQLite serializes whole transactions.
        barrier, lock_site = threading.Barrier(2, timeout=60), site_secrecy._lock_site
        monkeypatch.setattr(site_secrecy, "_lock_site", lambda: (barrier.wait(), lock_site()))
    status_codes = []

    def post_publish(organizer, slug):
        status_codes.append(organizer.post(f"/challenges/{slug}/publish").status_code)
        connection.close()

    threads = [
        threading.Thread(target=post_publish, args=arguments)
        for arguments in ((organizer_client, "first"), (other_organizer, "second"))
    ]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert sorted(status_codes) == [200, 422]
    assert Challenge.objects.filter(is_published=True).count() == 1

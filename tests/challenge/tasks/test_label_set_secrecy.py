"""Secrecy between challenges that have the same images and label sets, and host no images."""

import pytest

from irmaboard.challenge.accounts.services import add_user
from irmaboard.challenge.datasets.ground_truth import load_public_mask
from tests.helpers.errors import raises_problem
from tests.helpers.findings import FINDINGS, write_findings_dataset
from tests.helpers.site import publish_directory


@pytest.fixture
def rival(site):
    return add_user("rival", organizer=True)


def write_copy(directory, classes):
    return write_findings_dataset(directory / "copy", scheme={"classes": classes})


def test_benchmark_with_reordered_classes_is_refused(findings, rival, tmp_path):
    with raises_problem("private_in_other_challenge"):
        publish_directory(write_copy(tmp_path, FINDINGS[::-1]), "copy", owner=rival, benchmark=True)


def test_own_benchmark_with_some_classes_is_refused(findings, organizer, tmp_path):
    with raises_problem("private_in_other_challenge"):
        publish_directory(
            write_copy(tmp_path, FINDINGS[:2]), "copy", owner=organizer, benchmark=True
        )


def test_blind_copy_gets_the_same_split(findings, rival, tmp_path):
    copy = publish_directory(write_copy(tmp_path, FINDINGS[::-1]), "copy", owner=rival)
    assert load_public_mask(copy.split_id).tolist() == load_public_mask(findings.split_id).tolist()


def test_some_classes_do_not_give_access_to_the_split(findings, rival, tmp_path):
    copy = publish_directory(write_copy(tmp_path, FINDINGS[:2]), "copy", owner=rival)
    assert load_public_mask(copy.split_id).tolist() != load_public_mask(findings.split_id).tolist()

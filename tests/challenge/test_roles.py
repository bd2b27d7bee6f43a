import pytest
from django.contrib.auth.models import AnonymousUser

from irmaboard.challenge.roles import OPERATOR, Role, get_role
from irmaboard.challenge.tasks.selectors import resolve_context
from tests.helpers.errors import raises_problem
from tests.helpers.site import publish_directory


@pytest.mark.parametrize("viewer", [None, AnonymousUser()], ids=["none", "anonymous"])
def test_missing_user_has_no_permissions(blind, viewer):
    assert get_role(viewer, blind.challenge) == Role()


def test_operator_is_an_organizer_without_an_account(blind):
    assert get_role(OPERATOR, blind.challenge) == Role(is_organizer=True)


def test_draft_is_visible_to_operator_but_not_to_none(organizer, dataset_directory):
    publish_directory(dataset_directory, "draft", owner=organizer, draft=True)
    assert resolve_context(OPERATOR, "draft").challenge.slug == "draft"
    with raises_problem("challenge_not_found"):
        resolve_context(None, "draft")

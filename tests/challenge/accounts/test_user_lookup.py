import pytest
from allauth.account.models import EmailAddress

from irmaboard.challenge.accounts.models import User
from irmaboard.challenge.accounts.selectors import (
    find_user,
    find_user_for_operator,
    find_user_or_none,
)
from irmaboard.challenge.accounts.services import add_user
from tests.helpers.errors import raises_problem

ADDRESS = "carol@example.org"


def create_unverified_user(username):
    user = User.objects.create_user(username, ADDRESS)
    EmailAddress.objects.create(user=user, email=ADDRESS, primary=True)
    return user


@pytest.mark.parametrize("is_mail_configured", [False, True])
def test_verified_address_identifies_its_owner(site, is_mail_configured):
    site.IS_MAIL_CONFIGURED = is_mail_configured
    carol = add_user("carol", email=ADDRESS)
    create_unverified_user("other")
    assert find_user("Carol@Example.org") == find_user("CAROL") == carol


def test_unverified_address_identifies_only_without_mail(site):
    carol = create_unverified_user("carol")
    assert find_user(ADDRESS) == carol
    site.IS_MAIL_CONFIGURED = True
    with raises_problem("user_not_found", match="verified"):
        find_user(ADDRESS)


def test_address_of_two_accounts_identifies_neither(site):
    create_unverified_user("carol")
    create_unverified_user("other")
    assert find_user_or_none(ADDRESS) is None


def test_address_never_matches_a_username(site):
    user = add_user(ADDRESS)
    with raises_problem("ambiguous_user", match=f"user:{ADDRESS}"):
        find_user(ADDRESS)
    assert find_user(f"user:{ADDRESS}") == user


def test_operator_lookup_matches_an_address_as_username_only_for_added_users(site):
    user = add_user(ADDRESS)
    assert find_user_for_operator(ADDRESS) == user
    User.objects.update(is_vouched_for=False)
    with raises_problem("ambiguous_user"):
        find_user_for_operator(ADDRESS)

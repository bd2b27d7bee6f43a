import pytest
from allauth.account.models import EmailAddress
from allauth.socialaccount.models import SocialAccount
from django.test import Client

from irmaboard.challenge.accounts.models import User
from irmaboard.challenge.accounts.selectors import find_user, find_user_or_none
from irmaboard.challenge.accounts.services import add_user
from irmaboard.challenge.accounts.tokens import create_token
from irmaboard.challenge.jobs.models import Job
from tests.challenge.accounts.account_helpers import (
    ADDRESS,
    NEW_PASSWORD,
    get_api_status,
    receive_urls,
    request_reset,
    sign_up,
    submit_new_password,
)


@pytest.fixture(autouse=True)
def configure_mail(site):
    site.IS_MAIL_CONFIGURED = True


def test_link_verifies_the_address(mailoutbox):
    client, carol = sign_up("carol")
    assert "is not verified" in client.get("/account/").text
    assert find_user_or_none(ADDRESS) is None
    (url,) = receive_urls(mailoutbox)
    assert "is not verified" not in client.post(url, follow=True).text
    assert find_user(ADDRESS) == carol


def test_unverified_address_does_not_block_its_owner(mailoutbox):
    _, other = sign_up("other")
    (other_url,) = receive_urls(mailoutbox)
    client, carol = sign_up("carol")
    client.post(*receive_urls(mailoutbox))
    Client().post(other_url)
    other.refresh_from_db()
    assert (find_user(ADDRESS), other.email) == (carol, "")
    assert not EmailAddress.objects.filter(user=other).exists()


def test_unverified_address_does_not_block_the_operator():
    _, other = sign_up("other")
    assert add_user("carol", email=ADDRESS) == find_user(ADDRESS)
    assert User.objects.get(pk=other.pk).email == ""


def test_verified_address_blocks_sign_up():
    add_user("carol", email=ADDRESS)
    assert sign_up("other")[1] is None


def test_without_mail_any_address_blocks_sign_up_and_nothing_is_sent(site):
    site.IS_MAIL_CONFIGURED = False
    assert sign_up("carol")[1].email == ADDRESS
    assert sign_up("other")[1] is None
    assert not Job.objects.exists()


def test_reset_form_sends_nothing_to_an_unknown_address():
    add_user("carol", email=ADDRESS)
    unknown_response = request_reset("nobody@example.org")
    assert not Job.objects.exists()
    assert unknown_response.url == request_reset().url
    assert "If that address" in Client().get(unknown_response.url).text


def test_reset_revokes_all_access_of_the_user_who_registered_the_address(mailoutbox):
    client, other = sign_up("other")
    token = create_token(other)
    client.post("/accounts/email/", {"email": "other@example.org", "action_add": ""})
    _, secondary_url = receive_urls(mailoutbox)
    request_reset()
    submit_new_password(*receive_urls(mailoutbox))
    Client().post(secondary_url)
    request_reset("other@example.org")
    assert receive_urls(mailoutbox) == []
    assert (get_api_status(token), client.get("/account/").status_code) == (401, 302)


@pytest.mark.parametrize("recovery_method", ["verified address", "single sign-on"])
def test_unverified_address_cannot_reset_a_recoverable_account(mailoutbox, recovery_method):
    _, other = sign_up("other")
    receive_urls(mailoutbox)
    if recovery_method == "verified address":
        EmailAddress.objects.create(user=other, email="other@example.org", verified=True)
    else:
        SocialAccount.objects.create(user=other, provider="sso", uid="1")
    request_reset()
    assert receive_urls(mailoutbox) == []


def test_account_that_predates_verification_signs_in_resets_and_verifies(site, mailoutbox):
    site.IS_MAIL_CONFIGURED = False
    _, carol = sign_up("carol")
    site.IS_MAIL_CONFIGURED = True
    request_reset()
    submit_new_password(*receive_urls(mailoutbox))
    client = Client()
    client.post("/accounts/login/", {"login": ADDRESS, "password": NEW_PASSWORD})
    client.post("/accounts/email/", {"email": ADDRESS, "action_send": ""})
    client.post(*receive_urls(mailoutbox))
    assert find_user(ADDRESS) == carol

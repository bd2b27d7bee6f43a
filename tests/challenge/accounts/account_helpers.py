"""Requests to the account pages, and setup of email addresses."""

import re

from allauth.account.models import EmailAddress
from django.test import Client

from irmaboard.challenge.accounts.models import User
from tests.helpers.site import drain_queues

ADDRESS = "carol@example.org"
PASSWORD, NEW_PASSWORD = "a long enough phrase", "another long phrase"


def sign_up(username, address=ADDRESS):
    """Return the signed-in client and the new user, or None for the user if sign-up failed."""
    client = Client()
    form = {"username": username, "email": address, "password1": PASSWORD, "password2": PASSWORD}
    client.post("/accounts/signup/", form)
    return client, User.objects.filter(username=username).first()


def request_reset(address=ADDRESS):
    return Client().post("/accounts/password/reset/", {"email": address})


def extract_url(body):
    return re.search(r"http://\S+/accounts/\S+", body)[0]


def receive_urls(outbox):
    """Run the mail jobs, empty `outbox`, and return the URL in each of its messages."""
    drain_queues()
    urls = [extract_url(message.body) for message in outbox]
    outbox.clear()
    return urls


def submit_new_password(url):
    client = Client()
    form = {"password1": NEW_PASSWORD, "password2": NEW_PASSWORD}
    return client.post(client.get(url).url, form, follow=True)


def get_api_status(token):
    return Client().get("/api/v1/account", headers={"Authorization": f"Bearer {token}"}).status_code


def add_address(user, address, *, is_verified):
    """Make `address` the primary email address of `user`."""
    User.objects.filter(pk=user.pk).update(email=address)
    EmailAddress.objects.create(user=user, email=address, verified=is_verified, primary=True)

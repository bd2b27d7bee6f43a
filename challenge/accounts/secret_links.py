"""Builds the URLs that reset a password or verify an address. They are never stored."""

from typing import Literal, TypedDict

from allauth.account.forms import default_token_generator
from allauth.account.models import EmailAddress, EmailConfirmationHMAC
from allauth.account.utils import user_pk_to_url_str
from django.conf import settings
from django.urls import reverse

from irmaboard.challenge.accounts.addresses import can_reset_password
from irmaboard.challenge.accounts.models import User


class SecretLink(TypedDict):
    """What a mail job stores instead of the URL."""

    purpose: Literal["reset-password", "verify-address"]
    user_id: int


def build_secret_url(link: SecretLink, address: str) -> str | None:
    """Return the URL of `link`, or None if `address` is no longer entitled to it."""
    user = User.objects.filter(pk=link["user_id"]).first()
    if user is None:
        return None
    if link["purpose"] == "reset-password":
        return build_password_reset_url(user) if can_reset_password(user, address) else None
    unverified = EmailAddress.objects.filter(user=user, email=address, verified=False).first()
    if unverified is None:
        return None
    path = reverse("account_confirm_email", args=[EmailConfirmationHMAC(unverified).key])
    return f"{settings.SITE_URL}{path}"


def build_password_reset_url(user: User) -> str:
    """Return a URL that sets the password of `user`. It works once, for three days."""
    kwargs = {"uidb36": user_pk_to_url_str(user), "key": default_token_generator.make_token(user)}
    return f"{settings.SITE_URL}{reverse('account_reset_password_from_key', kwargs=kwargs)}"

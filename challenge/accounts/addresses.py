"""Rules for resolving an email address to an account.

With a mail server, only a verified address identifies an account. Without one, nothing can be
verified, so an address identifies the single account that has it.
"""

from allauth.account.models import EmailAddress
from allauth.account.utils import filter_users_by_email
from allauth.socialaccount.models import SocialAccount
from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.validators import validate_email

from irmaboard.challenge.accounts.models import User


def is_email_address(text: str) -> bool:
    """Return whether `text` has the syntax of an email address."""
    try:
        validate_email(text)
    except ValidationError:
        return False
    return True


def find_user_by_address(address: str) -> User | None:
    """Return the account that `address` identifies, or None. Case is ignored."""
    address = address.lower()
    owner = User.objects.filter(emailaddress__email=address, emailaddress__verified=True).first()
    if owner or settings.IS_MAIL_CONFIGURED:
        return owner
    users: list[User] = filter_users_by_email(address)
    return users[0] if len(users) == 1 else None


def is_address_taken(address: str) -> bool:
    """Return whether an existing account prevents a new one from using `address`."""
    if settings.IS_MAIL_CONFIGURED:
        return find_user_by_address(address) is not None
    return bool(filter_users_by_email(address))


def has_verified_address(user: User) -> bool:
    return bool(EmailAddress.objects.filter(user=user, verified=True).exists())


def can_reset_password(user: User, address: str) -> bool:
    """Return whether a link that resets the password of `user` may be sent to `address`.

    An unverified address may be a typo or another person's. It qualifies only as the primary
    address of an account that has no other means of recovery.
    """
    if not user.is_active:
        return False
    if not settings.IS_MAIL_CONFIGURED:
        return user in filter_users_by_email(address)
    if owner := find_user_by_address(address):
        return owner == user
    is_recoverable = has_verified_address(user) or SocialAccount.objects.filter(user=user).exists()
    return user.email.lower() == address.lower() and not is_recoverable


def delete_unverified_duplicates(address: str) -> None:
    """Remove `address`, which its owner has verified, from all other accounts."""
    for duplicate in EmailAddress.objects.filter(email=address.lower(), verified=False):
        duplicate.remove()


def delete_secondary_addresses(user: User) -> list[str]:
    """Delete and return all addresses of `user` except `user.email`."""
    secondary = EmailAddress.objects.filter(user=user).exclude(email=user.email.lower())
    addresses = list(secondary.values_list("email", flat=True))
    secondary.delete()
    return addresses

"""Creation and modification of accounts by the operator."""

from allauth.account.adapter import get_adapter
from allauth.account.models import EmailAddress
from django.core.exceptions import ValidationError

from irmaboard.challenge.accounts.addresses import (
    delete_unverified_duplicates,
    is_address_taken,
    is_email_address,
)
from irmaboard.challenge.accounts.models import User
from irmaboard.evaluation.problems import InputError, quote_value


def add_user(
    name: str,
    *,
    organizer: bool = False,
    operator: bool = False,
    password: str | None = None,
    email: str = "",
) -> User:
    """Create an account on behalf of the operator. `email` counts as verified.

    Without `password`, the user sets one through `build_password_reset_url`.
    """
    name = User.normalize_username(name)
    try:
        User._meta.get_field("username").clean(name, None)
        get_adapter().clean_username(name)
    except ValidationError as error:
        raise InputError.from_message(
            f"The username {quote_value(name)} cannot be used. {error.messages[0]}",
            code="invalid_username",
        ) from None
    if email:
        _validate_new_address(email := email.strip().lower())
    flags = {"is_organizer": organizer, "is_operator": operator, "is_vouched_for": True}
    user = User.objects.create_user(name, email, password, **flags)
    if email:
        EmailAddress.objects.create(user=user, email=email, primary=True, verified=True)
        delete_unverified_duplicates(email)
    return user


def _validate_new_address(email: str) -> None:
    if not is_email_address(email):
        raise InputError.from_message(
            f"{quote_value(email)} is not an email address.", code="invalid_email"
        )
    if is_address_taken(email):
        raise InputError.from_message(
            f"Another account has the address {quote_value(email)}.", code="duplicate_email"
        )


def update_user_flags(user: User, **flags: bool) -> None:
    """Set the boolean fields of `user` that `flags` names, leaving all other columns as stored."""
    User.objects.filter(pk=user.pk).update(**flags)

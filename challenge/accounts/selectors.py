"""Queries for user accounts."""

from django.conf import settings
from django.db.models import QuerySet

from irmaboard.challenge.accounts.addresses import find_user_by_address, is_email_address
from irmaboard.challenge.accounts.models import User
from irmaboard.challenge.tasks.models import Challenge
from irmaboard.challenge.teams.models import Team
from irmaboard.evaluation.problems import InputError, quote_value

#: Marks a username that has the syntax of an email address. No username contains a colon.
USERNAME_PREFIX = "user:"


def find_user_or_none(identifier: str) -> User | None:
    """Return the account for `identifier`, a username or an email address, or None.

    An address never matches a username, because anyone can register any username.
    USERNAME_PREFIX selects a username that has the syntax of an address.
    """
    if is_email_address(identifier):
        return find_user_by_address(identifier)
    username = User.normalize_username(identifier.removeprefix(USERNAME_PREFIX))
    return User.objects.filter(username__iexact=username).first()


def find_user(identifier: str) -> User:
    """Return `find_user_or_none(identifier)`, or raise InputError if there is no such account."""
    if user := find_user_or_none(identifier):
        return user
    if not is_email_address(identifier):
        raise InputError.from_message(
            f"There is no user {quote_value(identifier)}. They need an account first.",
            code="user_not_found",
        )
    qualifier = "verified " if settings.IS_MAIL_CONFIGURED else ""
    message = f"There is no user with the {qualifier}address {quote_value(identifier)}."
    if User.objects.filter(username__iexact=identifier).exists():
        raise InputError.from_message(
            f"{message} An account has it as its username, which anyone can choose. "
            f"To select that account, enter {USERNAME_PREFIX}{identifier}",
            code="ambiguous_user",
        )
    raise InputError.from_message(
        f"{message} Enter their username, if they have an account.", code="user_not_found"
    )


def find_user_for_operator(identifier: str) -> User:
    """Return `find_user(identifier)`, but first match the usernames that the operator chose."""
    user = User.objects.filter(username__iexact=identifier, is_vouched_for=True).first()
    return user or find_user(identifier)


def list_participants(challenge: Challenge) -> QuerySet[User]:
    """Return the members of the approved teams of `challenge`."""
    return User.objects.filter(membership__challenge=challenge, membership__team__is_approved=True)


def list_team_members(team: Team) -> QuerySet[User]:
    """Return the current members of `team`."""
    return User.objects.filter(membership__team=team)

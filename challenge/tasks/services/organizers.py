"""Changes to the organizers of a challenge."""

from collections.abc import Sequence

from django.db import transaction

from irmaboard.challenge.accounts.models import User
from irmaboard.challenge.accounts.selectors import find_user
from irmaboard.challenge.audit.services import create_audit_entry
from irmaboard.challenge.notices.mail import enqueue_email
from irmaboard.challenge.roles import OPERATOR
from irmaboard.challenge.tasks.models import Challenge
from irmaboard.evaluation.problems import InputError


def add_organizer(challenge: Challenge, user: User, *, added_by: User) -> bool:
    """Make `user` an organizer and email them. Return False if they already are one."""
    if challenge.organizers.contains(user):
        return False
    challenge.organizers.add(user)
    enqueue_email(challenge, [user], "You are an organizer", f"{added_by.username} added you.")
    return True


def remove_organizer(challenge: Challenge, identifier: str) -> User:
    """Remove and return the organizer with the username or email address `identifier`."""
    # The Remove link sends a username, which can have the syntax of an email address.
    user = challenge.organizers.filter(username=identifier).first() or find_user(identifier)
    if not challenge.organizers.contains(user):
        raise InputError.from_message(
            f"{user.username} is not an organizer of this challenge.", code="user_not_organizer"
        )
    if not challenge.organizers.exclude(pk=user.pk).exists():
        raise InputError.from_message(
            f"{user.username} is the only organizer. Add another first.", code="last_organizer"
        )
    challenge.organizers.remove(user)
    return user


def promote_to_organizer(user: User, challenges: Sequence[Challenge] = ()) -> None:
    """As the operator, allow `user` to create challenges and add them to each of `challenges`."""
    with transaction.atomic():
        User.objects.filter(pk=user.pk).update(is_organizer=True)
        user.organized.add(*challenges)
        for challenge in challenges:
            create_audit_entry(
                challenge, OPERATOR, "add-organizer", f"{user.username} is an organizer."
            )

"""Creation of a challenge, and changes to its settings."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from django.db import IntegrityError

from irmaboard.challenge.accounts.models import User
from irmaboard.challenge.audit.services import create_audit_entry
from irmaboard.challenge.core.exceptions import PermissionDeniedError
from irmaboard.challenge.tasks.forms import ChallengeSettings, NewChallengeForm
from irmaboard.challenge.tasks.locks import lock_challenge
from irmaboard.challenge.tasks.models import Challenge
from irmaboard.challenge.tasks.phase_settings import build_phase
from irmaboard.evaluation.problems import InputError, quote_value


def create_draft(user: User, form: NewChallengeForm) -> Challenge:
    """Create an unpublished challenge that `user` organizes, with one default phase."""
    if not user.is_organizer:
        raise PermissionDeniedError.from_message(
            "Only organizers can create a challenge. Ask the site's operator.",
            code="organizer_account_required",
        )
    challenge = build_challenge(form.model_dump())
    with insert_challenge(challenge, owner=user):
        build_phase(challenge, {}).save()
        create_audit_entry(
            challenge, user, "create", "The draft is created.", form.get_submitted_fields()
        )
    return challenge


def build_challenge(values: Mapping[str, Any]) -> Challenge:
    """Return an unsaved challenge with the fields `values`, and defaults for the other settings.

    `values` must include `slug` and `benchmark`. Raises InputError if the slug is in use.
    """
    if Challenge.objects.filter(slug__iexact=values["slug"]).exists():
        raise _build_duplicate_slug_error(values["slug"])
    benchmark_defaults = {"registration": "open"} if values["benchmark"] else {}
    return Challenge(**ChallengeSettings().model_dump() | benchmark_defaults | dict(values))


@contextmanager
def insert_challenge(challenge: Challenge, *, owner: User | None) -> Iterator[None]:
    """Save a new `challenge`, then run the block in the same transaction, under its lock.

    `owner` becomes its organizer. With None, it has no organizer.
    """
    with lock_challenge(challenge):
        try:
            challenge.save()
        except IntegrityError:
            raise _build_duplicate_slug_error(challenge.slug) from None
        challenge.organizers.set([owner] if owner else [])
        yield


def update_settings(challenge: Challenge, values: Mapping[str, Any]) -> bool:
    """Save the settings `values`, and return whether any of them changed.

    Changing the terms of a published challenge increments `terms_version`.
    """
    if all(getattr(challenge, name) == value for name, value in values.items()):
        return False
    if challenge.is_published and values.get("terms", challenge.terms) != challenge.terms:
        challenge.terms_version += 1
    for name, value in values.items():
        setattr(challenge, name, value)
    challenge.save()
    return True


def _build_duplicate_slug_error(slug: str) -> InputError:
    return InputError.from_message(
        f"There is already a challenge {quote_value(slug)}. Choose another slug.",
        code="duplicate_challenge_slug",
    )

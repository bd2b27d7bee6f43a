"""The lock that serializes changes to a challenge, and the revision that keys its caches."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import transaction
from django.db.models import QuerySet

from irmaboard.challenge.core.prepared import (
    prepare_values,
)
from irmaboard.challenge.core.sql import execute_sql
from irmaboard.challenge.tasks.models import Challenge, Revision

_UPSERT_REVISION_SQL = (
    f"INSERT INTO {Revision._meta.db_table} (slug, token) VALUES (%s, %s) "
    "ON CONFLICT (slug) DO UPDATE SET token = excluded.token"
)


@contextmanager
def lock_challenge(challenge: Challenge) -> Iterator[None]:
    """Open a transaction that holds the lock of `challenge`, and assign it a new revision.

    Every change to a challenge's settings, teams, runs or boards must hold this lock. On PostgreSQL
    it is the row lock on the `Revision` row. On SQLite all transactions are serialized.
    """
    with transaction.atomic():
        execute_sql(_UPSERT_REVISION_SQL, [challenge.slug, uuid.uuid4().hex])
        yield


def get_revision(slug: str) -> str:
    """Return the revision token of the challenge `slug`, or a random one if it has none.

    The token changes in the same commit as the challenge. Data that is read after the token can
    therefore be cached under it without becoming stale.
    """
    return (
        next(iter(_select_revision_tokens(slug if slug.isprintable() else "")), None)
        or uuid.uuid4().hex
    )


@prepare_values("token")
def _select_revision_tokens(slug: str) -> QuerySet[Revision]:
    return Revision.objects.filter(slug=slug)

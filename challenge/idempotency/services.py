"""Claims a request's key, and stores its response for repetitions."""

import time
from datetime import datetime, timedelta

from django.db.models import Q
from django.utils import timezone
from pydantic import BaseModel, ConfigDict, Field

from irmaboard.challenge.core.db import release_connection
from irmaboard.challenge.core.exceptions import ConflictError
from irmaboard.challenge.idempotency.identity import IDEMPOTENCY_HEADER, RequestIdentity
from irmaboard.challenge.idempotency.models import RequestRecord
from irmaboard.evaluation.problems import InputError

RETENTION = timedelta(hours=24)
#: A repetition waits for the response to the first request until that request has this age.
WAIT_TIMEOUT = timedelta(seconds=30)
_POLL_INTERVAL_SECONDS = 0.05


class StoredResponse(BaseModel):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    status: int
    headers: dict[str, str]
    content: bytes
    #: The level and text of each flash message that the view added.
    messages: list[tuple[int, str]]
    completed_at: datetime = Field(default_factory=timezone.now)


def claim_request(identity: RequestIdentity) -> StoredResponse | None:
    """Return the response to an earlier request with `identity`, waiting for it if necessary.

    Return None if there is none. The caller must then process the request, and call
    `complete_request` or `release_request`. Raise ConflictError after WAIT_TIMEOUT: the earlier
    request may have committed, so it is never taken over.
    """
    defaults = {"fingerprint": identity.fingerprint, "scope": identity.scope}
    while True:
        record, is_new = RequestRecord.objects.get_or_create(key=identity.key, defaults=defaults)
        if is_new:
            return None
        if record.fingerprint != identity.fingerprint:
            raise InputError.from_message(
                f"This {IDEMPOTENCY_HEADER} was used with a different URL or body. Send a new key.",
                code="idempotency_key_reused",
            )
        if record.encrypted_response is not None:
            serialized = identity.cipher.decrypt(bytes(record.encrypted_response))
            return StoredResponse.model_validate_json(serialized)
        if timezone.now() - record.created_at >= WAIT_TIMEOUT:
            remedy = "reload the form" if identity.scope else f"use a new {IDEMPOTENCY_HEADER}"
            raise ConflictError.from_message(
                "This request was already received, and is still in progress or was interrupted. "
                f"Check whether it took effect. To send it again, {remedy}.",
                code="request_in_progress",
            )
        release_connection()
        time.sleep(_POLL_INTERVAL_SECONDS)


def complete_request(identity: RequestIdentity, response: StoredResponse) -> None:
    """Store `response`, and delete the records that have expired or that it supersedes.

    This request may have undone an earlier form of its scope. If the user returns to that form
    with the Back button, it must take effect again.
    """
    encrypted = identity.cipher.encrypt(response.model_dump_json().encode())
    RequestRecord.objects.filter(key=identity.key).update(encrypted_response=encrypted)
    obsolete = Q(created_at__lt=timezone.now() - RETENTION)
    if identity.scope:
        obsolete |= Q(scope=identity.scope, encrypted_response__isnull=False)
    RequestRecord.objects.filter(obsolete).exclude(key=identity.key).delete()


def release_request(identity: RequestIdentity) -> None:
    """Delete the claim of a request that failed, so that a repetition is processed."""
    RequestRecord.objects.filter(key=identity.key).delete()

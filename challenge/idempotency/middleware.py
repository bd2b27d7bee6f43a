"""Deduplicates every form of the site, and API requests that have an Idempotency-Key header."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, cast

from django.contrib import messages
from django.contrib.messages.storage.base import BaseStorage
from django.db import Error as DatabaseError
from django.http import HttpRequest, HttpResponse
from django.utils import timezone

from irmaboard.challenge.idempotency.identity import (
    RequestIdentity,
    get_api_identity,
    get_form_identity,
)
from irmaboard.challenge.idempotency.services import (
    StoredResponse,
    claim_request,
    complete_request,
    release_request,
)
from irmaboard.challenge.web.error_responses import build_exception_response, is_api_request

#: A later repetition may be deliberate, so the user is told that it had no effect.
DOUBLE_CLICK_INTERVAL = timedelta(seconds=10)
REPLAY_NOTICE = (
    "You had already sent this form, so nothing was done again. To repeat it, reload the form."
)
#: allauth's views change the session, and respond to an invalid form with status 200.
_EXEMPT_PATH_PREFIX = "/accounts/"
#: A run is deduplicated by its content, and checking one writes nothing.
_EXEMPT_VIEW_NAME = "submit"
_CLAIM_KEY = "irmaboard.idempotency_claim"
logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Claim:
    identity: RequestIdentity
    #: Flash messages that were pending before the view ran.
    prior_message_count: int


class IdempotencyMiddleware:
    """Replays the stored response to a repeated POST request.

    Must follow the CSRF, authentication and message middleware.
    """

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        response = self.get_response(request)
        if claim := request.META.pop(_CLAIM_KEY, None):
            try:
                _record_outcome(request, response, claim)
            except DatabaseError as error:  # the view's response is still valid
                logger.error("The response to POST %r was not stored: %s", request.path, error)
        return response

    def process_view(self, request: HttpRequest, *_: Any) -> HttpResponse | None:
        if request.method != "POST":
            return None
        try:
            if (identity := _get_identity(request)) is None:
                return None
            if stored_response := claim_request(identity):
                return _build_replay_response(request, stored_response)
            request.META[_CLAIM_KEY] = _Claim(identity, len(_get_message_storage(request)))
        except Exception as error:  # Django calls process_exception only for a view's errors
            if response := build_exception_response(request, error):
                return response
            raise
        return None


def _get_identity(request: HttpRequest) -> RequestIdentity | None:
    if is_api_request(request):
        return get_api_identity(request)
    view_name = request.resolver_match and request.resolver_match.view_name
    if request.path.startswith(_EXEMPT_PATH_PREFIX) or view_name == _EXEMPT_VIEW_NAME:
        return None
    return get_form_identity(request)


def _record_outcome(request: HttpRequest, response: HttpResponse, claim: _Claim) -> None:
    new_messages = _list_pending_messages(request)[claim.prior_message_count :]
    has_failed = response.status_code >= 400 or any(
        level >= messages.ERROR for level, _ in new_messages
    )
    if has_failed or response.streaming:
        release_request(claim.identity)
        return
    stored_response = StoredResponse(
        status=response.status_code,
        headers=dict(response.headers),
        content=response.content,
        messages=new_messages,
    )
    complete_request(claim.identity, stored_response)


def _build_replay_response(request: HttpRequest, stored_response: StoredResponse) -> HttpResponse:
    # The browser discards the first response of a double click, usually with its message cookie.
    pending_messages = _list_pending_messages(request)
    for level, text in stored_response.messages:
        if (level, text) not in pending_messages:
            messages.add_message(request, level, text)
    if (
        "Location" in stored_response.headers
        and timezone.now() - stored_response.completed_at > DOUBLE_CLICK_INTERVAL
    ):
        messages.warning(request, REPLAY_NOTICE)
    headers = stored_response.headers | {"Idempotent-Replayed": "true"}
    return HttpResponse(stored_response.content, status=stored_response.status, headers=headers)


def _list_pending_messages(request: HttpRequest) -> list[tuple[int, str]]:
    """Return the flash messages that no page has shown yet, without consuming them."""
    storage = _get_message_storage(request)
    if storage.used:
        return []
    pending_messages = [(message.level, str(message)) for message in storage]
    storage.used = False
    return pending_messages


def _get_message_storage(request: HttpRequest) -> BaseStorage:
    return cast(BaseStorage, messages.get_messages(request))

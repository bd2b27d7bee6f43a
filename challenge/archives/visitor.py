"""Requests to the site's own views as an anonymous visitor: the only source of an archive."""

from datetime import datetime
from urllib.parse import unquote, urlsplit

from django.conf import settings
from django.contrib.auth.models import AnonymousUser
from django.http import Http404, HttpRequest, HttpResponseBase, QueryDict
from django.urls import resolve

from irmaboard.challenge.core.exceptions import (
    AuthenticationError,
    NotFoundError,
    PermissionDeniedError,
)


class _ArchiveRequest(HttpRequest):
    """A GET without a session. Templates recognize it by `archived_at`."""

    def __init__(self, url: str, archived_at: datetime) -> None:
        super().__init__()
        parts = urlsplit(url)
        self.method, self.archived_at = "GET", archived_at
        self.path = self.path_info = unquote(parts.path)
        self.GET = QueryDict(parts.query)
        self.META = {"QUERY_STRING": parts.query, "HTTP_HOST": urlsplit(settings.SITE_URL).netloc}
        self.user, self.session = AnonymousUser(), {}  # type: ignore[assignment]


def fetch_anonymously(url: str, archived_at: datetime) -> HttpResponseBase | None:
    """Return the response of the view at `url`, or None if a visitor would not get status 200."""
    request = _ArchiveRequest(url, archived_at)
    try:
        request.resolver_match = match = resolve(request.path)
        response: HttpResponseBase = match.func(request, *match.args, **match.kwargs)
    except Http404, AuthenticationError, NotFoundError, PermissionDeniedError:
        return None
    return response if response.status_code == 200 else None

"""Stores the code of an invitation link in the session until the visitor joins."""

from collections.abc import Callable
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.utils.deprecation import MiddlewareMixin

from irmaboard.challenge.teams.invitations import find_invitation_by_code


class InvitationMiddleware(MiddlewareMixin):
    """Stores a valid `?invitation=` code, so that it survives navigation and signing up."""

    def process_view(
        self,
        request: HttpRequest,
        view: Callable[..., HttpResponse],
        args: tuple[Any, ...],
        kwargs: dict[str, Any],
    ) -> None:
        slug, code = kwargs.get("slug"), request.GET.get("invitation")
        if slug and code and find_invitation_by_code(slug, code):
            request.session[_build_session_key(slug)] = code


def get_invitation_code(request: HttpRequest, slug: str) -> str:
    """Return the code in the query string, else the one in the session, else ""."""
    return request.GET.get("invitation") or request.session.get(_build_session_key(slug)) or ""


def clear_invitation_code(request: HttpRequest, slug: str) -> None:
    """Remove the invitation code of the challenge `slug` from the session."""
    request.session.pop(_build_session_key(slug), None)


def _build_session_key(slug: str) -> str:
    return f"invitation:{slug}"

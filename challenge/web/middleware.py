"""Middleware for response headers, request size limits and error responses."""

from collections.abc import Callable

from django.conf import settings
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.csp import csp_override

from irmaboard.challenge.core.db import release_connection
from irmaboard.challenge.core.exceptions import PayloadTooLargeError
from irmaboard.challenge.web.error_responses import (
    build_error_response,
    build_exception_response,
    build_no_route_response,
    is_api_request,
)
from irmaboard.evaluation.limits import MEGABYTE

#: Allowance, on top of the upload limit, for a form's other fields and the multipart framing.
_FORM_OVERHEAD_BYTES = 64 * 1024


class _Middleware:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response


class PrivateCacheMiddleware(_Middleware):
    """Keeps responses out of shared caches, unless the view sets `Cache-Control` itself."""

    def __call__(self, request: HttpRequest) -> HttpResponse:
        response = self.get_response(request)
        response.setdefault("Cache-Control", "private, no-cache")
        return response


class SingleSignOnCSPMiddleware(_Middleware):
    """Omits `form-action` from the content security policy of allauth's pages, if OIDC is set.

    Browsers enforce that directive on redirects too, so it would block the redirect to the
    identity provider. Must follow Django's ContentSecurityPolicyMiddleware.
    """

    def __call__(self, request: HttpRequest) -> HttpResponse:
        if settings.OIDC and request.path.startswith("/accounts/"):
            policy: dict[str, list[str]] = settings.SECURE_CSP | {"form-action": []}
            return csp_override(policy)(self.get_response)(request)
        return self.get_response(request)


class ErrorResponseMiddleware(_Middleware):
    """Rejects an oversized request before it is read, and converts errors to responses."""

    def __call__(self, request: HttpRequest) -> HttpResponse:
        length, limit_mb = request.headers.get("Content-Length", ""), settings.LIMITS.upload_mb
        is_oversized = (
            length.isdecimal() and int(length) > limit_mb * MEGABYTE + _FORM_OVERHEAD_BYTES
        )
        # Only organizers' files are sent by PUT, and their routes have separate limits.
        if is_oversized and request.method != "PUT":
            message = f"The upload is larger than the limit of {limit_mb} MB. Compress it."
            return build_error_response(
                request, PayloadTooLargeError.from_message(message, code="upload_too_large")
            )
        response = self.get_response(request)
        if response.streaming:
            release_connection()
        is_unrouted = response.status_code in (404, 405) and not isinstance(response, JsonResponse)
        if is_unrouted and is_api_request(request):
            return build_no_route_response(request, response.get("Allow", ""))
        return response

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        return build_exception_response(request, error)

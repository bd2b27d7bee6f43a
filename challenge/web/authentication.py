"""Authentication of API requests, and the types of authenticated requests."""

from django.contrib.auth.models import AnonymousUser
from django.http import HttpRequest
from ninja.security import HttpBearer

from irmaboard.challenge.accounts.models import User
from irmaboard.challenge.accounts.tokens import get_token_user
from irmaboard.challenge.core.db import release_connection
from irmaboard.challenge.core.exceptions import AuthenticationError


class AuthenticatedRequest(HttpRequest):
    """A request that has passed `login_required`."""

    user: User


class TokenRequest(HttpRequest):
    """An API request that `Bearer` has authenticated."""

    auth: User


class Bearer(HttpBearer):
    """Token authentication. The class name is the name of the OpenAPI security scheme."""

    def authenticate(self, request: HttpRequest, token: str) -> User:
        """Return the active user who owns `token`, or raise AuthenticationError."""
        user = get_token_user(token)
        if user is None:
            raise AuthenticationError.from_message(
                "The token is unknown or revoked. Create one on your account page.",
                code="invalid_token",
            )
        if request.method != "GET":
            release_connection()  # Do not hold a connection while the request body is read.
        return user


def allow_anonymous(request: HttpRequest) -> AnonymousUser:
    """Accept a request without a token. List it after `Bearer` in a route's `auth`."""
    return AnonymousUser()

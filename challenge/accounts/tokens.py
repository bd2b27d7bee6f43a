"""Creation, lookup and revocation of API tokens."""

import hashlib
import secrets

from django.db.models import QuerySet

from irmaboard.challenge.accounts.models import Token, User
from irmaboard.challenge.core.prepared import (
    prepare_instances,
)


def create_token(user: User) -> str:
    """Create and return a token for `user`. Only its hash is stored."""
    token = f"irma_{secrets.token_hex(24)}"
    Token.objects.create(user=user, digest=_hash_token(token), ending=token[-4:])
    return token


def revoke_token(user: User, token_id: int) -> bool:
    """Delete the token `token_id` of `user`, and return whether it existed."""
    return bool(user.tokens.filter(pk=token_id).delete()[0])


def revoke_all_tokens(user: User) -> int:
    """Delete all tokens of `user`, and return their count."""
    return user.tokens.all().delete()[0]


def get_token_user(token: str) -> User | None:
    """Return the active user who owns `token`, or None."""
    return next(iter(_select_token_users(_hash_token(token.strip()))), None)


def _hash_token(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


@prepare_instances()
def _select_token_users(digest: str) -> QuerySet[User]:
    return User.objects.filter(tokens__digest=digest, is_active=True)

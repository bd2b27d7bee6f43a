"""Carries a new API token across a redirect, as an encrypted flash message.

The idempotency middleware repeats flash messages, so a double click still shows the token.
"""

from contextlib import suppress

from cryptography.fernet import Fernet, InvalidToken
from django.contrib import messages
from django.contrib.messages.storage.base import Message
from django.http import HttpRequest

from irmaboard.challenge.core.encryption import derive_cipher

_TOKEN_LEVEL = messages.SUCCESS + 1
_TTL_SECONDS = 300


def flash_token(request: HttpRequest, token: str) -> None:
    """Add `token` to the flash messages, encrypted with a key derived from the session key."""
    ciphertext = _build_cipher(request).encrypt(token.encode())
    messages.add_message(request, _TOKEN_LEVEL, ciphertext.decode())


def read_flashed_token(request: HttpRequest) -> tuple[str | None, list[Message]]:
    """Consume the flash messages. Return the token among them, if any, and the other messages."""
    token, other_messages = None, []
    for message in messages.get_messages(request):
        if message.level == _TOKEN_LEVEL:
            with suppress(InvalidToken):
                token = _build_cipher(request).decrypt(message.message, _TTL_SECONDS).decode()
        else:
            other_messages.append(message)
    return token, other_messages


def _build_cipher(request: HttpRequest) -> Fernet:
    return derive_cipher("accounts.token_flash", request.session.session_key or "")

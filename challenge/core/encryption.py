"""Symmetric encryption with keys that are derived on demand and never stored."""

from base64 import urlsafe_b64encode

from cryptography.fernet import Fernet
from django.utils.crypto import salted_hmac


def derive_cipher(salt: str, secret: str) -> Fernet:
    """Return a cipher whose key is the HMAC-SHA256 of `secret` under SECRET_KEY and `salt`.

    `salt` separates the uses. Changing it makes the values that were encrypted unreadable.
    """
    return Fernet(urlsafe_b64encode(salted_hmac(salt, secret, algorithm="sha256").digest()))

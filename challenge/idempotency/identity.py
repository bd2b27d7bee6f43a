"""The digests that identify a request and its repetitions."""

import hashlib
import json
from dataclasses import dataclass

from cryptography.fernet import Fernet
from django.http import HttpRequest
from django.utils.crypto import salted_hmac

from irmaboard.challenge.core.db import release_connection
from irmaboard.challenge.core.encryption import derive_cipher
from irmaboard.challenge.web.authentication import Bearer

IDEMPOTENCY_HEADER = "Idempotency-Key"
_FORM_CONTENT_TYPES = ("multipart/form-data", "application/x-www-form-urlencoded")


@dataclass(frozen=True)
class RequestIdentity:
    #: Equal for a request and its repetitions.
    key: str
    #: A digest of the URL, fields and files.
    fingerprint: str
    #: A form that succeeds supersedes the earlier ones of its scope. Empty for the API.
    scope: str
    #: Its key derives from a secret that only the client holds, so the database cannot reveal a
    #: response, which may contain an API token.
    cipher: Fernet


def get_form_identity(request: HttpRequest) -> RequestIdentity | None:
    """Identify a signed-in user's form by its content and its CSRF token.

    Django masks the token differently in each response, so it identifies one rendering of a page.
    """
    csrf_token = request.POST.get("csrfmiddlewaretoken")
    if not (csrf_token and request.user.is_authenticated):
        return None
    session_key, fingerprint = request.session.session_key, _compute_fingerprint(request)
    scope = _compute_digest("scope", session_key, request.path.split("/")[1]).hex()
    return _build_identity([session_key, csrf_token, fingerprint], fingerprint, scope)


def get_api_identity(request: HttpRequest) -> RequestIdentity | None:
    """Identify an authenticated API request by its token and IDEMPOTENCY_HEADER, if it has one."""
    idempotency_key = request.headers.get(IDEMPOTENCY_HEADER)
    if not (idempotency_key and Bearer()(request)):
        return None
    secret = [request.headers["Authorization"], idempotency_key]
    return _build_identity(secret, _compute_fingerprint(request), scope="")


def _build_identity(secret: object, fingerprint: str, scope: str) -> RequestIdentity:
    cipher = derive_cipher("idempotency.cipher", json.dumps([secret]))
    return RequestIdentity(_compute_digest("key", secret).hex(), fingerprint, scope, cipher)


def _compute_fingerprint(request: HttpRequest) -> str:
    content: list[object] = [request.get_full_path()]
    if request.content_type in _FORM_CONTENT_TYPES:  # a multipart boundary differs each time
        content.append(sorted(request.POST.lists()))
        for field_name in request.FILES:
            release_connection()
            for upload in request.FILES.getlist(field_name):
                digest = hashlib.sha256()
                for chunk in upload.chunks():
                    digest.update(chunk)
                upload.seek(0)
                content.append([field_name, upload.name, digest.hexdigest()])
    else:
        content.append(hashlib.sha256(request.body).hexdigest())
    return _compute_digest("fingerprint", content).hex()


def _compute_digest(purpose: str, *values: object) -> bytes:
    return salted_hmac(f"idempotency.{purpose}", json.dumps(values), algorithm="sha256").digest()

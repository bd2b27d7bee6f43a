"""A request body as a file that a storage backend can read."""

import hashlib
from collections.abc import Callable
from typing import override

from django.core.files import File

from irmaboard.evaluation.problems import InputError


class UploadStream(File):  # type: ignore[type-arg]
    """An unseekable file of `size` bytes from `read`. `digest` is the SHA-256 of the bytes read."""

    def __init__(self, read: Callable[[int], bytes], size: int) -> None:
        super().__init__(None)
        self._read, self._remaining_size, self.digest = read, size, hashlib.sha256()

    @override
    def seekable(self) -> bool:
        return False

    def read(self, size: int = -1) -> bytes:
        """Return `size` bytes, or all remaining ones. Raises InputError if the body ends early."""
        expected_size = self._remaining_size if size < 0 else min(size, self._remaining_size)
        try:
            chunk = self._read(expected_size)
        except OSError:
            chunk = b""
        if len(chunk) < expected_size:
            raise InputError.from_message(
                "The upload was interrupted. Send the file again.", code="incomplete_upload"
            )
        self._remaining_size -= expected_size
        self.digest.update(chunk)
        return chunk

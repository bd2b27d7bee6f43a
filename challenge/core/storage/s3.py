"""Storage backend for an S3-compatible bucket, for machines that share no file system.

django-storages is not used because it fetches a whole object before the first byte can be read.
Single images and resumed downloads are byte ranges of zip files of many gigabytes.
"""

import errno
import io
import shutil
import ssl
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from http import HTTPStatus
from typing import IO, Any, cast, override

import boto3
from boto3.s3.transfer import TransferConfig
from botocore import exceptions as boto_errors
from botocore.config import Config
from django.conf import settings
from django.core.files import File
from django.core.files.storage import Storage
from urllib3.exceptions import HTTPError

from irmaboard.challenge.core.storage.paths import TEMP_FILE_PREFIX
from irmaboard.evaluation.limits import MEGABYTE

_CLIENT_CONFIG = Config(
    # With boto3's defaults, a request can block an upload for five minutes.
    connect_timeout=3,
    read_timeout=30,
    retries={"mode": "standard", "total_max_attempts": 2},
    max_pool_connections=64,
    # Some S3-compatible servers reject the trailing checksums that boto3 sends by default.
    request_checksum_calculation="when_required",
    response_checksum_validation="when_required",
)
#: An object has at most 10,000 parts, so this allows 312 GB. One part is in memory at a time.
_TRANSFER_CONFIG = TransferConfig(multipart_chunksize=32 * MEGABYTE, use_threads=False)
#: S3 error codes whose HTTP status does not determine the errno.
_ERRNO_BY_CODE = {
    "NoSuchKey": errno.ENOENT,
    "RequestTimeout": errno.ETIMEDOUT,
    "OperationAborted": errno.EAGAIN,
    "QuotaExceeded": errno.EDQUOT,
    "XMinioAdminBucketQuotaExceeded": errno.EDQUOT,
}
_ERRNO_BY_STATUS = {
    HTTPStatus.UNAUTHORIZED: errno.EACCES,
    HTTPStatus.FORBIDDEN: errno.EACCES,
    HTTPStatus.REQUEST_TIMEOUT: errno.ETIMEDOUT,
    HTTPStatus.TOO_MANY_REQUESTS: errno.EAGAIN,
    HTTPStatus.NOT_IMPLEMENTED: errno.ENOTSUP,
}
_NETWORK_ERRORS = (
    boto_errors.ConnectionError,
    boto_errors.HTTPClientError,
    boto_errors.IncompleteReadError,
    HTTPError,
)


class S3Storage(Storage):
    """Has the interface of `DurableStorage`, and raises OSError as that does.

    boto3 reads the endpoint and the credentials from the `AWS_*` environment variables.
    """

    def __init__(self, bucket: str) -> None:
        self.bucket = bucket

    def get_available_name(self, name: str, max_length: int | None = None) -> str:
        return name

    def _save(self, name: str, content: File[Any]) -> str:
        if content.seekable():
            content.seek(0)
        with _translate_errors(name):
            self._client.upload_fileobj(
                _ReadOnlyProxy(content), self.bucket, name, Config=_TRANSFER_CONFIG
            )
        return name

    def _open(self, name: str, mode: str = "rb") -> File[bytes]:
        local_copy = tempfile.TemporaryFile(dir=settings.HOME)  # noqa: SIM115 - the caller closes it
        with self.open_stream(name) as body:
            shutil.copyfileobj(body, local_copy, MEGABYTE)
        local_copy.seek(0)
        return File(local_copy, name)

    def delete(self, name: str) -> None:
        self._call_api("delete_object", name)

    def open_stream(self, name: str, start: int = 0) -> IO[bytes]:
        range_options = {"Range": f"bytes={start}-"} if start else {}
        response = self._call_api("get_object", name, **range_options)
        return cast(IO[bytes], _ObjectReader(response["Body"], name))

    def read_range(self, name: str, start: int, size: int) -> bytes:
        response = self._call_api("get_object", name, Range=f"bytes={start}-{start + size - 1}")
        with _translate_errors(name):
            return bytes(response["Body"].read())

    def list_files(self, directory: str = "") -> Iterator[str]:
        prefix = f"{directory}/" if directory else ""
        for entry in self._iter_entries("list_objects_v2", "Contents", prefix):
            if not entry["Key"].rpartition("/")[2].startswith(TEMP_FILE_PREFIX):
                yield entry["Key"]

    def check_directory(self, directory: str) -> None:
        """Raise OSError if the prefix `directory` cannot be listed."""
        with _translate_errors(directory):
            self._client.list_objects_v2(Bucket=self.bucket, Prefix=f"{directory}/", MaxKeys=1)

    def delete_stale_temp_files(self, *, max_age_seconds: float) -> None:
        """Abort the multipart uploads that are older than `max_age_seconds`."""
        cutoff = time.time() - max_age_seconds
        for upload in self._iter_entries("list_multipart_uploads", "Uploads", ""):
            if "Initiated" in upload and upload["Initiated"].timestamp() < cutoff:
                self._call_api("abort_multipart_upload", upload["Key"], UploadId=upload["UploadId"])

    @cached_property
    def _client(self) -> Any:
        return boto3.Session().client("s3", config=_CLIENT_CONFIG)

    def _call_api(self, operation: str, name: str, **parameters: str) -> Any:
        with _translate_errors(name):
            return getattr(self._client, operation)(Bucket=self.bucket, Key=name, **parameters)

    def _iter_entries(self, operation: str, field: str, prefix: str) -> Iterator[Any]:
        with _translate_errors(prefix):
            pages = self._client.get_paginator(operation)
            for page in pages.paginate(Bucket=self.bucket, Prefix=prefix):
                yield from page.get(field, ())


class _ReadOnlyProxy:
    """Exposes only `read`: boto3 closes a seekable file, which the caller still needs."""

    def __init__(self, content: File[Any]) -> None:
        self.read = content.read


class _ObjectReader(io.RawIOBase):
    """The body of the object `key`. A transfer that fails partway raises OSError."""

    def __init__(self, body: IO[bytes], key: str) -> None:
        self._body, self._key = body, key

    @override
    def readable(self) -> bool:
        return True

    def read(self, size: int | None = -1) -> bytes:
        with _translate_errors(self._key):
            return self._body.read() if size is None or size < 0 else self._body.read(size)

    def close(self) -> None:
        self._body.close()
        super().close()


@contextmanager
def _translate_errors(key: str) -> Iterator[None]:
    """Raise boto3's errors as OSError, with the errno of the equivalent file system error."""
    try:
        yield
    except boto_errors.ClientError as error:
        code = error.response.get("Error", {}).get("Code", "")
        status = error.response["ResponseMetadata"]["HTTPStatusCode"]
        default_errno = errno.EIO if status >= HTTPStatus.INTERNAL_SERVER_ERROR else errno.EINVAL
        error_number = _ERRNO_BY_CODE.get(code) or _ERRNO_BY_STATUS.get(status, default_errno)
        message = f"S3 status {status} {code} on {error.operation_name}"
        raise OSError(error_number, message, key) from error
    except (boto_errors.BotoCoreError, HTTPError) as error:
        is_transient = isinstance(error, _NETWORK_ERRORS) and not _is_certificate_error(error)
        message = f"S3 request failed with {type(error).__name__}"
        raise OSError(errno.EIO if is_transient else errno.EINVAL, message, key) from error


def _is_certificate_error(error: BaseException | None) -> bool:
    """Tell an invalid certificate from a dropped connection: botocore raises SSLError for both."""
    while error and not isinstance(error, ssl.SSLCertVerificationError):
        error = error.__context__
    return error is not None

"""S3Storage against a loopback HTTP server that returns the S3 errors that each test sets."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import override

import pytest
from botocore.config import Config

from irmaboard.challenge.core.storage import s3
from irmaboard.challenge.core.transient_errors import is_transient_error
from irmaboard.challenge.jobs import storage_probe


class S3Handler(BaseHTTPRequestHandler):
    def send_reply(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        operation = "LIST" if "list-type" in self.path else self.command
        status, code = self.server.get_error(operation, self.path) or (200, "")
        body = f"<Error><Code>{code}</Code></Error>".encode()
        if status == 200:
            body = {"GET": b"probe", "LIST": b"<ListBucketResult/>"}.get(operation, b"")
        self.send_response(status)
        self.send_header("Content-Length", str(len(body) + self.server.missing_byte_count))
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_PUT = do_DELETE = send_reply
    protocol_version = "HTTP/1.1"  # for Expect: 100-continue

    @override
    def end_headers(self):
        if self.server.missing_byte_count:
            self.close_connection = True
        super().end_headers()

    @override
    def log_message(self, *arguments):
        pass


@pytest.fixture
def s3_server(monkeypatch, tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), S3Handler) as server:
        for name, value in {
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{server.server_port}",
            "AWS_ACCESS_KEY_ID": "test",
            "AWS_SECRET_ACCESS_KEY": "test",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_CONFIG_FILE": str(tmp_path / "missing"),
        }.items():
            monkeypatch.setenv(name, value)
        single_attempt = Config(retries={"total_max_attempts": 1})
        monkeypatch.setattr(s3, "_CLIENT_CONFIG", s3._CLIENT_CONFIG.merge(single_attempt))
        server.storage, server.missing_byte_count = s3.S3Storage("test"), 0
        server.get_error = lambda operation, path: None
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.storage._client.close()
        server.shutdown()


def test_s3_errors_are_classified_by_status_and_code(s3_server):
    for status, code, expected_type, expected_is_transient in [
        (403, "AccessDenied", PermissionError, False),
        (403, "SignatureDoesNotMatch", PermissionError, False),
        (404, "NoSuchKey", FileNotFoundError, False),
        (404, "NoSuchBucket", OSError, False),
        (501, "NotImplemented", OSError, False),
        (400, "RequestTimeout", TimeoutError, True),
        (403, "QuotaExceeded", OSError, True),
        (500, "InternalError", OSError, True),
        (503, "SlowDown", OSError, True),
    ]:
        s3_server.get_error = lambda operation, path, error=(status, code): error
        with pytest.raises(OSError, match=f"{status} {code}") as error_info:
            s3_server.storage.open_stream("originals/a")
        assert (error_info.type, is_transient_error(error_info.value)) == (
            expected_type,
            expected_is_transient,
        )


def test_truncated_object_raises_transient_error(s3_server):
    s3_server.missing_byte_count = 10
    with (
        pytest.raises(OSError, match="S3") as error_info,
        s3_server.storage.open_stream("a") as stream,
    ):
        stream.read()
    assert is_transient_error(error_info.value)


def test_storage_probe_names_denied_operation_and_prefix(s3_server, monkeypatch):
    monkeypatch.setattr(storage_probe, "file_storage", s3_server.storage)
    assert storage_probe.probe_storage() == []
    verbs = {"PUT": "write", "GET": "read", "LIST": "list", "DELETE": "delete"}
    for denied_operation, verb in verbs.items():
        s3_server.get_error = lambda operation, path, denied=denied_operation: (
            (403, "AccessDenied") if operation == denied and "uploads" in path else None
        )
        (problem,) = storage_probe.probe_storage()
        assert f"cannot {verb} files (S3 status 403 AccessDenied" in problem
        assert "in uploads/." in problem

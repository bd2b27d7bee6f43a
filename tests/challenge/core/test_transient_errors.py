"""Classification and description of operating system, network and database errors."""

import errno
import smtplib
import socket
import sqlite3
import ssl

import psycopg
import pytest
from django.db import Error as DatabaseError
from django.db import connection
from psycopg_pool import PoolTimeout

from irmaboard.challenge.core.transient_errors import describe_error, is_transient_error


def wrap_driver_error(error):
    """Return the exception that Django raises for the psycopg exception `error`."""
    wrapper = type("Wrapper", (), {"Database": psycopg})()
    with pytest.raises(DatabaseError) as error_info, type(connection.wrap_database_errors)(wrapper):
        raise error
    return error_info.value


def capture_sqlite_error(database, statement):
    """Return the exception that Django raises when `database` executes `statement`."""
    wrapper = type("Wrapper", (), {"Database": sqlite3})()
    with pytest.raises(DatabaseError) as error_info, type(connection.wrap_database_errors)(wrapper):
        database.execute(statement)
    return error_info.value


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        *((name, True) for name in ("ENOSPC", "EDQUOT", "EIO", "EMFILE", "EHOSTUNREACH")),
        *((name, True) for name in ("ECONNREFUSED", "ECONNRESET", "ETIMEDOUT")),
        *((name, False) for name in ("EACCES", "EPERM", "ENOENT", "ENOTDIR", "ENAMETOOLONG")),
    ],
)
def test_os_errors_are_classified_by_errno(name, expected):
    assert is_transient_error(OSError(getattr(errno, name), name)) is expected


@pytest.mark.parametrize(
    ("error", "expected"),
    [
        (OSError("image file is truncated"), False),
        (KeyError("key"), False),
        (socket.gaierror(socket.EAI_AGAIN, "Temporary failure in name resolution"), True),
        (ssl.SSLCertVerificationError(ssl.SSL_ERROR_SSL, "certificate verify failed"), False),
        (ssl.SSLEOFError(ssl.SSL_ERROR_EOF, "EOF occurred in violation of protocol"), True),
        (smtplib.SMTPServerDisconnected(), True),
        (smtplib.SMTPConnectError(421, b"busy"), True),
        (smtplib.SMTPDataError(451, b"try later"), True),
        (smtplib.SMTPRecipientsRefused({"a@example.org": (450, b"greylisted")}), True),
        (smtplib.SMTPRecipientsRefused({"a@example.org": (550, b"no such user")}), False),
        (smtplib.SMTPAuthenticationError(535, b"wrong password"), False),
        (smtplib.SMTPNotSupportedError("no STARTTLS"), False),
    ],
)
def test_network_and_smtp_errors_are_classified(error, expected):
    assert is_transient_error(error) is expected


@pytest.mark.parametrize(
    ("error", "expected"),
    [
        (psycopg.OperationalError("connection recipient_error"), True),
        (PoolTimeout(), True),
        *((psycopg.errors.lookup(code)(), True) for code in ("08006", "57P01", "53100", "40P01")),
        *((psycopg.errors.lookup(code)(), True) for code in ("25006", "25P03")),
        *((psycopg.errors.lookup(code)(), False) for code in ("54000", "57014", "53200", "42501")),
        (psycopg.InterfaceError("the cursor is closed"), False),
    ],
)
def test_postgresql_errors_are_classified_by_sqlstate(error, expected):
    assert is_transient_error(wrap_driver_error(error)) is expected


def test_sqlite_errors_are_classified_by_result_code(tmp_path):
    database, other_database = (
        sqlite3.connect(tmp_path / "db", timeout=0, autocommit=True) for _ in range(2)
    )
    assert not is_transient_error(capture_sqlite_error(database, "SELECT * FROM missing_table"))
    database.execute("PRAGMA max_page_count = 1")
    disk_full_error = capture_sqlite_error(database, "CREATE TABLE t (c)")
    assert (is_transient_error(disk_full_error), describe_error(disk_full_error)) == (
        True,
        "database error SQLITE_FULL",
    )
    other_database.execute("BEGIN IMMEDIATE")
    assert is_transient_error(capture_sqlite_error(database, "BEGIN IMMEDIATE"))
    database.close()
    other_database.close()


def test_descriptions_omit_paths_and_email_addresses():
    recipient_error = smtplib.SMTPRecipientsRefused(
        {"a@example.org": (450, b"a@example.org is busy")}
    )
    assert describe_error(recipient_error) == "SMTP reply 450"
    assert describe_error(OSError(errno.EIO, "I/O error", "cancer/1.png")) == "I/O error"

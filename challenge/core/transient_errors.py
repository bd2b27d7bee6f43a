"""Classification of errors as transient: the same operation can succeed later, unchanged.

Only the codes listed here are transient. Any other error is a bug or a misconfiguration, which is
logged with its traceback and retried a bounded number of times.
"""

import errno
import smtplib
import socket
import sqlite3
import ssl

from django.db import Error as DatabaseError
from django.db import OperationalError

_TRANSIENT_ERRNOS = frozenset(
    {
        # Storage is full or failing. Linux remounts a file system read-only after an I/O error.
        *(errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO, errno.EROFS, errno.ESTALE),
        # The process or the kernel is out of a resource.
        *(errno.EMFILE, errno.ENFILE, errno.ENOBUFS, errno.EAGAIN, errno.EADDRNOTAVAIL),
        # The network is down.
        *(errno.ENETDOWN, errno.ENETUNREACH, errno.ENETRESET, errno.EHOSTDOWN, errno.EHOSTUNREACH),
    }
)
#: Classes and codes from appendix A of the PostgreSQL manual.
_TRANSIENT_SQLSTATE_PREFIXES = (
    "08",  # connection_exception
    "25006",  # read_only_sql_transaction: a standby, during a failover
    "25P03",  # idle_in_transaction_session_timeout
    "40001",  # serialization_failure
    "40P01",  # deadlock_detected
    "53000",  # insufficient_resources
    "53100",  # disk_full
    "53300",  # too_many_connections
    "55P03",  # lock_not_available
    "57P01",  # admin_shutdown
    "57P02",  # crash_shutdown
    "57P03",  # cannot_connect_now
    "57P05",  # idle_session_timeout
    "58030",  # io_error
)
_TRANSIENT_SQLITE_CODES = frozenset(
    {
        sqlite3.SQLITE_BUSY,
        sqlite3.SQLITE_LOCKED,
        sqlite3.SQLITE_PROTOCOL,
        sqlite3.SQLITE_FULL,
        sqlite3.SQLITE_IOERR,
        sqlite3.SQLITE_CANTOPEN,  # also the result of EMFILE
    }
)
#: The low byte of an extended SQLite result code is its primary code.
_SQLITE_PRIMARY_CODE_MASK = 0xFF


def is_transient_error(error: BaseException) -> bool:
    """Return whether `error` is a transient failure of the database, storage or mail server."""
    match error:
        case DatabaseError():
            return _is_transient_database_error(error)
        case smtplib.SMTPServerDisconnected():
            return True
        case smtplib.SMTPException():
            codes = _get_smtp_codes(error)
            return bool(codes) and all(400 <= code < 500 for code in codes)
        case ssl.SSLError():  # its `errno` is an OpenSSL code
            return isinstance(error, ssl.SSLEOFError | ssl.SSLZeroReturnError | ssl.SSLSyscallError)
        # The host name of a stopped container does not resolve.
        case ConnectionError() | TimeoutError() | socket.gaierror():
            return True
        case OSError():
            return error.errno in _TRANSIENT_ERRNOS
    return False


def describe_error(error: BaseException) -> str:
    """Return the cause of `error` without the paths, email addresses or SQL in its message."""
    if isinstance(error, smtplib.SMTPException) and (codes := _get_smtp_codes(error)):
        return f"SMTP reply {codes[0]}"
    if isinstance(error, OSError) and error.strerror:
        return error.strerror
    if isinstance(error, DatabaseError):
        cause = error.__cause__ or error
        return f"database error {getattr(cause, 'sqlite_errorname', type(cause).__name__)}"
    return type(error).__name__


def _is_transient_database_error(error: DatabaseError) -> bool:
    cause = error.__cause__  # the driver's exception
    if sqlite_code := getattr(cause, "sqlite_errorcode", None):
        return sqlite_code & _SQLITE_PRIMARY_CODE_MASK in _TRANSIENT_SQLITE_CODES
    if sqlstate := getattr(cause, "sqlstate", None):
        return bool(sqlstate.startswith(_TRANSIENT_SQLSTATE_PREFIXES))
    # psycopg has no SQLSTATE for a refused or lost connection, or for a pool timeout.
    return isinstance(error, OperationalError) and not isinstance(cause, sqlite3.Error)


def _get_smtp_codes(error: smtplib.SMTPException) -> list[int]:
    if isinstance(error, smtplib.SMTPRecipientsRefused):
        return [code for code, _ in error.recipients.values()]
    return [error.smtp_code] if isinstance(error, smtplib.SMTPResponseException) else []

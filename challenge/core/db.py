"""Management of the pooled database connections of a web process."""

from django.db import connection


def release_connection() -> None:
    """Return this thread's connection to the pool, if there is one.

    Call it before a slow transfer or a wait: a web process has more threads than connections.
    """
    if getattr(connection, "pool", None):
        connection.close()


def discard_broken_connections() -> None:
    """Remove broken connections from the pool, if there is one.

    A PostgreSQL restart breaks all of them, and each would otherwise fail one request.
    """
    if pool := getattr(connection, "pool", None):
        pool.check()

"""Connections to a loopback server that stop partway through their requests."""

import socket
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

PARTIAL_HEADERS = b"GET /healthz HTTP/1.1\r\nHost: 127.0.0.1\r\n"
#: The CSRF check reads the form, since the request has a CSRF cookie.
PARTIAL_BODY = (
    b"POST /accounts/login/ HTTP/1.1\r\nHost: 127.0.0.1\r\nCookie: csrftoken=" + b"a" * 32 + b"\r\n"
    b"Content-Type: application/x-www-form-urlencoded\r\nContent-Length: 1000\r\n\r\nlogin="
)


@contextmanager
def open_connections(port: int, count: int, data: bytes) -> Iterator[list[socket.socket]]:
    """Open `count` connections to the loopback `port`, and send `data` on each."""
    with ExitStack() as stack:
        clients = []
        for _ in range(count):
            client = stack.enter_context(socket.create_connection(("127.0.0.1", port), 30))
            client.sendall(data)
            clients.append(client)
        yield clients

import select
import socket
import time
from urllib.parse import urlsplit

import pytest

from tests.servers import ok
from tests.waiting import until

HEALTH = b"GET /health HTTP/1.1\r\nHost: here\r\n\r\n"
UNFINISHED = b"GET /health HTTP/1.1\r\nX-Slow: "
REFUSED = b"POST /webhooks HTTP/1.1\r\nHost: here\r\nContent-Length: 100000\r\n\r\n"


@pytest.fixture
def connection(api, monkeypatch):
    ok(api.get("/health"))
    monkeypatch.setattr("citewell.local.http.HEADER_SECONDS", 0.5)
    with socket.create_connection(("127.0.0.1", urlsplit(api.url).port), timeout=10) as connection:
        yield connection


def replies_while_dripping(connection):
    """What the server has sent by the time that it closes the connection."""
    received = bytearray()

    def is_closed():
        try:
            if not select.select([connection], [], [], 0.05)[0]:
                connection.sendall(b"x")
                return False
            received.extend(more := connection.recv(65_536))
        except ConnectionError:
            return True
        return not more

    until(is_closed, 10, "the server to close the connection")
    return bytes(received)


@pytest.mark.parametrize(
    ("sent", "last_reply"), [(UNFINISHED, b"request_timeout"), (HEALTH + UNFINISHED, b"408"), (REFUSED, b"401")]
)
def test_a_client_that_drips_bytes_outside_a_request_is_cut_off(connection, sent, last_reply):
    connection.sendall(sent)
    assert last_reply in replies_while_dripping(connection).rpartition(b"HTTP/1.1")[2]


def test_a_connection_that_sends_nothing_is_closed(connection):
    assert connection.recv(100) == b""


def test_the_limit_holds_neither_between_requests_nor_for_a_body(api, connection):
    body = b'{"query": "Why?"}'
    head = f"POST /namespaces/no/collections/such/search HTTP/1.1\r\nHost: here\r\nContent-Length: {len(body)}\r\n"
    for part in (HEALTH, f"{head}Authorization: Bearer {api.key}\r\nConnection: close\r\n\r\n".encode()):
        connection.sendall(part)
        time.sleep(0.7)
    connection.sendall(body)
    assert b"404 Not Found" in connection.makefile("rb").read()

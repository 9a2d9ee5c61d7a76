"""One signed request to a receiver.

It uses `http.client` on a socket of its own, for two things that higher-level clients do not offer: the connection
goes to the address that was checked, and one deadline covers the whole exchange, however slowly bytes trickle in.
"""

import http.client
import socket
import ssl
import threading
import time
from contextlib import ExitStack, closing, suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import cached_property

from standardwebhooks import Webhook as Signer

from citewell.errors import InvalidRequest
from citewell.store.release import VERSION
from citewell.webhooks import slack
from citewell.webhooks.state import Attempt, Delivery, Webhook
from citewell.work.addresses import Guard, Target

TIMEOUT_SECONDS = 15
_CONNECT_SECONDS = 5


class Courier:
    def __init__(self, guard: Guard, timeout: float = TIMEOUT_SECONDS) -> None:
        self.guard = guard
        self._timeout = timeout

    def send(self, webhook: Webhook, delivery: Delivery) -> Attempt:
        now, started = datetime.now(UTC), time.monotonic()
        at, deadline = now.timestamp(), started + self._timeout
        body = slack.message(delivery.events) if webhook.format == "slack" else delivery.body
        signatures = (Signer(secret).sign(delivery.id, now, body) for secret in webhook.signing_secrets(at))
        headers = {
            "content-type": "application/json",
            "user-agent": f"Citewell/{VERSION}",
            "connection": "close",
            "webhook-id": delivery.id,
            "webhook-timestamp": str(int(at)),
            "webhook-signature": " ".join(signatures),
        }
        try:
            status, retry_after = self._post(self.guard.target(webhook.url), headers, body.encode(), deadline)
        except (InvalidRequest, OSError, http.client.HTTPException) as error:
            cause = f"No reply within {self._timeout:g} seconds." if time.monotonic() >= deadline else _describe(error)
            return Attempt(at=at, seconds=time.monotonic() - started, error=cause)
        return Attempt(at=at, seconds=time.monotonic() - started, status_code=status, retry_after=_wait(retry_after))

    @cached_property
    def _tls(self) -> ssl.SSLContext:
        import httpx

        return httpx.create_ssl_context()

    def _post(self, target: Target, headers: dict[str, str], body: bytes, deadline: float) -> tuple[int, str]:
        with ExitStack() as stack:
            plain = stack.enter_context(_connect(self.guard.addresses(target), target.port, deadline))
            plain.settimeout(self._timeout)
            # TLS takes over the socket object, so the deadline acts through a duplicate.
            cutter = threading.Timer(deadline - time.monotonic(), _cut, [stack.enter_context(plain.dup())])
            cutter.daemon = True
            cutter.start()
            stack.callback(cutter.cancel)
            connection = stack.enter_context(closing(http.client.HTTPConnection(target.host, target.port)))
            connection.default_port = 443 if target.secure else 80
            connection.sock = self._tls.wrap_socket(plain, server_hostname=target.host) if target.secure else plain
            connection.request("POST", target.path, body, headers)
            with connection.getresponse() as reply:
                if time.monotonic() >= deadline:
                    raise TimeoutError
                return reply.status, reply.getheader("retry-after", "")


def _connect(addresses: list[str], port: int, deadline: float) -> socket.socket:
    def to(address: str) -> socket.socket:
        return socket.create_connection((address, port), min(_CONNECT_SECONDS, max(deadline - time.monotonic(), 0.001)))

    for address in addresses[:-1]:
        with suppress(OSError):
            return to(address)
    return to(addresses[-1])


def _cut(connection: socket.socket) -> None:
    with suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)


def _describe(error: Exception) -> str:
    match error:
        case InvalidRequest():
            return error.message
        case ssl.SSLCertVerificationError():
            return f"The certificate was refused: {error.verify_message}."
        case OSError():
            return f"The connection failed: {error.strerror or error}."
        case _:
            return "The reply was not HTTP."


def _wait(retry_after: str) -> float | None:
    """The header holds seconds or a date."""
    with suppress(ValueError, OverflowError):
        if retry_after.strip().isdigit():
            return float(int(retry_after))
        return parsedate_to_datetime(retry_after).replace(tzinfo=UTC).timestamp() - time.time()
    return None

"""uvicorn's HTTP, with a time limit on what a client sends while none of its requests is being served.

uvicorn's only timer is for a silent connection after a reply, and any byte stops it. `api/gate.py` paces a body.
"""

import asyncio
import json

import h11
from uvicorn.protocols.http.h11_impl import H11Protocol

from citewell.clock import new_id

HEADER_SECONDS = 20


class TimedProtocol(H11Protocol):
    _timer: asyncio.TimerHandle | None = None
    _timed_after: object = None
    """The request that was the connection's last when the timer started."""

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._keep_time()

    def data_received(self, data: bytes) -> None:
        super().data_received(data)
        self._keep_time()

    def connection_lost(self, exc: Exception | None) -> None:
        self._stop_timer()
        super().connection_lost(exc)

    def _keep_time(self) -> None:
        """The limit also holds for the rest of a body that has been refused."""
        if self.cycle is not self._timed_after:
            self._stop_timer()
        if self._timer is None and (self.cycle is None or self.cycle.response_complete):
            self._timer, self._timed_after = self.loop.call_later(HEADER_SECONDS, self._time_out), self.cycle

    def _stop_timer(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer = None

    def _time_out(self) -> None:
        if self.cycle is not self._timed_after or self.transport.is_closing():
            return
        if self.conn.our_state is h11.IDLE and self.conn.trailing_data[0]:
            message = f"The request's headers took more than {HEADER_SECONDS} seconds. Send it again."
            error = {"code": "request_timeout", "message": message, "retryable": True, "request_id": new_id("req")}
            body = json.dumps({"error": error})
            head = f"content-type: application/json\r\ncontent-length: {len(body)}\r\nconnection: close"
            self.transport.write(f"HTTP/1.1 408 Request Timeout\r\n{head}\r\n\r\n{body}".encode())
        self.transport.close()

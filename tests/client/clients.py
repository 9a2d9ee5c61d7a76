"""Clients for the tests' servers, and a proxy that behaves as a gateway in front of one does."""

import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

import httpx

from citewell import AsyncClient, Client


def client_of(api, **options):
    return Client(api.url, api.key, headers={"Host": api.host} if api.host else {}, **options)


def async_client_of(api, **options):
    return AsyncClient(api.url, api.key, headers={"Host": api.host} if api.host else {}, **options)


def tools_of(api):
    from citewell.assistants.calls import Caller
    from citewell.assistants.tools import tool_server

    caller = Caller(async_client_of(api))
    return tool_server(lambda _: caller)


def new_name():
    return f"test/c{uuid.uuid4().hex[:12]}"


class Seen(NamedTuple):
    method: str
    path: str
    headers: dict
    size: int


LOSE_REPLY = object()


class Gateway:
    """Serves `target` below the stage /v1.

    `interfere(request)` may return `(status, headers, body)` to reply itself, or LOSE_REPLY to pass the request on
    and then hang up.
    """

    def __init__(self, target=None, interfere=lambda _: None):
        self.seen, self.interfere = [], interfere
        self._http = httpx.Client(timeout=120, trust_env=False)
        gateway = self

        class Handler(BaseHTTPRequestHandler):
            def relay(self):
                body = self.rfile.read(int(self.headers.get("content-length", 0)))
                headers = {name.lower(): value for name, value in self.headers.items() if name.lower() != "host"}
                request = Seen(self.command, self.path, headers, len(body))
                gateway.seen.append(request)
                reply = scripted = gateway.interfere(request)
                if not isinstance(scripted, tuple):
                    assert self.path.startswith("/v1/")
                    headers = headers | ({"host": target.host} if target.host else {})
                    url = target.url + self.path.removeprefix("/v1")
                    real = gateway._http.request(self.command, url, headers=headers, content=body)
                    kept = {name: real.headers[name] for name in ("location", "retry-after") if name in real.headers}
                    reply = real.status_code, kept, real.content
                if scripted is not LOSE_REPLY:
                    self.send_response(reply[0])
                    for name, value in {"content-length": len(reply[2]), **reply[1]}.items():
                        self.send_header(name, value)
                    self.end_headers()
                    self.wfile.write(reply[2])

            do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = relay

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()

    def once(self, part_of_path, *replies):
        """The next requests that have this in their path get these replies."""
        left = list(replies)
        self.interfere = lambda request: left.pop(0) if left and part_of_path in request.path else None

    def sent(self, method, part_of_path):
        return [request for request in self.seen if request.method == method and part_of_path in request.path]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()
        self._http.close()

"""A scripted OpenAI-compatible endpoint and SearXNG stand-in, on loopback.

    with ModelEndpoint() as endpoint:
        endpoint.script(Failure(429), "It was the disk [[SRC:0001]].")
        server = start(env=endpoint.env())

Scripted replies are used once each, in order. After them `endpoint.default` answers: it quotes the first source.
A reply is a string, one of the classes below, or a function from the `Request` to one of those.
"""

import json
import re
import select
import sys
import threading
import zlib
from collections import defaultdict, deque
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from citewell.models.catalog import Models
from citewell.settings import ModelSettings, Settings

INPUT_TOKENS, OUTPUT_TOKENS = 100, 10
_ROUTES = {"/v1/chat/completions": "chat", "/v1/embeddings": "embeddings", "/search": "search"}


@dataclass
class Request:
    route: str
    headers: dict
    body: dict
    query: dict = field(default_factory=dict)
    at_once: int = 0
    """How many requests were open when it came, itself included."""
    abandoned: threading.Event = field(default_factory=threading.Event)
    """Set when the caller closes the connection while the reply is held."""

    @property
    def system(self):
        return self.body["messages"][0]["content"]

    @property
    def user(self):
        content = self.body["messages"][-1]["content"]
        return content if isinstance(content, str) else content[0]["text"]

    def fenced(self, tag="source"):
        """What the prompt has inside each `<tag id="...">`, by id."""
        return dict(re.findall(rf'<{tag} id="([^"]+)">\n(.*?)\n</{tag}>', self.user, re.DOTALL))

    def marker_of(self, phrase):
        return next(marker for marker, text in self.fenced().items() if phrase in text)


@dataclass
class Message:
    """A chat reply with more than plain content."""

    content: object
    finish_reason: str = "stop"
    fields: dict = field(default_factory=dict)


@dataclass
class Failure:
    status: int
    message: str = "Refused."
    headers: dict = field(default_factory=lambda: {"retry-after-ms": "1"})
    code: str | None = None


@dataclass
class Raw:
    """A 200 with exactly this body."""

    body: bytes


class Drip:
    """A 200 whose body comes a byte at a time, and never ends."""


@dataclass
class Flood:
    """A body that comes as fast as it is read, and never ends."""

    status: int = 200
    headers: dict = field(default_factory=dict)


@dataclass
class Held:
    """Hangs until `release()`, then replies with `then`, or with the default. `reached` is set on arrival."""

    then: object = None
    reached: threading.Event = field(default_factory=threading.Event)
    released: threading.Event = field(default_factory=threading.Event)

    def release(self):
        self.released.set()


def quote_first_source(request):
    for marker, text in request.fenced().items():
        return f"{' '.join(text.partition(chr(10) * 2)[2].split()[:40])} {marker}"
    return "NOT_FOUND"


def embedding(text, model, dimension):
    """Hashed words, so that texts that share words are close, and two models disagree."""
    vector = [0.0] * dimension
    for word in re.findall(r"\w+", text.lower()):
        vector[zlib.crc32(f"{model} {word}".encode()) % dimension] += 1
    return vector


class ModelEndpoint:
    def __init__(self):
        self.default = quote_first_source
        self.embeddings = None
        """When set, it answers calls for embeddings as `default` does for chat. `None` stands for the vectors."""
        self.refused_parameters = set()
        self.max_inputs = None
        self.dimension = 256
        self.web_results = []
        self.requests = []
        self.most_at_once = 0
        self._at_once = 0
        self._scripts = defaultdict(deque)
        self._lock = threading.Lock()
        self._closed = False
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.endpoint = self
        self.root = f"http://127.0.0.1:{self._server.server_port}"
        self.url = f"{self.root}/v1"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        self._closed = True
        self._server.shutdown()
        self._server.server_close()

    def script(self, *replies, route="chat"):
        """`route` is `chat`, `embeddings` or `search`. `None` stands for the usual reply."""
        self._scripts[route].extend(replies)

    def reset(self):
        self._scripts.clear()
        self.requests.clear()
        self.default, self.embeddings = quote_first_source, None

    def sent(self, route="chat", model=None):
        return [r for r in self.requests if r.route == route and model in (None, r.body.get("model"))]

    def env(self, *roles):
        """Environment variables that turn roles on (default `openai`). Each role's model is named after it."""
        return {"OPENAI_BASE_URL": self.url} | {f"{role.upper()}_MODEL": role for role in roles or ["openai"]}

    def model_settings(self, *roles, **settings):
        named = {f"{role}_model": role for role in roles or ["openai"]}
        return ModelSettings(**{"openai_base_url": self.url, "openai_api_key": None} | named | settings)

    def models(self, *roles, **settings):
        return Models(Settings(models=self.model_settings(*roles, **settings)))

    def _reply(self, request, connection):
        with self._lock:
            self.requests.append(request)
            self._at_once += 1
            request.at_once = self._at_once
            self.most_at_once = max(self.most_at_once, self._at_once)
            script = self._scripts[request.route]
            reply = script.popleft() if script else self.embeddings if request.route == "embeddings" else None
        try:
            if refused := self.refused_parameters & request.body.keys():
                return Failure(400, f"Unsupported parameter: '{min(refused)}'.")
            while reply is None or callable(reply) or isinstance(reply, Held):
                if isinstance(reply, Held):
                    if not self._hold(reply, request, connection):
                        return None
                    reply = reply.then
                else:
                    reply = reply(request) if reply else self._usual(request)
            return reply
        finally:
            with self._lock:
                self._at_once -= 1

    def _hold(self, held, request, connection):
        held.reached.set()
        while not held.released.wait(0.01):
            if self._closed or select.select([connection], [], [], 0)[0]:
                request.abandoned.set()
                return False
        return True

    def _usual(self, request):
        if request.route == "chat":
            return self.default
        if request.route == "search":
            return {"results": self.web_results}
        texts = request.body["input"]
        if self.max_inputs and len(texts) > self.max_inputs:
            return Failure(400, f"batch size is invalid, it should not be larger than {self.max_inputs}.")
        dimension = request.body.get("dimensions", self.dimension)
        data = [{"index": i, "embedding": embedding(t, request.body["model"], dimension)} for i, t in enumerate(texts)]
        return {"data": data, "usage": {"prompt_tokens": len(texts)}}


class _Server(ThreadingHTTPServer):
    request_queue_size = 256

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self._answer(dict(parse_qsl(urlsplit(self.path).query)))

    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        self._answer(json.loads(body) if "json" in self.headers["content-type"] else dict(parse_qsl(body.decode())))

    def _answer(self, body):
        route = _ROUTES.get(urlsplit(self.path).path)
        request = Request(route, {name.lower(): value for name, value in self.headers.items()}, body)
        request.query = dict(parse_qsl(urlsplit(self.path).query))
        reply = self.server.endpoint._reply(request, self.connection) if route else Failure(404)
        match Message(reply) if isinstance(reply, str) else reply:
            case Message(content, finish_reason, fields):
                choice = {
                    "message": {"role": "assistant", "content": content, **fields},
                    "finish_reason": finish_reason,
                }
                usage = {"prompt_tokens": INPUT_TOKENS, "completion_tokens": OUTPUT_TOKENS}
                self._send(200, json.dumps({"choices": [choice], "usage": usage}).encode())
            case Failure(status, message, headers, code):
                self._send(status, json.dumps({"error": {"message": message, "code": code}}).encode(), headers)
            case Drip():
                self._send(200, b"", {"content-length": 10**6})
                while not self.server.endpoint._closed and not select.select([self.connection], [], [], 0.05)[0]:
                    self.wfile.write(b" ")
            case Flood(status, headers):
                self._send(status, b"", {"content-length": 2**40} | headers)
                encode = zlib.compressobj(wbits=31).compress if "content-encoding" in headers else bytes
                while not self.server.endpoint._closed:
                    self.wfile.write(encode(b" " * 2**16))
            case Raw(content):
                self._send(200, content)
            case dict():
                self._send(200, json.dumps(reply).encode())

    def _send(self, status, content, headers=None):
        self.send_response(status)
        for name, value in {
            "content-type": "application/json",
            "content-length": len(content),
            **(headers or {}),
        }.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass

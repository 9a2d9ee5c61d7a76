"""Real sources on loopback: a web site, and a git repository behind git's own HTTP backend."""

import base64
import hashlib
import os
import shutil
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

import pytest

from tests.servers import FINAL, ok
from tests.waiting import until

needs_git = pytest.mark.skipif(not shutil.which("git"), reason="needs git, to serve a repository")


class Asked(NamedTuple):
    path: str
    headers: dict
    status: int
    size: int


class Server:
    """`scripted` has replies by path, each `(status, headers, body)` or a function that gives one, or None."""

    def __init__(self, tls=None):
        self.asked, self.scripted = [], {}
        server = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def answer(self):
                headers = {name.lower(): value for name, value in self.headers.items()}
                body = self.rfile.read(int(headers.get("content-length", 0)))
                reply = server.scripted.get(self.path) or server.scripted.get("*")
                reply = reply(self.path) if callable(reply) else reply
                status, sent, data = reply or server.reply(self.command, self.path, headers, body)
                server.asked.append(Asked(self.path, headers, status, len(data)))
                self.send_response(status)
                for name, value in {"content-length": len(data), **sent}.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(data)
                self.close_connection = int(sent.get("content-length", 0)) > len(data)

            do_GET = do_POST = answer

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.handle_error = lambda *_: None
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.port = self._server.server_port
        self.origin = f"http://127.0.0.1:{self.port}"
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()

    def reply(self, method, path, headers, body):
        return 404, {}, b""

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()


def redirect(to, status=302):
    return status, {"location": to}, b""


def page(text, *links):
    return f"<html><body><p>{text}</p>{''.join(f'<a href={link!r}>more</a>' for link in links)}</body></html>"


class Site(Server):
    """`pages` has text or bytes by path. Each has an ETag."""

    def __init__(self, pages=None, tls=None):
        super().__init__(tls)
        self.pages = dict(pages or {})

    def reply(self, method, path, headers, body):
        if (data := self.pages.get(path)) is None:
            return 404, {}, b""
        data = data if isinstance(data, bytes) else data.encode()
        etag = f'"{hashlib.sha256(data).hexdigest()[:16]}"'
        kinds = {"xml": "application/xml", "txt": "text/plain", "gz": "application/gzip", "png": "image/png"}
        kind = (kinds | {"md": "text/markdown"}).get(path.rpartition(".")[2], "text/html; charset=utf-8")
        return (
            (304, {}, b"")
            if headers.get("if-none-match") == etag
            else (200, {"etag": etag, "content-type": kind}, data)
        )

    def fetched(self):
        """The pages that were sent whole since the last call."""
        paths = {asked.path for asked in self.asked if asked.status == 200} - {"/robots.txt"}
        self.asked.clear()
        return paths


class Repository(Server):
    def __init__(self, folder, files=None, token=None):
        super().__init__()
        self.folder, self.token, self.url = folder / "handbook", token, f"{self.origin}/handbook/.git"
        self.folder.mkdir()
        self.git("init", "--quiet", "--initial-branch", "main")
        if files:
            self.commit(files)

    def git(self, *arguments, env=None, **options):
        sealed = {"PATH": os.environ["PATH"], "HOME": str(self.folder.parent), "GIT_CONFIG_NOSYSTEM": "1"}
        command = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.com", *arguments]
        return subprocess.run(
            command, cwd=self.folder, env=sealed | (env or {}), capture_output=True, check=True, **options
        ).stdout

    def commit(self, files):
        """A text of None deletes its file."""
        for name, text in files.items():
            path = self.folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.unlink() if text is None else path.write_bytes(text if isinstance(text, bytes) else text.encode())
        self.git("add", "--all")
        self.git("commit", "--quiet", "--allow-empty", "--message", "Change")
        return self.git("rev-parse", "HEAD").decode().strip()

    def reply(self, method, path, headers, body):
        given = base64.b64decode(headers.get("authorization", "").removeprefix("Basic ")).decode()
        if self.token and given.partition(":")[2] != self.token:
            return 401, {}, f"Refused: {given}".encode()
        route, _, query = path.partition("?")
        env = {"GIT_PROJECT_ROOT": str(self.folder.parent), "GIT_HTTP_EXPORT_ALL": "1", "REQUEST_METHOD": method}
        env |= {"PATH_INFO": route, "QUERY_STRING": query, "CONTENT_TYPE": headers.get("content-type", "")}
        head, _, data = self.git("http-backend", env=env, input=body).partition(b"\r\n\r\n")
        sent = {name.lower(): value for name, value in (line.split(": ", 1) for line in head.decode().splitlines())}
        return int(sent.pop("status", "200")[:3]), sent, data


class Connected:
    """A connector in a collection, as a caller works it. Each call waits for the sync that it starts."""

    def __init__(self, collection, type, url, **fields):
        self.collection = collection
        made = ok(collection.post("/connectors", json={"type": type, "url": url, **fields}), 201)
        self.id, self.route = made["id"], f"/connectors/{made['id']}"
        self.first = self.wait()

    @classmethod
    def existing(cls, collection):
        """The one that the collection has."""
        found = cls.__new__(cls)
        [one] = ok(collection.get("/connectors"))["items"]
        found.collection, found.id, found.route = collection, one["id"], f"/connectors/{one['id']}"
        return found

    def get(self):
        return ok(self.collection.get(self.route))

    def wait(self):
        """Its `last_sync`, once the files are ready too."""
        last = until(lambda: (one := self.get())["job_id"] is None and one, what="the sync")["last_sync"]
        self.collection.settle()
        return last

    def sync(self):
        self.job = ended(self.collection, ok(self.collection.post(f"{self.route}:sync"), 202))
        return self.wait()

    def patch(self, **changes):
        ok(self.collection.patch(self.route, json=changes))
        return self.wait()


def ended(collection, job):
    return until(lambda: (now := ok(collection.get(f"/jobs/{job['id']}")))["status"] in FINAL and now, what="the job")


def files_of(collection):
    return {file["path"]: file for file in ok(collection.get("/files", params={"limit": 1000}))["items"]}


def counts(last_sync):
    kinds = ("added", "changed", "renamed", "deleted", "unchanged", "skipped", "failed")
    return {kind: last_sync[kind] for kind in kinds if last_sync[kind]}

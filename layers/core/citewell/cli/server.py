"""Runs the HTTP application on local storage."""

import gc
import logging
import os
import resource
import signal
import socket
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import uvicorn
from fastapi import FastAPI
from platformdirs import user_data_path
from pydantic import SecretStr

from citewell.access.keys import new_secret
from citewell.api.app import create_app
from citewell.errors import CitewellError
from citewell.local.home import open_local
from citewell.local.http import TimedProtocol
from citewell.local.indexing import LOG_FORMAT
from citewell.models.download import fetch_all
from citewell.settings import load_settings

_OPEN_FILES = 10_240


def run_server(host: str, port: int, data_dir: Path | None) -> None:
    logging.basicConfig(level=logging.WARNING, format=LOG_FORMAT)
    _favour_requests()
    _allow_many_connections()
    data_dir = data_dir or user_data_path("citewell")
    settings = load_settings()
    fetch_all(settings)
    listener = listen(host, port)
    key_file = data_dir / "cluster-key"
    is_new = not settings.cluster_key and not key_file.exists()
    if not settings.cluster_key:
        secret = new_secret() if is_new else key_file.read_text().strip()
        settings = settings.model_copy(update={"cluster_key": SecretStr(secret)})
    with listener, open_local(data_dir, settings, index_apart=True) as services:
        if is_new:
            _keep(key_file, secret)
            print(f"Your cluster key, shown this once and kept in {key_file}:\n\n    {secret}\n")
        server = http_server(create_app(services))
        shown = f"[{host}]" if ":" in host else host
        url = f"http://{shown}:{listener.getsockname()[1]}"
        print(
            f"Citewell is serving {data_dir} at {url}\nConsole: {url}/console/   API reference: {url}/docs", flush=True
        )
        # uvicorn raises the signal again once it has stopped. This way the data folder is closed first.
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
        server.run([listener])


@contextmanager
def private_server(data_dir: Path) -> Iterator[tuple[str, str]]:
    """A server on a free loopback port, in this process. Gives its URL and a key that is kept nowhere."""
    key = new_secret()
    settings = load_settings().model_copy(update={"cluster_key": SecretStr(key)})
    fetch_all(settings)
    with listen("127.0.0.1", 0) as listener, open_local(data_dir, settings) as services:
        server = http_server(create_app(services))
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}", key
        finally:
            server.should_exit = True
            thread.join()


def listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=2048
        )
    except OSError as error:
        raise CitewellError(
            f"Cannot listen on {host}:{port}: {error.strerror}. Choose another --host or --port."
        ) from None
    # Connections inherit this. Without it, a reply's body waits 40 ms for the client to acknowledge its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def http_server(app: FastAPI) -> uvicorn.Server:
    # URLs hold upload tokens and principals, so there is no access log.
    options = {"access_log": False, "log_config": None, "timeout_graceful_shutdown": 3, "timeout_keep_alive": 75}
    return uvicorn.Server(uvicorn.Config(app, http=TimedProtocol, lifespan="off", **options))  # type: ignore[arg-type]


def _favour_requests() -> None:
    """Requests share the interpreter with runs and with the recording of uploads, which make many objects."""
    # A request takes the interpreter lock dozens of times, and by default waits up to 5 ms for each.
    sys.setswitchinterval(0.0002)
    # A full collection stops every thread.
    gc.set_threshold(20_000, 20, 20)


def _allow_many_connections() -> None:
    """Each connection holds a file descriptor or two, and the usual limit is as low as 256."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _OPEN_FILES if hard == resource.RLIM_INFINITY else min(_OPEN_FILES, hard)
    if 0 <= soft < wanted:
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def _keep(key_file: Path, secret: str) -> None:
    draft = key_file.with_suffix(".new")
    with open(draft, "w", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
        file.write(secret + "\n")
        file.flush()
        os.fsync(file.fileno())
    draft.replace(key_file)

"""llama.cpp's server on loopback, with the model that LLAMA_MODEL names."""

import os
import socket
import subprocess
import time
from contextlib import contextmanager

import httpx


@contextmanager
def llama_server(options):
    """Gives its base URL."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    options = f"--host 127.0.0.1 --port {port} --ctx-size 2048 --parallel 1 {options}"
    command = [os.environ["LLAMA_SERVER"], "--model", os.environ["LLAMA_MODEL"], "--log-disable", *options.split()]
    with subprocess.Popen(command) as server:
        try:
            while not is_up(f"http://127.0.0.1:{port}/health"):
                assert server.poll() is None, "llama-server ended before it was ready"
                time.sleep(0.2)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.kill()


def is_up(health):
    try:
        return httpx.get(health).is_success
    except httpx.TransportError:
        return False

"""Real servers for tests, and a thin HTTP client that knows only the public routes."""

import os
import re
import subprocess
import sys
import threading
import uuid
from contextlib import ExitStack, contextmanager
from unittest import mock

import httpx

from tests.waiting import until

CLUSTER_KEY = "cw_test_cluster_key"
ON_LOOPBACK = {"CITEWELL_WEBHOOK_ALLOW_PRIVATE": "true", "CITEWELL_CONNECTOR_ALLOW_LOCAL": "true"}
FINAL = ("succeeded", "failed", "canceled")
_SETTINGS = re.compile(r"(OPENAI|EXTRACTION|RELATIONSHIP|VISION|EMBEDDING|CITEWELL(?!_MODEL_DIR|_TEST))_")


def environment(env=None):
    """This process's environment, less any settings that the developer has for real use."""
    inherited = {name: value for name, value in os.environ.items() if not _SETTINGS.match(name)}
    return inherited | {"CITEWELL_CLUSTER_KEY": CLUSTER_KEY} | {name: str(value) for name, value in (env or {}).items()}


def ok(response, *statuses):
    assert response.status_code in (statuses or range(200, 300)), f"{response.status_code} {response.text}"
    return response.json() if response.content else None


def refused(response, status, code=None):
    """The error of an Engine API reply, checked for its shape."""
    assert response.status_code == status, f"{response.status_code} {response.text}"
    error = response.json()["error"]
    assert set(error) == {"code", "message", "retryable", "request_id"}
    assert code in (None, error["code"]), error
    return error


class Api:
    """`get`, `post`, `put`, `patch`, `delete` and `request` are httpx's, below `prefix`."""

    services = None

    def __init__(self, url, key=CLUSTER_KEY, host=None, prefix="", http=None):
        self.url, self.key, self.host, self.prefix = url.rstrip("/"), key, host, prefix
        self.http = http or httpx.Client(timeout=120, trust_env=False)

    def request(self, method, path="", headers=None, **options):
        sent = {"Authorization": f"Bearer {self.key}"} if self.key else {}
        sent |= {"Host": self.host} if self.host else {}
        options.setdefault("follow_redirects", True)
        return self.http.request(method, self.url + self.prefix + path, headers=sent | (headers or {}), **options)

    def __getattr__(self, method):
        if method not in ("get", "post", "put", "patch", "delete"):
            raise AttributeError(method)
        return lambda path="", **options: self.request(method.upper(), path, **options)

    def using(self, key):
        return type(self)(self.url, key, self.host, self.prefix, self.http)

    @property
    def root(self):
        return Api(self.url, self.key, self.host, "", self.http)

    def new_key(self, *permissions, **fields):
        body = {"name": "test key", "permissions": list(permissions or ["read"])} | fields
        return ok(self.root.post("/api/admin/api-keys", json=body))

    def with_new_key(self, *permissions, **fields):
        return self.using(self.new_key(*permissions, **fields)["key"])

    def at(self, full_name):
        namespace, name = full_name.split("/")
        return CollectionApi(self.url, self.key, self.host, f"/namespaces/{namespace}/collections/{name}", self.http)

    def collection(self, files=None, name=None, **settings):
        """A new collection, with these files (path: text) ready."""
        collection = self.at(name or f"test/c{uuid.uuid4().hex[:12]}")
        ok(collection.put(json=settings))
        if files:
            collection.add(files)
        return collection

    def task(self, task_id):
        """The task, once it has ended."""

        def ended():
            task = ok(self.root.get(f"/api/tasks/{task_id}"))
            return task if task["status"] in ("completed", "failed") else None

        return until(ended, what=f"task {task_id}")


class CollectionApi(Api):
    @property
    def full_name(self):
        return "/".join(self.prefix.split("/")[2::2])

    def upload(self, path, data, **fields):
        return self.post("/files", files={"file": (path.rpartition("/")[2], data)}, data={"path": path, **fields})

    def add(self, files, **fields):
        """Takes {path: text} or a list of batch items. Waits until they are processed, and returns them by path."""
        items = files if isinstance(files, list) else [{"path": path, "text": text} for path, text in files.items()]
        batch = ok(self.post("/files:batch", json={"files": [fields | item for item in items]}), 202)
        self.settle()
        return {file["path"]: file for file in batch["files"]}

    def settle(self, seconds=90):
        def settled():
            counts = ok(self.get())["files"]
            return None if counts["pending"] or counts["processing"] else counts

        return until(settled, seconds, "the files to be processed")

    def file(self, file_id):
        return ok(self.get(f"/files/{file_id}"))

    def search(self, query, **fields):
        return ok(self.post("/search", json={"query": query, **fields}))["results"]

    def paths(self, query, **fields):
        return list(dict.fromkeys(result["path"] for result in self.search(query, **fields)))

    def start(self, query, key=None, **fields):
        headers = {"Idempotency-Key": key or uuid.uuid4().hex}
        return self.post("/research", json={"query": query, **fields}, headers=headers)

    def run(self, run_id):
        return ok(self.get(f"/research/{run_id}"))

    def wait(self, run_id, seconds=90):
        return until(lambda: (run := self.run(run_id))["status"] in FINAL and run, seconds, f"run {run_id}")

    def research(self, query, **fields):
        """The finished run, with the citation promises checked."""
        run = self.wait(ok(self.start(query, **fields), 202)["id"])
        assert run["status"] == "succeeded", run["error"]
        self.check_citations(run)
        return run

    def check_citations(self, run):
        sources = run["sources"] or {}
        assert set(re.findall(r"\[(\[SRC:\d+\])\]", run["answer"])) == {n for n in sources if sources[n]["is_cited"]}
        assert list(sources) == [f"[SRC:{number:04}]" for number in range(1, len(sources) + 1)]
        scores = [source["score"] for source in sources.values()]
        assert scores == sorted(scores, reverse=True)
        assert all(0 <= score <= 1 for score in scores)
        reader = self.using(os.environ.get("CITEWELL_TEST_KEY", CLUSTER_KEY))
        for source in list(sources.values())[:12]:
            if source["file_id"]:
                text, where = (
                    reader.get(f"/files/{source['file_id']}/text").content.decode(),
                    source["evidence"]["location"],
                )
                assert text[where["char_start"] : where["char_end"]] == source["evidence"]["text"]


def cited(run):
    """The paths that an answer cites, best first."""
    return list(dict.fromkeys(source["path"] for source in run["sources"].values() if source["is_cited"]))


@contextmanager
def serving(data_dir, env=None):
    """Local mode behind real HTTP, in this process. `.services` reaches what no route does, such as the cleanup."""
    from citewell.api.app import create_app
    from citewell.cli.server import http_server, listen
    from citewell.local.home import open_local
    from citewell.settings import load_settings

    with mock.patch.dict(os.environ, environment(env), clear=True):
        settings = load_settings()
    with ExitStack() as stack:
        services = stack.enter_context(open_local(data_dir, settings))
        listener = stack.enter_context(listen("127.0.0.1", 0))
        api = Api(f"http://127.0.0.1:{listener.getsockname()[1]}")
        api.services = services
        server = http_server(create_app(services))
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            yield api
        finally:
            api.http.close()
            server.should_exit = True
            thread.join(10)


class ServerProcess:
    """`citewell serve` as a user runs it. After `kill`, `start` serves the same folder on the same port."""

    def __init__(self, data_dir, env=None, command=(sys.executable, "-m", "citewell")):
        self.data_dir, self.env, self.command = data_dir, environment(env), command
        self.port, self.process, self.api, self.printed = 0, None, None, ""

    def start(self):
        arguments = [*self.command, "serve", "--port", str(self.port), "--data-dir", str(self.data_dir)]
        self.process = subprocess.Popen(arguments, env=self.env, stdout=subprocess.PIPE, text=True)
        self.printed = ""
        while not (found := re.search(r"at (http://\S+:(\d+))", self.printed)):
            line = self.process.stdout.readline()
            assert line, f"the server ended with {self.process.wait()}: {self.printed}"
            self.printed += line
        self.port = int(found[2])
        self.api = self.api or Api(found[1])
        return self.api

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.process.stdout.close()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()

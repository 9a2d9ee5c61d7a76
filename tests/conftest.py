import os
import signal
from contextlib import ExitStack
from functools import lru_cache
from itertools import count

import httpx
import pytest
from hypothesis import HealthCheck, settings

from citewell.models.catalog import Models
from citewell.models.encoder import Encoder
from citewell.settings import ModelSettings, Settings
from tests.model_endpoint import ModelEndpoint
from tests.search.indexing import Index
from tests.servers import ON_LOOPBACK, Api, serving
from tests.webhooks.receiver import Receiver

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
# A test run that a shell started in the background ignores Ctrl-C, and the commands that it starts would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


_run_model = Encoder.outputs


@lru_cache(maxsize=20_000)
def _remembered(encoder, ids, types):
    return _run_model(encoder, list(ids), list(types))


@pytest.fixture(autouse=True)
def each_input_once(request, monkeypatch):
    """Many tests give the real models the same few texts. The models' own tests run them every time."""
    if request.path.parent.name != "models":
        monkeypatch.setattr(Encoder, "outputs", lambda own, ids, types: _remembered(own, tuple(ids), tuple(types)))


@pytest.fixture(scope="session")
def api(tmp_path_factory):
    """A shared server with no language model: the deployed stack when CITEWELL_TEST_URL is set, else local mode."""
    if url := os.environ.get("CITEWELL_TEST_URL"):
        # Each further request at once is a cold start, which takes the emulator seconds.
        http = httpx.Client(timeout=120, trust_env=False, limits=httpx.Limits(max_connections=3))
        yield Api(url, os.environ["CITEWELL_TEST_KEY"], os.environ.get("CITEWELL_TEST_HOST"), http=http)
        return
    with serving(tmp_path_factory.mktemp("shared-server"), ON_LOOPBACK) as api:
        yield api


@pytest.fixture
def serve(tmp_path):
    """Starts a local server of the test's own, with these settings."""
    if os.environ.get("CITEWELL_TEST_URL"):
        pytest.skip("it starts a local server, which says nothing of the stack")
    numbers = count()
    with ExitStack() as stack:
        yield lambda env=None: stack.enter_context(serving(tmp_path / f"data-{next(numbers)}", env))


@pytest.fixture
def endpoint():
    with ModelEndpoint() as endpoint:
        yield endpoint


@pytest.fixture(scope="session")
def models():
    return Models(Settings(local_embedder="english", models=ModelSettings.model_construct()))


@pytest.fixture
def index(tmp_path, models):
    return Index(tmp_path, models)


@pytest.fixture(scope="module")
def shared_index(tmp_path_factory, models):
    return Index(tmp_path_factory.mktemp("index"), models)


@pytest.fixture
def receiver():
    with Receiver() as receiver:
        yield receiver

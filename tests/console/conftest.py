from pathlib import Path

import pytest

from tests.console.browser import AXE, CHROMIUM, DESKTOP, Console, chromium
from tests.servers import ON_LOOPBACK, ok, serving

INCIDENTS = Path(__file__).parents[2] / "examples" / "incidents"


@pytest.fixture(scope="package")
def tab():
    """Not for the whole session: while Playwright runs, no other test could start an event loop."""
    if not CHROMIUM:
        pytest.skip("needs Chromium on PATH (Debian's package is `chromium`)")
    with chromium() as browser:
        yield browser.new_page(reduced_motion="reduce")


@pytest.fixture(scope="package")
def server(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("console-server"), ON_LOOPBACK) as api:
        yield api


@pytest.fixture(scope="package")
def incidents(server):
    collection = server.collection(name="acme/incidents")
    for path in INCIDENTS.iterdir():
        ok(collection.upload(f"/{path.name}", path.read_bytes()))
    collection.settle()
    return collection


@pytest.fixture
def axe():
    if not AXE.exists():
        pytest.skip("needs axe-core, which `make lint-console` installs with npm")


@pytest.fixture
def open_console(tab):
    """Opens the console afresh. Every test also shows that no script failed and that no other host was asked."""
    console, allowed = Console(tab), []

    def open_console(api, at="", *, signed_in=True, bucket=None, viewport=DESKTOP):
        console.leave()
        console.url = api.url
        console.set_viewport_size(viewport)
        console.emulate_media(color_scheme="light")
        allowed.extend([f"{api.url}/", f"blob:{api.url}/", f"{bucket or api.url}/"])
        if signed_in:
            console.sign_in(api.key, at)
        return console

    with console.watching():
        yield open_console
        tab.unroute_all(behavior="ignoreErrors")
        console.leave()
    assert console.faults == []
    assert [request.url for request in console.requests if not request.url.startswith(tuple(allowed))] == []

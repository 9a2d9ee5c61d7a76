"""`kill -9` during a sync and an undo widens nothing, brings nothing back and loses nothing."""

import random
import time

import pytest

from tests.archives import export, fill, kept, library_of, restore, undo
from tests.connectors.sources import Connected, Site, ended, files_of
from tests.connectors.test_decisions import BOARD, BOTH, PAY, access, publish, route_of
from tests.servers import ON_LOOPBACK, ServerProcess, ok

pytestmark = pytest.mark.slow
KILLS = 3


def test_a_sync_that_is_killed_keeps_to_every_decision_and_still_holds_a_mass_deletion(tmp_path):
    dice = random.Random(KILLS)

    def state(number, gauges=40):
        files = {f"g{n}.md": f"Gauge {n} drifted by {number}." for n in range(gauges)}
        return files | {f"pay{number}.md": f"{PAY} Draft {number}.", "out.md": f"Unwanted, {number}."}

    def killed_sync():
        job = ok(collection.post(f"{connector.route}:sync"))
        time.sleep(dice.uniform(0, duration))
        server.kill()
        server.start()
        assert not [path for path, names in access(collection).items() if "pay" in path and names != BOARD]
        assert ended(collection, job)["status"] == "succeeded"
        return connector.wait()

    with Site() as site, ServerProcess(tmp_path, ON_LOOPBACK) as server:
        collection = server.api.collection(access_control="principals")
        connector = Connected(collection, "web", publish(site, state(0)), principals=BOTH)
        ok(collection.patch(route_of(collection, "/pay0.md"), json={"principals": BOARD}))
        ok(collection.delete(route_of(collection, "/out.md")))
        began = time.monotonic()
        ended(collection, ok(collection.post(f"{connector.route}:sync")))
        duration = 2 * (time.monotonic() - began)
        for number in range(1, KILLS):
            publish(site, state(number))
            killed_sync()
            expected = {f"/g{n}.md": BOTH for n in range(40)} | {f"/pay{number}.md": BOARD}
            assert access(collection) == expected
            assert {file["status"] for file in files_of(collection).values()} == {"ready"}
        publish(site, state(number, gauges=1))
        assert (killed_sync()["held"], access(collection)) == (39, expected)


def test_an_undo_that_is_killed_leaves_one_library_whole_and_the_other_kept(tmp_path):
    dice = random.Random(KILLS)
    with ServerProcess(tmp_path) as server:
        api = server.api
        fill(api)
        private = api.at("acme/private")
        restore(api, export(api), "replace")
        api.collection({"/since.md": "Added after the import."}, name="acme/since")
        ok(private.patch(route_of(private, "/hr.md"), json={"principals": BOARD}))
        api.task(ok(private.delete(route_of(private, "/ops.md"), params={"erase": True}))["id"])
        libraries, began = [library_of(api)], time.monotonic()
        undo(api)
        duration = time.monotonic() - began
        libraries.append(library_of(api))
        for number in range(KILLS):
            task_id = ok(api.post("/api/admin/import/undo"))["task_id"]
            time.sleep(dice.uniform(0, duration))
            server.kill()
            server.start()
            assert api.task(task_id)["status"] == "completed"
            assert (library_of(api), len(kept(api))) == (libraries[number % 2], 1)
            assert access(private) == {"/hr.md": BOARD}

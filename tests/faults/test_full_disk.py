"""Files that were accepted wait out a full disk, at whichever step it finds them."""

import errno
import resource
import time
from collections import Counter
from unittest import mock

import pytest

from citewell.local.blobs import on_disk
from citewell.local.machine import Retrier
from citewell.store.ports import StorageUnavailable
from citewell.work.leases import lease
from tests.reports import REPORTS, WHY
from tests.servers import ServerProcess, ok
from tests.waiting import until

STEPS = ("ingest.split", "ingest.parse", "ingest.embed", "ingest.publish")
TRIES = 40
"""More than any step is given for a fault of its own."""


def no_room(*_):
    with on_disk():
        raise OSError(errno.ENOSPC, "No space left on device")


def test_every_step_waits_for_room_and_a_hosted_model_is_paid_once(serve, endpoint, monkeypatch):
    monkeypatch.setattr(Retrier, "pause", lambda self, retries: 0.001)
    api, tries = serve(endpoint.env("embedding")), Counter()
    run_task, blobs = api.services.run_task, api.services.ports.blobs

    def on_a_full_disk(payload):
        tries[task := payload["task"]] += 1
        with monkeypatch.context() as patch:
            if task in STEPS and tries[task] <= TRIES:
                patch.setattr(blobs, "writer", no_room)
                if task == "ingest.split":
                    no_room()
            return run_task(payload)

    monkeypatch.setattr(api.services, "run_task", on_a_full_disk)
    assert api.collection(REPORTS).settle() == {"pending": 0, "processing": 0, "ready": len(REPORTS), "failed": 0}
    assert [tries[step] for step in STEPS] == [TRIES + 1] * len(STEPS)
    assert len(endpoint.sent("embeddings")) == 1


def test_the_keyword_index_reports_a_full_disk_as_one(api):
    collection = api.services.collections.get(api.collection(REPORTS).full_name)
    segments, [ref] = api.services.segments, api.services.index.pin(collection).segments
    files, limits = list(segments.files(ref)), resource.getrlimit(resource.RLIMIT_FSIZE)
    for room in (0, 600):
        with pytest.raises(StorageUnavailable, match="Free some disk"):
            try:
                resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
                segments.write("library/segment", files, ref.embedder)
            finally:
                resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def test_a_lease_that_could_not_be_given_back_is_free_at_once(api):
    table = api.services.ports.table
    failing = mock.Mock(wraps=table)
    with lease(failing, "pump") as fence:
        assert fence
        failing.transact.side_effect = StorageUnavailable("The disk is full.")
    with lease(table, "pump") as fence, lease(table, "pump") as second:
        assert (bool(fence), second) == (True, None)


@pytest.mark.soak
@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux, to limit another process's writes")
def test_forty_uploads_outlast_a_disk_that_is_full_for_longer_than_their_retries(tmp_path):
    with ServerProcess(tmp_path) as server:
        collection = server.api.collection()
        for number in range(40):
            ok(collection.upload(f"/{number}.md", f"{number}. {REPORTS['/incidents/checkout.md']}".encode()), 202)
        before = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (0, resource.RLIM_INFINITY))
        time.sleep(17)
        assert ok(collection.get())["files"]["ready"] < 40
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, before)
        until(lambda: ok(collection.get())["files"]["ready"] == 40, 50, "every file to be ready")
        assert len(collection.paths(WHY, limit=200)) == 40

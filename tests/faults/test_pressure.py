import resource
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.reports import REPORTS, WHY
from tests.servers import ServerProcess, cited, ok, refused


@pytest.mark.slow
def test_two_hundred_runs_started_at_once_all_finish_or_get_a_429(serve):
    collection = serve({"CITEWELL_MAX_ACTIVE_RUNS": 50}).collection(REPORTS)
    with ThreadPoolExecutor(100) as pool:
        replies = list(pool.map(lambda _: collection.start(WHY), range(200)))
    assert {reply.status_code for reply in replies} <= {202, 429}
    started = [reply.json()["id"] for reply in replies if reply.is_success]
    assert len(started) >= 50
    assert {collection.wait(run_id)["status"] for run_id in started} == {"succeeded"}


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux, to limit another process's writes")
def test_a_full_disk_gives_503_and_the_server_recovers(tmp_path):
    with ServerProcess(tmp_path) as server:
        collection = server.api.collection(REPORTS)
        collection.search(WHY)
        # As on a full disk, no write to any file succeeds.
        before = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (0, resource.RLIM_INFINITY))
        for reply in (
            collection.upload("/new.md", b"New."),
            collection.upload("/big.txt", b"x " * 10**6),
            collection.start(WHY, key="k"),
        ):
            assert refused(reply, 503, "temporarily_unavailable")["retryable"]
            assert reply.headers["Retry-After"]
        assert collection.paths(WHY)[0] == "/incidents/checkout.md"
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, before)
        ok(collection.upload("/new.md", b"New."), 202)
        assert collection.settle()["ready"] == 4
        assert cited(collection.wait(ok(collection.start(WHY, key="k"))["id"]))[0] == "/incidents/checkout.md"

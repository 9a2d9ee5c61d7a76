import os
import signal
import sys
from pathlib import Path

import pytest

from tests.servers import ServerProcess, ok
from tests.waiting import until

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it finds the process through /proc")


def indexers(server):
    children = [
        int(pid)
        for tasks in Path(f"/proc/{server.process.pid}/task").glob("*/children")
        for pid in tasks.read_text().split()
    ]
    return [pid for pid in children if b"local.indexing" in Path(f"/proc/{pid}/cmdline").read_bytes()]


def is_running(pid):
    stat = Path(f"/proc/{pid}/stat")
    return stat.exists() and stat.read_text().rpartition(") ")[2][0] != "Z"


def test_indexing_has_a_process_of_lower_priority_that_is_replaced_and_never_outlives_the_server(tmp_path):
    files = [{"path": f"/{number}.md", "text": f"Valve {number} leaked. " * 60} for number in range(20)]
    with ServerProcess(tmp_path) as server:
        collection = server.api.collection()
        ok(collection.post("/files:batch", json={"files": files}))
        [first] = until(lambda: indexers(server))
        until(lambda: os.getpriority(os.PRIO_PROCESS, first) > os.getpriority(os.PRIO_PROCESS, server.process.pid))
        os.kill(first, signal.SIGKILL)
        assert collection.settle()["ready"] == len(files)
        assert collection.paths("Valve 7 leaked")[0] == "/7.md"
        [second] = indexers(server)
    until(lambda: not is_running(second), what="the indexing process to end")

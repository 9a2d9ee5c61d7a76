import sqlite3
import threading
import time
from contextlib import closing
from unittest import mock

from citewell.app.services import Services
from citewell.local.home import open_local
from citewell.local.table import SqliteTable
from citewell.settings import Settings
from citewell.store.ports import Key, Put
from citewell.work.events import Launch
from citewell.work.leases import lease
from tests.waiting import until


def launch(name):
    return Launch(workflow="transfer", name=name, state={"job": name})


def test_opening_a_folder_takes_up_what_a_dead_process_left(tmp_path):
    with closing(SqliteTable(tmp_path / "citewell.sqlite")) as table:
        held = {"pk": "leases", "sk": "indexer", "holder": "dead", "until": time.time() + 3600}
        unreadable = launch("newer").item() | {"format": 99}
        table.transact(
            [Put(unreadable), launch("job_1").put(), Put(held), Put({"pk": "old", "sk": "old", "expires_at": 1})]
        )
    (half_written := tmp_path / "blobs" / ".unfinished" / "blob").parent.mkdir(parents=True)
    half_written.touch()
    with (
        mock.patch.object(Services, "run_task", return_value={"done": True}) as run_task,
        mock.patch.object(Services, "sweep") as sweep,
        open_local(tmp_path, Settings()) as services,
    ):
        table = services.ports.table
        until(lambda: run_task.called and sweep.called and not table.get(Key("old", "old")))
        with lease(table, "indexer") as fence:
            assert fence
    run_task.assert_called_once_with({"task": "job.step", "state": {"job": "job_1"}})
    assert not half_written.exists()
    with closing(sqlite3.connect(tmp_path / "citewell.sqlite")) as database:
        assert database.execute("SELECT count(*) FROM feed").fetchone() == (0,)


def test_closing_does_not_wait_for_a_long_task_which_goes_on_at_the_next_start(tmp_path, monkeypatch):
    monkeypatch.setattr("citewell.local.home._GRACE_SECONDS", 0.05)
    release = threading.Event()
    with mock.patch.object(Services, "run_task", side_effect=lambda _: {"done": release.wait(60)}) as run_task:
        with open_local(tmp_path, Settings()) as services:
            services.ports.table.transact([launch("job_1").put()])
            until(lambda: run_task.called)
        assert any(thread.name == "transfer" for thread in threading.enumerate())
        release.set()
        with open_local(tmp_path, Settings()):
            until(lambda: run_task.call_count == 2)

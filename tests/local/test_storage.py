import resource
import signal
import threading
from contextlib import contextmanager

import pytest

from citewell.errors import CitewellError, Unavailable
from citewell.local.blobs import FolderBlobs
from citewell.local.database import Database
from citewell.local.folder import FOLDER_FORMAT, own_folder
from citewell.local.queue import SqliteQueue
from citewell.local.table import SqliteTable
from citewell.store.ports import ABSENT, ConditionFailed, Key, Put
from tests.waiting import until


@pytest.fixture
def database(tmp_path):
    database = Database(tmp_path / "db")
    yield database
    database.close()


@contextmanager
def full_disk():
    """No file can grow past 4 MB: the operating system refuses the write, as it does when a disk is full."""
    limits, handler = resource.getrlimit(resource.RLIMIT_FSIZE), signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (4_000_000, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)


def test_a_full_disk_refuses_writes_keeps_what_was_stored_and_recovers(database):
    table, stored = SqliteTable(database), 0
    with full_disk():
        with pytest.raises(Unavailable, match="data folder"):
            for stored in range(100):
                table.transact([Put({"pk": "p", "sk": str(stored), "body": "x" * 300_000})])
        assert table.get(Key("p", str(stored - 1)))
    assert table.get(Key("p", str(stored))) is None
    table.transact([Put({"pk": "p", "sk": str(stored)})])
    assert all(table.get_many([Key("p", str(number)) for number in range(stored + 1)]))


def test_a_blob_that_does_not_fit_leaves_the_old_one_and_no_litter(tmp_path):
    blobs = FolderBlobs(tmp_path)
    blobs.put("a/b", b"old")
    with full_disk(), pytest.raises(Unavailable, match="data folder"):
        blobs.put("a/b", b"x" * 5_000_000)
    assert [path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()] == [b"old"]
    blobs.delete(["a/b"])
    assert not (tmp_path / "a").exists()


def test_a_read_does_not_wait_for_a_writer(database):
    table = SqliteTable(database)
    table.transact([Put({"pk": "p", "sk": "a"})])
    with database.transaction() as writer:
        writer.execute("DELETE FROM items")
        assert table.query("p").items == [{"pk": "p", "sk": "a"}]


def test_the_feed_holds_committed_puts_until_they_are_handled(database):
    table, seen = SqliteTable(database), []
    item = {"pk": "p", "sk": "a", "kind": "event", "feed": True}
    table.transact([Put(item), Put({"pk": "p", "sk": "quiet", "kind": "event"})])
    with pytest.raises(ConditionFailed):
        table.transact([Put(item | {"sk": "b"}), Put(item, ABSENT)])
    assert table.watch("event").is_set()
    with pytest.raises(ZeroDivisionError):
        table.drain("event", lambda _: 1 / 0)
    assert [table.drain("event", seen.extend), table.drain("event", seen.extend)] == [True, False]
    assert seen == [item]


def test_only_expired_items_are_deleted(database):
    table = SqliteTable(database)
    table.transact(
        [Put({"pk": "p", "sk": str(at), "expires_at": at}) for at in (1, 2, 3)] + [Put({"pk": "p", "sk": "z"})]
    )
    table.delete_expired(2)
    assert [item["sk"] for item in table.query("p").items] == ["3", "z"]


def test_a_message_outlives_its_process_and_an_outage(database):
    closing, tries = threading.Event(), []
    SqliteQueue(database, closing).send({"webhook": "a"})

    def handle(message):
        tries.append(message)
        if len(tries) == 1:
            raise Unavailable("down")

    queue = SqliteQueue(database, closing)
    threading.Thread(target=queue.consume, args=[handle], daemon=True).start()
    until(lambda: database.value("SELECT count(*) FROM messages") == 0)
    closing.set()
    queue.wake()
    assert tries == [{"webhook": "a"}] * 2


def refusal(data_dir):
    with pytest.raises(CitewellError) as caught, own_folder(data_dir):
        pass
    assert str(data_dir) in caught.value.message
    return caught.value.code


def test_a_folder_has_one_owner_at_a_time(tmp_path):
    with own_folder(tmp_path / "new"):
        assert refusal(tmp_path / "new") == "data_dir_in_use"
    with own_folder(tmp_path / "new"):
        assert (tmp_path / "new").stat().st_mode & 0o777 == 0o700


def test_a_folder_that_cannot_be_used_names_the_cause(tmp_path):
    (tmp_path / "citewell.format").write_text(f"{FOLDER_FORMAT + 1}\n")
    assert refusal(tmp_path) == "newer_format"
    assert refusal(tmp_path / "citewell.format") == "data_dir_unusable"


def test_a_damaged_database_says_so(tmp_path):
    (tmp_path / "db").write_bytes(b"not a database" * 100)
    with pytest.raises(CitewellError, match="damaged"):
        Database(tmp_path / "db")


def test_opening_an_earlier_folder_marks_it_so_that_its_own_release_refuses_it(tmp_path):
    (tmp_path / "citewell.format").write_text("1\n")
    with own_folder(tmp_path):
        assert int((tmp_path / "citewell.format").read_text()) == FOLDER_FORMAT > 1

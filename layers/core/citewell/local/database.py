"""The SQLite file of a data folder: one writer at a time, and readers that never wait for it."""

import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from citewell.errors import CitewellError, Unavailable
from citewell.store.ports import StorageUnavailable

FILE_NAME = "citewell.sqlite"


class Readers:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._readers: list[sqlite3.Connection] = []
        self._closed = False

    def value(self, sql: str, parameters: Sequence[Any] = ()) -> Any:
        """The first column of the first row, or `None`.

        sqlite3 gives up the interpreter lock for each row, and a busy thread keeps it for 5 ms each time. So callers
        gather their rows into one JSON value in SQL.
        """
        with self._translated():
            try:
                reader = self._readers.pop()
            except IndexError:
                reader = self._connect()
            try:
                rows = reader.execute(sql, parameters).fetchall()
            finally:
                if self._closed or len(self._readers) >= 16:
                    reader.close()
                else:
                    self._readers.append(reader)
        return rows[0][0] if rows else None

    def _connect(self) -> sqlite3.Connection:
        return sqlite3.connect(self._path, isolation_level=None, check_same_thread=False)

    @contextmanager
    def _translated(self) -> Iterator[None]:
        if self._closed:
            raise Unavailable("The server is shutting down.")
        try:
            yield
        except sqlite3.OperationalError as error:
            raise StorageUnavailable(f"The data folder's database cannot be used: {error}.") from error
        except sqlite3.DatabaseError as error:
            if type(error) is not sqlite3.DatabaseError:
                raise
            message = f"The data folder's {self._path.name} is damaged ({error}). Restore the folder from a backup."
            raise CitewellError(message, code="data_dir_damaged") from error


class Database(Readers):
    """Everything shares one write-ahead log, so a write that survives a power cut implies all before it."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._write_lock = threading.Lock()
        self._synced = True
        with self._translated():
            self._writer = self._connect()
            # On macOS a plain fsync leaves the data in the drive's cache.
            self._writer.execute("PRAGMA fullfsync=ON")
            # Deleted rows hold paths and questions, so their bytes are overwritten.
            self._writer.executescript(
                "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA secure_delete=ON; PRAGMA cache_size=-16384;"
            )

    def define(self, schema: str) -> None:
        with self._write_lock, self._translated():
            self._writer.executescript(f"BEGIN; {schema}; COMMIT")

    @contextmanager
    def transaction(self, *, synced: bool = True) -> Iterator[sqlite3.Connection]:
        """Without `synced` it survives the death of the process, but a power cut may undo it."""
        with self._writing(synced) as writer:
            try:
                writer.execute("BEGIN IMMEDIATE")
                yield writer
                writer.commit()
            finally:
                if writer.in_transaction:
                    writer.rollback()

    def note(self, sql: str, parameters: Sequence[Any] = ()) -> list[Any]:
        """One statement that is not synced: for bookkeeping whose loss only repeats work."""
        with self._writing(False) as writer:
            return writer.execute(sql, parameters).fetchall()

    def truncate_log(self) -> None:
        self.note("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        with self._write_lock:
            self._closed = True
            readers, self._readers = self._readers, []
            while readers:
                readers.pop().close()
            self._writer.close()

    @contextmanager
    def _writing(self, synced: bool) -> Iterator[sqlite3.Connection]:
        with self._write_lock, self._translated():
            if synced != self._synced:
                self._writer.execute(f"PRAGMA synchronous={'FULL' if synced else 'NORMAL'}")
                self._synced = synced
            yield self._writer

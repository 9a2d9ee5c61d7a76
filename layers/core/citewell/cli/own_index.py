"""The private collection that `ask` and `chat` keep in step with some files on this machine."""

import hashlib
import os
import threading
import time
from collections.abc import Callable, Iterator, Sequence, Set
from contextlib import contextmanager, suppress
from functools import partial
from importlib import import_module
from pathlib import Path

from platformdirs import user_cache_path

from citewell.app.services import Services
from citewell.cli.terminal import counted, note, progress
from citewell.client.folders import cause_of, find_files, may_work_now, sha256_of
from citewell.client.waiting import report
from citewell.errors import CitewellError, InvalidRequest, Unavailable
from citewell.library.files.file import MAX_BATCH_FILES, File
from citewell.library.files.intake import Incoming, check_size
from citewell.library.files.jobs import ReindexJob
from citewell.library.files.outdated import start_reprocessing
from citewell.library.files.store import FileStore
from citewell.local.home import open_local
from citewell.local.platforms import require_supported_platform
from citewell.models.catalog import Models
from citewell.models.download import fetch_all
from citewell.settings import load_settings
from citewell.store.collection import EVERYONE, Collection

_BYTES_IN_MEMORY = 32 * 2**20
_PASSAGES_WORTH_THE_WAIT = 300
_OF_A_RUN = ("runs.stages", "runs.synthesis", "modes.following.explore", "modes.standard.explore", "answers.writing")


class OwnIndex:
    def __init__(self, services: Services, collection: Collection, found: dict[str, Path]) -> None:
        self.services = services
        self.collection = collection
        self.files: dict[str, Path] = {}
        """Where each path is on this machine, for the files that could be opened."""
        self.unread: set[str] = set()
        """The paths of those that are new or have changed."""
        self._store = FileStore(services.ports.table, collection, EVERYONE)
        self._sent: set[str] = set()
        self._told: set[str] = set()
        stored = {file.path: file for file in self._store.in_id_order()}
        for path, file in found.items():
            try:
                check_size(file.name, file.stat().st_size)
                digest = sha256_of(file)
            except (OSError, CitewellError) as error:
                note(f"Could not read {file}: {cause_of(error)}")
                continue
            self.files[path] = file
            known = stored.get(path)
            if known is None or known.sha256 != digest or (known.error and may_work_now(known.error)):
                self.unread.add(path)

    def shown_path(self, path: str) -> str:
        return os.fsencode(self.files[path]).decode(errors="replace")

    def send(self, paths: Set[str]) -> None:
        """Starts the reading of these unread files."""
        for batch in _batches([path for path in self.files if path in paths], self.files):
            self.services.intake.accept(self.collection, EVERYONE, batch)
        self.unread -= paths
        self._sent |= paths

    def update(self, *, early: bool = False, without: Set[str] = frozenset()) -> None:
        """Sends what changed, removes what is gone, and waits. With `early`, only until the files are searchable.

        The unread files in `without` stay unread, and what was stored of them goes.
        """
        store, services = self._store, self.services
        wanted, stored = self.files.keys() - without, list(store.in_id_order())
        changed = self._sent | (self.unread - without)
        services.intake.delete(store, [file.id for file in stored if file.path not in wanted])
        outdated = (wanted - changed) & {file.path for file in stored if file.is_outdated}
        with progress() as show:
            label = f"Indexing {len(changed):,} of {counted(len(self.files), 'file')}" if changed else "Indexing"
            if changed:
                report(show, "indexing", label, 0, len(changed))
            self.send(self.unread - without)
            if early:
                _wait(store, lambda file: file.searchable, partial(report, show, "indexing", label))
            unembedded = sum(file.derived.passages for file in store.in_id_order() if file.in_progress and file.derived)
            if not early or unembedded <= _PASSAGES_WORTH_THE_WAIT:
                _wait(store, lambda file: False, partial(report, show, "indexing", label))
            if outdated:
                started, label = start_reprocessing(store), f"Reading {counted(len(outdated), 'file')} again"
                while (job := services.jobs.find(started.id)) and job.is_open:
                    report(show, "rereading", label, job.done, len(outdated))
                    time.sleep(0.05)
            services.index.pin(self.collection)
            while any(isinstance(job, ReindexJob) for job in services.jobs.open()):
                report(show, "reindexing", "Indexing again, with another model", 0, 0)
                time.sleep(0.2)
        self._sent.clear()
        self._tell(changed | outdated)

    @property
    def is_empty(self) -> bool:
        return not any(file.searchable for file in self._store.in_id_order())

    @property
    def is_in_progress(self) -> bool:
        return any(file.in_progress for file in self._store.in_id_order())

    def _tell(self, just_read: Set[str]) -> None:
        for record in self._store.in_path_order():
            if record.error and record.path not in self._told:
                self._told.add(record.path)
                note(f"Could not read {self.files[record.path]}: {record.error['message']}")
            for warning in record.warnings if record.path in just_read else ():
                note(f"Warning: {self.files[record.path]}: {warning}")
        if self.is_empty and not self.unread:
            raise CitewellError("None of the files could be read.")


@contextmanager
def own_index(
    named: Sequence[Path], exclude: Sequence[str], data_dir: Path | None, *, entailment: bool, reader: bool = True
) -> Iterator[OwnIndex]:
    """`entailment` fetches those models ahead, and `reader` loads the ones that read English. Others load when used."""
    # One collection for each set of paths, so that no answer comes from a folder that was not named.
    name = hashlib.sha256(b"\0".join(sorted({os.fsencode(path.resolve()) for path in named}))).hexdigest()[:24]
    data_dir = data_dir or user_cache_path("citewell") / "ask" / name
    own = data_dir.resolve()
    found = find_files(named, exclude)
    for file, cause in found.unreadable.items():
        note(f"Could not read {file}: {cause}.")
    files = {path: file for path, file in found.files.items() if not file.resolve().is_relative_to(own)}
    if not files:
        raise InvalidRequest(
            f"There are no files in {', '.join(map(str, named))}. Hidden and excluded ones are skipped."
        )
    require_supported_platform()
    settings = load_settings()
    fetch_all(settings, entailment=entailment or bool(settings.models.openai_model))
    # What a run needs is loaded while the files are read.
    (loading := threading.Thread(target=_load, args=(Models(settings), reader))).start()
    try:
        with open_local(data_dir, settings) as services:
            collection = services.collections.find(f"ask/{name}") or services.collections.put("ask", name, {})[0]
            yield OwnIndex(services, collection, files)
    finally:
        # Its imports would fail, and onnxruntime would abort, once the interpreter has begun to shut down.
        loading.join()


def _load(models: Models, reader: bool) -> None:
    """Whoever needs a model that fails here reports it."""
    with suppress(Unavailable):
        _ = reader and (models.english_embedder, models.reranker, models.reader)
    for name in _OF_A_RUN:
        import_module(f"citewell.research.{name}")


def _wait(store: FileStore, is_enough: Callable[[File], bool], show: Callable[[int, int], None]) -> None:
    """Waits until each file is ready, has failed, or has come far enough."""
    waiting = [file.id for file in store.in_id_order() if file.in_progress]
    for done, file_id in enumerate(waiting):
        while (file := store.by_ids([file_id])[0]) and file.in_progress and not is_enough(file):
            show(done, len(waiting))
            time.sleep(0.05)


def _batches(paths: Sequence[str], files: dict[str, Path]) -> Iterator[list[Incoming]]:
    batch: list[Incoming] = []
    size = 0
    for path in paths:
        batch.append(Incoming(path, files[path].read_bytes()))
        size += len(batch[-1].data)
        if size >= _BYTES_IN_MEMORY or len(batch) == MAX_BATCH_FILES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch

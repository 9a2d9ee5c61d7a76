"""What holds a file's text outside its collection: runs, watches' requests, archives, and the store's old versions."""

import re
from contextlib import suppress
from functools import partial
from zipfile import ZipFile

from citewell.clock import time_of
from citewell.errors import NotFound
from citewell.library.files.departures import Departed
from citewell.library.files.file import File
from citewell.library.files.store import FileStore
from citewell.research.runs.disclosure import files_in
from citewell.research.runs.query import Query
from citewell.research.runs.run import Run
from citewell.research.runs.store import RunStore
from citewell.store.collection import EVERYONE, Collection
from citewell.store.ports import BlobMissing, Key, Ports
from citewell.store.records import retrying
from citewell.store.root import read_root
from citewell.transfer.generations import Generations, collections_in
from citewell.transfer.staging import KEPT_ORIGINALS, ImportUploads
from citewell.watches.watch import Watch
from citewell.work.budget import Budget

_ID = re.compile(rb"(?:fil|rsr)_[0-9A-Z]{26}")


class _Tainted:
    """The erased files, and the runs that rest on them. It is told of runs in the order in which they ended."""

    def __init__(self, file_ids: set[str]) -> None:
        self._ids = {file_id.encode() for file_id in file_ids}
        self._is_clean: dict[str, bool] = {}

    def is_named_in(self, data: bytes) -> bool:
        return not self._ids.isdisjoint(_ID.findall(data))

    def is_repeated_in(self, request: Query) -> bool:
        """An earlier answer that names no files may quote any, unless a run that stays gave it."""
        turns = (turn for turn in request.history or () if turn.answer)
        is_suspect = any(not self._is_clean.get(_gist(turn.gist), turn.file_ids is not None) for turn in turns)
        return is_suspect or self.is_named_in(request.model_dump_json().encode())

    def note(self, run: Run, answer: str, *, is_clean: bool) -> None:
        self._is_clean[_gist(answer)] = is_clean or self._is_clean.get(_gist(answer), False)
        if not is_clean:
            self._ids.add(run.id.encode())


def _gist(answer: str) -> str:
    return answer[:1000].strip()


class Remains:
    def __init__(self, ports: Ports, generations: Generations, runs: RunStore, uploads: ImportUploads) -> None:
        self._table = ports.table
        self._blobs = ports.blobs
        self._generations = generations
        self._runs = runs
        self._uploads = uploads

    def find(self, store: FileStore, file_id: str) -> File | Departed:
        """The file to erase, or else what a library that was replaced or a run still knows of it."""
        collection = store.collection
        for twin in self._generations.namesakes(collection):
            if file := FileStore(self._table, twin, EVERYONE).traces([file_id]).get(file_id):
                if not FileStore(self._table, twin, store.audience).traces([file_id]):
                    break
                return file if twin.home == collection.home or isinstance(file, Departed) else Departed.of_file(file)
        else:
            # Nothing says who could see it, so this is for a key that sees everything.
            if store.audience is EVERYONE and _ID.fullmatch(file_id.encode()) and self._is_quoted(collection, file_id):
                return Departed(partition=collection.partition, file_id=file_id, principals=[])
        raise NotFound(f"There is no file {file_id} in this collection, and no run that quotes it.")

    def has_runs_from(self, collection: Collection, moment: float) -> bool:
        runs = self._runs.active_runs()
        return any(run.collection.full_name == collection.full_name and run.created_at <= moment for run in runs)

    def remove(self, collection: Collection, file_ids: set[str], before: float, budget: Budget) -> dict[str, int]:
        """Gives the numbers for the job's result."""
        since, tainted = min(map(time_of, file_ids)), _Tainted(file_ids)
        runs = sum(self._forget(run, tainted, budget) for run in self._runs.ended_since(collection.full_name, since))
        for watch in Watch.under_name(self._table, collection.full_name):
            retrying(partial(self._forget_history, watch.key, tainted))
        exports = [
            blob.key for blob in self._blobs.list("exports/") if self._holds(blob.key, collection, tainted, budget)
        ]
        kept = [blob.key for blob in self._blobs.list(KEPT_ORIGINALS) if tainted.is_named_in(blob.key.encode())]
        # A reply that is too large for the gateway waits here for its caller, who fetches it at once.
        replies = [blob.key for blob in self._blobs.list("replies/") if blob.modified < before]
        self._blobs.delete([*exports, *kept, *replies])
        self._uploads.discard_all(before)
        return {"runs_deleted": runs, "exports_deleted": len(exports)}

    def shred(self, collection: Collection) -> None:
        """Other collections keep their old versions, for a recovery."""
        generations = [read_root(self._table).generation, *(spare.generation for spare in self._generations.kept())]
        others = (other for generation in generations for other in collections_in(self._table, generation))
        self._blobs.shred("library/", [other.folder for other in others if other.full_name != collection.full_name])
        for prefix in ("runs/", "exports/", "staging/", "replies/"):
            self._blobs.shred(prefix)
        self._table.shred()

    def _is_quoted(self, collection: Collection, file_id: str) -> bool:
        for run in self._runs.ended_since(collection.full_name, time_of(file_id)):
            with suppress(NotFound):
                if run.result and file_id in files_in(self._runs.result(run), self._table, collection):
                    return True
        return False

    def _forget(self, run: Run, tainted: _Tainted, budget: Budget) -> bool:
        """Deletes the whole run if it rests on the files, and else what its stages kept of them."""
        budget.check()
        self._runs.drop_rounds(run)
        try:
            request, result = self._runs.request(run), self._runs.result(run)
            naming = [
                blob.key for blob in self._blobs.list(run.folder) if tainted.is_named_in(self._blobs.get(blob.key))
            ]
        except (NotFound, BlobMissing):
            return False
        # A result of the first format names no files when it was asked for without sources.
        quotes = bool(naming and result and (run.result in naming or "files" not in result))
        is_doomed = quotes or tainted.is_repeated_in(request) or tainted.is_named_in(run.model_dump_json().encode())
        tainted.note(run, result.get("answer") or "", is_clean=not is_doomed)
        if is_doomed:
            self._runs.forget(run)
        else:
            self._blobs.delete(naming)
        return is_doomed

    def _forget_history(self, key: Key, tainted: _Tainted) -> None:
        if (watch := Watch.load(self._table, key)) and watch.query.history and tainted.is_repeated_in(watch.query):
            request = {name: value for name, value in watch.request.items() if name != "history"}
            paused = watch.but(request=request).paused("Its `history` was removed, because it quoted an erased file.")
            self._table.transact(paused.writes())

    def _holds(self, export: str, collection: Collection, tainted: _Tainted, budget: Budget) -> bool:
        with suppress(BlobMissing, KeyError), self._blobs.reader(export) as blob, ZipFile(blob) as archive:
            for row in archive.open(f"collections/{collection.full_name}/files.jsonl"):
                budget.check()
                # A row starts with its id.
                if tainted.is_named_in(row[:50]):
                    return True
        return False

"""A reset: counts what its flags cover, then deletes it."""

import re
from collections import Counter
from contextlib import suppress
from typing import Any

from citewell.access.keys import Keys
from citewell.errors import NotFound
from citewell.graph.counts import count_graph
from citewell.graph.stored import last_times
from citewell.library.files.collections import Collections
from citewell.library.files.file import File
from citewell.library.files.store import FileStore
from citewell.library.index.upkeep import compacted_key
from citewell.research.runs.service import Runs
from citewell.store import packs
from citewell.store.collection import DEFAULT, EVERYONE, Collection
from citewell.store.ports import Delete, Ports
from citewell.store.root import read_root
from citewell.transfer.generations import Generations
from citewell.transfer.jobs import ResetFlags, ResetJob
from citewell.transfer.staging import KEPT_ORIGINALS
from citewell.work.budget import Budget
from citewell.work.jobs import Jobs

_COUNTS = {
    "documents_deleted": "documents",
    "entities_removed": "entities",
    "communities_removed": "communities",
    "merge_history_deleted": "merges",
    "system_meta_deleted": "system records",
    "collections_deleted": "collections",
    "api_keys_deleted": "API keys",
    "uploaded_files_deleted": "uploaded files",
    "custom_inputs_deleted": "custom inputs",
    "processing_cancelled": "runs and tasks in flight",
}


def _kind(file: File) -> str:
    return "custom_inputs" if file.sent_as_text else "uploaded_files"


class Reset:
    def __init__(self, ports: Ports, jobs: Jobs, generations: Generations, keys: Keys, runs: Runs) -> None:
        self._ports = ports
        self._table = ports.table
        self._blobs = ports.blobs
        self._jobs = jobs
        self._generations = generations
        self._collections = Collections(ports.table)
        self._keys = keys
        self._runs = runs

    def step(self, job: ResetJob, budget: Budget) -> bool:
        flags = job.state.flags
        if not job.state.committed:
            self._commit(job, flags, budget)
        # What follows is safe to repeat, so a crash in it only delays it.
        if flags.reaches_files:
            self._generations.give_up_kept()
        self._generations.cancel_work_outside(read_root(self._table).generation)
        for collection in [] if flags.delete_documents else list(self._collections.scan()):
            if self._is_doomed(collection, flags):
                self._collections.remove(collection)
            elif flags.originals:
                self._drop_originals(collection, flags)
        for kind in flags.originals:
            self._blobs.delete([blob.key for blob in self._blobs.list(f"{KEPT_ORIGINALS}{kind}/")])
        for key in self._keys.all() if flags.delete_api_keys else ():
            with suppress(NotFound):
                self._keys.delete(key.id)
        return True

    def _commit(self, job: ResetJob, flags: ResetFlags, budget: Budget) -> None:
        generation = self._generations.begin() if flags.delete_documents else None
        counts = Counter({"processing_cancelled": self._runs.cancel_all()})
        if generation:
            counts["processing_cancelled"] += sum(other.collection is not None for other in self._jobs.open())
        counts["api_keys_deleted"] = len(self._keys.all()) if flags.delete_api_keys else 0
        for kind in flags.originals:
            counts[f"{kind}_deleted"] = sum(1 for _ in self._blobs.list(f"{KEPT_ORIGINALS}{kind}/"))
        spared = 0
        for collection in self._collections.scan():
            doomed = self._is_doomed(collection, flags)
            counts["collections_deleted"] += doomed
            spared += flags.delete_collections and not doomed and collection.full_name != DEFAULT
            counts.update(self._count(collection, flags, budget))
            if generation and not doomed:
                self._table.transact([collection.successor(generation).put()])
        result: dict[str, Any] = {name: counts[name] for name in _COUNTS}
        deleted = ", ".join(f"{counts[name]} {noun}" for name, noun in _COUNTS.items() if counts[name])
        result["message"] = f"Reset complete. Removed: {deleted or 'nothing'}."
        if spared:
            result["message"] += f" {spared} collections were kept, because they hold documents."
        if flags.reaches_files and self._generations.kept():
            result["message"] += " The libraries that imports had replaced are deleted too."
        if counts["kept"]:
            result["message"] += f" {counts['kept']} originals were kept in the blob store, under {KEPT_ORIGINALS}."
        if generation:
            self._generations.flip(job, generation, result, result["message"], keep=False)
        else:
            self._jobs.update(job, state=job.state.but(committed=True), result=result)

    def _is_doomed(self, collection: Collection, flags: ResetFlags) -> bool:
        """A file cannot outlive its collection, so one that keeps its files stays."""
        if not flags.delete_collections or collection.full_name == DEFAULT:
            return False
        return flags.delete_documents or not any(self._collections.counts(collection).values())

    def _count(self, collection: Collection, flags: ResetFlags, budget: Budget) -> Counter[str]:
        """Also sets aside the originals that are to outlive their documents."""
        counts: Counter[str] = Counter()
        for file in FileStore(self._table, collection, EVERYONE).in_id_order():
            budget.check()
            counts["documents_deleted"] += flags.delete_documents
            if file.original and _kind(file) in flags.originals:
                counts[f"{_kind(file)}_deleted"] += 1
            elif file.original and flags.delete_documents:
                name = re.sub(r"[^\w.-]", "_", file.path.rpartition("/")[2], flags=re.ASCII)[-100:]
                with self._blobs.writer(
                    f"{KEPT_ORIGINALS}{_kind(file)}/{collection.full_name}/{file.id}-{name}"
                ) as kept:
                    for chunk in packs.stream(self._blobs, file.original):
                        kept.write(chunk)
                counts["kept"] += 1
        if flags.delete_documents:
            counts["system_meta_deleted"] = sum(map(bool, last_times(self._table, [collection]).values()))
            counts.update(count_graph(self._ports, collection))
        return counts

    def _drop_originals(self, collection: Collection, flags: ResetFlags) -> None:
        store = FileStore(self._table, collection, EVERYONE)

        def dropped(file: File) -> File:
            others = {name: dropped(other) for name, other in file.set_aside.items()}
            return file.but(original=None if _kind(file) in flags.originals else file.original, **others)

        store.update([file.id for file in store.in_id_order() if dropped(file) != file], dropped)
        # The next cleanup then repacks the collection, and the bytes leave storage.
        self._table.transact([Delete(compacted_key(collection))])

"""An import: builds the archive's library beside the live one, and flips to it only when it is whole."""

import time
from functools import partial

from citewell.errors import Conflict, Unavailable
from citewell.library.files.change_log import read_manifest
from citewell.library.files.collections import Collections
from citewell.library.files.jobs import IngestJob, ReindexJob
from citewell.library.index.indexer import Indexer, Publisher
from citewell.models.catalog import Models
from citewell.research.runs.service import Runs
from citewell.store.ports import Ports
from citewell.store.root import read_root
from citewell.transfer import carrying, standing
from citewell.transfer.generations import Generations, collections_in
from citewell.transfer.jobs import ImportJob
from citewell.transfer.progress import Progress
from citewell.transfer.staging import ImportUploads
from citewell.transfer.unpack import unpack
from citewell.work.budget import Budget
from citewell.work.jobs import Job, Jobs

_HELD_NOTHING = "The archive held no files, so the library has none."


class Restore:
    def __init__(
        self, ports: Ports, jobs: Jobs, generations: Generations, indexer: Indexer, runs: Runs, models: Models
    ) -> None:
        self._ports = ports
        self._jobs = jobs
        self._generations = generations
        self._collections = Collections(ports.table)
        self._uploads = ImportUploads(models.settings, ports, generations)
        self._indexer = indexer
        self._runs = runs
        self._models = models

    def step(self, job: ImportJob, budget: Budget) -> bool:
        if not job.state.committed:
            self._require_room(job)
            if not job.state.generation:
                self._build(job, budget)
                return False
            if not self._await_ingest(job, budget):
                return False
            self._go_live(job)
        if job.state.mode == "clean":
            standing.move_to(self._ports.table, job.state.replaced, job.state.generation)
        for collection in collections_in(self._ports.table, job.state.generation):
            carrying.settle(self._ports.table, self._jobs, collection)
        self._generations.cancel_work_outside(job.state.generation)
        self._runs.cancel_all(outside=job.state.generation)
        self._uploads.discard(job.state.upload)
        return True

    def _require_room(self, job: ImportJob) -> None:
        counts = map(self._collections.counts, self._collections.scan()) if job.state.mode == "clean" else ()
        if files := sum(sum(count.values()) for count in counts):
            raise Conflict(f"The library is not empty: it has {files} files. Use mode=replace, or reset it first.")

    def _build(self, job: ImportJob, budget: Budget) -> None:
        """After a crash this starts over in another generation, and the sweep purges the half-built one."""
        settings = self._models.settings
        progress = Progress(self._jobs, job, budget, settings.max_transfer_seconds)
        generation = self._generations.begin()
        found = unpack(self._uploads, job.state.upload, self._ports, generation, progress)
        built, warnings, name = found.collections, found.warnings, self._models.embedder_name
        table = self._ports.table
        carried = carrying.carry_decisions(table, [collection for collection, _ in built], partial(progress.advance, 0))
        files = sum(count for _, count in built) - carried.get("documents_left_out", 0)
        theirs = {str(found.manifest.get("embedding_model"))[:200]} if found.format == "cortex" and files else set()
        for collection, _ in built:
            if not self._indexer.alone(collection, Publisher.rebuild, self._jobs.budget(job.id, 60)):
                raise Unavailable("The imported collection's index stayed busy.")
            progress.advance(0)
            refs = read_manifest(self._ports.table, collection).segments
            if others := {ref.embedder for ref in refs if not ref.is_embedded_as(self._models.embedder_name_for)}:
                theirs |= others
                self._jobs.ensure(ReindexJob, collection)
        if theirs:
            warnings.append(
                f"The archive's embedding model is {', '.join(sorted(theirs))}. Its files were re-embedded with {name}."
            )
        paused, of_paused = standing.paused_in(table, generation)
        warnings += [*carrying.warnings_of(carried), *of_paused]
        result = {"collections_imported": len(built), "documents_imported": files, "warnings": warnings}
        state = job.state.but(
            generation=generation, result=result | carried | paused, replaced=read_root(table).generation
        )
        self._jobs.update(job, state=state, message="Indexing")

    def _await_ingest(self, job: ImportJob, budget: Budget) -> bool:
        def unfinished() -> list[Job]:
            jobs = (other for other in self._jobs.open() if isinstance(other, IngestJob | ReindexJob))
            return [other for other in jobs if other.target.generation == job.state.generation]

        while others := unfinished():
            if budget.remaining() <= 0:
                return False
            left = sum(other.total - other.done for other in others)
            self._jobs.update(job, message=f"Embedding; about {left} files are left")
            time.sleep(0.5)
        return True

    def _go_live(self, job: ImportJob) -> None:
        table, generation, result = self._ports.table, job.state.generation, dict(job.state.result)
        imported = {found.full_name: found for found in collections_in(table, generation)}
        if job.state.mode == "clean":
            for empty in self._collections.scan():
                if empty.full_name not in imported:
                    table.transact([empty.successor(generation).put()])
        result["documents_failed"] = sum(self._collections.counts(found)["failed"] for found in imported.values())
        had_files = result["documents_imported"] or result.get("documents_left_out")
        outcome = "Import complete." if had_files else _HELD_NOTHING
        message = " ".join([outcome, *result["warnings"]])
        self._generations.flip(job, generation, result, message, keep=job.state.mode == "replace")
        for collection in imported.values():
            self._indexer.published(collection)

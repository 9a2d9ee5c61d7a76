"""Wires the product's services to a home's ports. Each is made when first used, so a function loads only its own."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from citewell.access.keys import Keys
from citewell.access.usage import Usage
from citewell.app import schedules
from citewell.errors import Failure, Unavailable
from citewell.library.files.collections import Collections
from citewell.library.files.intake import Intake
from citewell.library.files.store import FileStore
from citewell.library.files.uploads import Uploads
from citewell.library.index.indexer import Indexer
from citewell.library.index.removal import Removal
from citewell.library.index.upkeep import Upkeep
from citewell.library.index.views import Index
from citewell.library.ingest.parsing import FileReader
from citewell.library.ingest.steps import Ingest
from citewell.models.catalog import Models
from citewell.research.runs.service import Runs
from citewell.research.runs.store import RunStore
from citewell.search.snapshot import Audience
from citewell.settings import Settings
from citewell.store.collection import Collection
from citewell.store.ports import Ports
from citewell.transfer.generations import Generations
from citewell.transfer.staging import ImportUploads
from citewell.work.jobs import Job, Jobs, JobStatus, Step

if TYPE_CHECKING:
    from citewell.graph.service import Graph
    from citewell.library.index.segments import Segments
    from citewell.research.runs.stages import Stages
    from citewell.webhooks.service import Webhooks

_JOB_STOPPED = Unavailable("The work was stopped before it ended. Start it again.").failure()


class Services:
    def __init__(self, settings: Settings, ports: Ports, cache_dir: Path) -> None:
        self.settings = settings
        self.ports = ports
        self.segment_cache = cache_dir / "segments"
        self.models = Models(settings)
        self.keys = Keys(settings, ports.table)
        self.usage = Usage(ports.table)
        self.jobs = Jobs(ports)
        self.collections = Collections(ports.table)
        self.intake = Intake(settings, ports, self.jobs)
        self.uploads = Uploads(ports, self.intake)
        self.reader = FileReader(ports, self.models)
        self.ingest = Ingest(ports, self.jobs, self.intake, self.reader, self.models)
        self.removal = Removal(settings, ports, self.jobs)
        self.run_store = RunStore(settings, ports)
        self.runs = Runs(ports, self.run_store, self.models)
        self.generations = Generations(ports.table, self.jobs)
        self.imports = ImportUploads(settings, ports, self.generations)

    @cached_property
    def webhooks(self) -> "Webhooks":
        from citewell.webhooks.service import Webhooks

        return Webhooks(self.settings, self.ports)

    @cached_property
    def segments(self) -> "Segments":
        from citewell.library.index.segments import Segments

        return Segments(self.ports.blobs, self.segment_cache, self.settings.index_cache_mb)

    @cached_property
    def index(self) -> Index:
        return Index(self.ports.table, self.jobs, self.segments, self.models)

    @cached_property
    def indexer(self) -> Indexer:
        return Indexer(self.settings, self.ports, self.jobs, self.segments, self.graph.changed)

    @cached_property
    def upkeep(self) -> Upkeep:
        return Upkeep(self.ports, self.jobs, self.indexer, self.models)

    @cached_property
    def stages(self) -> "Stages":
        from citewell.research.runs.stages import Stages
        from citewell.research.runs.synthesis import Synthesis

        synthesis = Synthesis(self.ports, self.run_store, self.collections, self.models)
        return Stages(self.ports, self.run_store, self.index, self.models, synthesis)

    @cached_property
    def graph(self) -> "Graph":
        from citewell.graph.service import Graph

        return Graph(self.ports, self.jobs, self.models, lambda: self.index)

    def files(self, collection: Collection, audience: Audience) -> FileStore:
        return FileStore(self.ports.table, collection, audience)

    def run_task(self, payload: Mapping[str, Any]) -> dict[str, Any]:
        """Runs one Task state of a workflow."""
        state: dict[str, Any] = payload["state"]
        match payload["task"]:
            case "research.plan":
                return self.stages.plan(state)
            case "research.explore":
                return self.stages.explore(state)
            case "research.read":
                return self.stages.read(state)
            case "research.synthesize":
                return self.stages.synthesize(state)
            case "research.give_up":
                self.runs.give_up(state["run"])
            case "ingest.split":
                return state | {"parts": self.ingest.split(state["job"])}
            case "ingest.parse":
                return state | {"more": self.ingest.parse(state["job"], state["part"])}
            case "ingest.set_aside":
                return state | {"more": self.ingest.set_aside(state["job"], state["part"])}
            case "ingest.embed":
                return state | {"more": self.ingest.embed(state["job"], state["part"])}
            case "ingest.fail":
                self.ingest.fail(state["job"], state["part"])
            case "ingest.publish":
                if job := self.jobs.find(state["job"]):
                    self.indexer.publish(job.target)
            case "job.step":
                return state | {"done": self.jobs.step(state["job"], self._step_of)}
            case "job.give_up":
                self.give_up_job(state["job"])
            case unknown:
                raise ValueError(f"No task is named {unknown!r}.")
        return state

    def execution_ended(self, workflow: str, name: str) -> None:
        """A workflow failed, timed out or was aborted, so its run or job would otherwise stay open."""
        if workflow == "research":
            self.runs.give_up(name)
        else:
            self.give_up_job(name)

    def give_up_job(self, job_id: str, status: JobStatus = "failed", error: Failure | None = None) -> None:
        job = self.jobs.find(job_id)
        if job and job.is_open:
            error = error or job.trouble or _JOB_STOPPED
            if job.type == "ingest":
                self.ingest.abandon(job, error)
            self.jobs.end(job_id, status, error)

    def sweep(self) -> None:
        schedules.sweep(self)

    def cleanup(self) -> None:
        schedules.cleanup(self)

    def close(self) -> None:
        self.reader.close()

    def _step_of(self, job: Job) -> Step:
        match job.type:
            case "compact":
                return self.upkeep.compact
            case "reindex":
                return self.upkeep.reindex
            case "graph":
                return self.graph.enrich
            case "delete_collection":
                return self.removal.delete_collection
            case "purge":
                return self.removal.purge
            case "library_export":
                from citewell.transfer.export import Export

                return Export(self.ports, self.jobs, self.collections, self.models).step
            case "library_import":
                from citewell.transfer.restore import Restore

                return Restore(self.ports, self.jobs, self.generations, self.indexer, self.runs, self.models).step
            case "library_check":
                from citewell.transfer.check import ArchiveCheck

                return ArchiveCheck(self.settings, self.ports, self.jobs, self.imports).step
            case "library_undo":
                from citewell.transfer.undo import Undo

                return Undo(self.ports.table, self.generations, self.indexer, self.runs).step
            case "erase":
                from citewell.transfer.erasure import Erasure

                return Erasure(
                    self.ports, self.jobs, self.generations, self.upkeep, self.run_store, self.segment_cache
                ).step
            case "reset":
                from citewell.transfer.reset import Reset

                return Reset(self.ports, self.jobs, self.generations, self.keys, self.runs).step
        raise ValueError(f"A job of type {job.type!r} has no steps.")

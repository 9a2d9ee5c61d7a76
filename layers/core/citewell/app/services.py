"""Wires the product's services to a home's ports. Each is made when first used, so a function loads only its own."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from citewell.access.keys import Keys
from citewell.access.usage import Usage
from citewell.app import schedules
from citewell.app.status import Instance
from citewell.connectors.connector import Connector
from citewell.connectors.jobs import DisconnectJob, RelabelJob, SyncJob
from citewell.graph.jobs import GraphJob
from citewell.library.files.collections import Collections
from citewell.library.files.departures import Erased
from citewell.library.files.intake import Intake
from citewell.library.files.jobs import CompactJob, DeleteCollectionJob, IngestJob, PurgeJob, ReindexJob, ReprocessJob
from citewell.library.files.outdated import Reprocessing, reread_outdated
from citewell.library.files.pages import Pages
from citewell.library.files.uploads import Uploads
from citewell.library.index.garbage import Garbage, Removal, collect
from citewell.library.index.indexer import Indexer, Publisher
from citewell.library.index.upkeep import Upkeep
from citewell.library.index.views import Index
from citewell.library.ingest.groups import FileGroup
from citewell.library.ingest.parsing import FileParser
from citewell.library.ingest.steps import Ingest
from citewell.models.catalog import Models
from citewell.research.runs.run import Run
from citewell.research.runs.service import Runs
from citewell.research.runs.store import RunStore
from citewell.settings import Settings
from citewell.store.ports import Item, Ports
from citewell.transfer import standing
from citewell.transfer.erasure import Erasure
from citewell.transfer.generations import Generations, Spare
from citewell.transfer.jobs import CheckJob, EraseJob, ExportJob, ImportJob, ResetJob, UndoJob
from citewell.transfer.remains import Remains
from citewell.transfer.staging import ImportUploads
from citewell.transfer.undo import Undo
from citewell.watches.notice import notice
from citewell.watches.watch import Watch
from citewell.webhooks.state import Entry
from citewell.work.jobs import Job, Jobs, Step

if TYPE_CHECKING:
    from citewell.connectors.catalog import Sources
    from citewell.connectors.service import Connectors
    from citewell.connectors.syncing import Syncing
    from citewell.graph.service import Graph
    from citewell.library.index.segments import Segments
    from citewell.research.runs.stages import Stages
    from citewell.watches.runner import Runner
    from citewell.watches.service import Watches
    from citewell.webhooks.service import Webhooks


class Services:
    def __init__(self, settings: Settings, ports: Ports, cache_dir: Path, models: Models | None = None) -> None:
        self.settings = settings
        self.ports = ports
        self.segment_cache = cache_dir / "segments"
        self.models = models or Models(settings)
        self.keys = Keys(settings, ports.table)
        self.usage = Usage(ports.table)
        self.jobs = Jobs(ports)
        self.collections = Collections(ports.table)
        self.intake = Intake(settings, ports, self.jobs)
        self.uploads = Uploads(ports, self.intake)
        self.parser = FileParser(ports, self.models)
        self.pages = Pages(settings, ports.blobs)
        self.ingest = Ingest(ports, self.jobs, self.intake, self.parser, self.models)
        self.removal = Removal(settings, ports, self.jobs, partial(standing.forget, ports.table))
        self.run_store = RunStore(settings, ports)
        self.runs = Runs(ports, self.run_store, self.models)
        self.generations = Generations(ports.table, self.jobs)
        self.imports = ImportUploads(settings, ports, self.generations)
        self.remains = Remains(ports, self.generations, self.run_store, self.imports)
        self.instance = Instance(ports.table, self.collections, self.jobs, self.run_store)
        self._register_jobs()

    def _register_jobs(self) -> None:
        ports, jobs = self.ports, self.jobs
        jobs.register(IngestJob, abandon=self.ingest.abandon)
        jobs.register(CompactJob, lambda: self.upkeep.compact)
        jobs.register(ReindexJob, lambda: self.upkeep.reindex)
        jobs.register(ReprocessJob, lambda: Reprocessing(ports.table, jobs).step)
        jobs.register(GraphJob, lambda: self.graph.enrich)
        jobs.register(DeleteCollectionJob, lambda: self.removal.delete_collection)
        jobs.register(PurgeJob, lambda: self.removal.purge)
        jobs.register(SyncJob, lambda: self.syncing.sync, lambda job, error: self.syncing.abandon(job, error))
        jobs.register(RelabelJob, lambda: self.syncing.relabel)
        jobs.register(DisconnectJob, lambda: self.syncing.disconnect)
        jobs.register(ExportJob, self._export)
        jobs.register(CheckJob, self._check)
        jobs.register(ImportJob, self._restore)
        jobs.register(UndoJob, lambda: Undo(ports.table, jobs, self.generations, self.indexer, self.runs).step)
        jobs.register(ResetJob, self._reset)
        jobs.register(EraseJob, lambda: Erasure(ports, jobs, self.generations, self.upkeep, self.remains).step)

    @cached_property
    def webhooks(self) -> "Webhooks":
        from citewell.webhooks.service import Webhooks

        return Webhooks(self.settings, self.ports)

    @cached_property
    def sources(self) -> "Sources":
        from citewell.connectors.catalog import Sources

        return Sources(self.settings)

    @cached_property
    def connectors(self) -> "Connectors":
        from citewell.connectors.service import Connectors

        return Connectors(self.ports.table, self.jobs, self.sources, self.settings.answer_wait_seconds)

    @cached_property
    def syncing(self) -> "Syncing":
        from citewell.connectors.syncing import Syncing

        return Syncing(self.ports, self.jobs, self.intake, self.sources)

    @cached_property
    def watch_runner(self) -> "Runner":
        from citewell.watches.runner import Runner

        return Runner(self.ports, self.keys, self.jobs, self.runs, self.run_store)

    @cached_property
    def watches(self) -> "Watches":
        from citewell.watches.service import Watches

        return Watches(self.settings, self.ports.table, self.watch_runner, self.run_store)

    @cached_property
    def segments(self) -> "Segments":
        from citewell.library.index.segments import Segments

        return Segments(
            self.ports.blobs, self.segment_cache, self.settings.index_cache_mb, self.settings.max_function_passages
        )

    @cached_property
    def index(self) -> Index:
        return Index(self.ports, self.jobs, self.segments, self.models)

    @cached_property
    def indexer(self) -> Indexer:
        return Indexer(self.settings, self.ports, self.jobs, self.segments, self.graph.changed)

    @cached_property
    def upkeep(self) -> Upkeep:
        return Upkeep(self.ports, self.jobs, self.indexer, self.models, self.graph.tidy)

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

    def run_task(self, payload: Mapping[str, Any]) -> dict[str, Any]:
        """Runs one Task state of a workflow."""
        state: dict[str, Any] = payload["state"]
        match payload["task"]:
            case "research.plan":
                return self.stages.plan(state)
            case "research.explore":
                return self.stages.explore(state)
            case "research.scout":
                return self.stages.scout(state)
            case "research.gather":
                return self.stages.gather(state)
            case "research.read":
                return self.stages.read(state)
            case "research.synthesize":
                return self.stages.synthesize(state)
            case "research.give_up":
                self.runs.give_up(state["run"])
            case "ingest.split":
                return state | {"parts": self.ingest.split(state["job"])}
            case "ingest.parse":
                more = self.ingest.parse(state["job"], state["part"])
                return state | {"more": more, "early": self.ingest.is_slow_to_embed(state["job"], state["part"])}
            case "ingest.publish_keywords":
                if group := self.ingest.working(state["job"], state["part"]):
                    work = partial(Publisher.publish_keywords, group=group)
                    self.indexer.alone(group.collection, work, self.jobs.budget(group.job_id, 60))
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
                return state | {"done": self.jobs.step(state["job"])}
            case "job.give_up":
                self.jobs.give_up(state["job"])
            case "timer.ring" if state["kind"] == Watch.kind:
                self.watch_runner.attend(Watch.rung(self.ports.table, state))
            case "timer.ring":
                self.connectors.attend(Connector.rung(self.ports.table, state))
            case unknown:
                raise ValueError(f"No task is named {unknown!r}.")
        return state

    def fan_out(self, nudges: Sequence[Mapping[str, Any]]) -> None:
        """Takes what the bus carries."""
        self.webhooks.fan_out(nudges)
        notice(self.ports.table, nudges)

    def execution_ended(self, workflow: str, name: str) -> None:
        """A workflow failed, timed out or was aborted, so its run or job would otherwise stay open."""
        if workflow == "research":
            self.runs.give_up(name)
        else:
            self.jobs.give_up(name)

    def sweep(self) -> None:
        attend: dict[str, Callable[[Item], object]] = {
            Run.kind: lambda item: self.runs.overdue(Run.of(item)),
            Job.kind: lambda item: self.jobs.overdue(self.jobs.of(item)),
            # Compacting publishes whatever is staged first.
            FileGroup.kind: lambda item: self.jobs.ensure(CompactJob, FileGroup.of(item).collection),
            Erased.kind: lambda item: self.jobs.ensure(EraseJob, Erased.of(item).collection, afresh=False),
            Garbage.kind: lambda item: collect(self.ports, Garbage.of(item)),
            Spare.kind: lambda item: self.generations.overdue(Spare.of(item)),
            Entry.kind: lambda item: self.webhooks.overdue(item),
            Connector.kind: lambda item: Connector.of(item).overdue(self.ports.table),
            Watch.kind: lambda item: Watch.of(item).overdue(self.ports.table),
        }
        schedules.sweep(self.ports.table, attend)
        if self.settings.reread_outdated:
            reread_outdated(self.ports.table, self.jobs, only_if_new=True)

    def cleanup(self) -> None:
        schedules.cleanup(self.ports, self.run_store, self.collections, self.jobs, self.graph.changed)
        if self.settings.reread_outdated:
            reread_outdated(self.ports.table, self.jobs, only_if_new=False)

    def close(self) -> None:
        self.parser.close()
        self.pages.close()

    def _export(self) -> Step[ExportJob]:
        from citewell.transfer.export import Export

        return Export(self.ports, self.jobs, self.collections, self.models).step

    def _check(self) -> Step[CheckJob]:
        from citewell.transfer.check import ArchiveCheck

        return ArchiveCheck(self.settings, self.ports, self.jobs, self.imports).step

    def _restore(self) -> Step[ImportJob]:
        from citewell.transfer.restore import Restore

        return Restore(self.ports, self.jobs, self.generations, self.indexer, self.runs, self.models).step

    def _reset(self) -> Step[ResetJob]:
        from citewell.transfer.reset import Reset

        return Reset(self.ports, self.jobs, self.generations, self.keys, self.runs).step

"""What a key may know of the work that is going on, and whether a restart would interrupt any."""

import time
from collections import Counter

from citewell.access.keys import ApiKey
from citewell.errors import Unavailable
from citewell.graph.stored import last_times
from citewell.library.files.collections import Collections
from citewell.library.files.jobs import IngestJob, ReprocessJob
from citewell.library.files.store import FileStore
from citewell.research.runs.store import RunStore
from citewell.shapes.admin import InstanceStatus, TaskSummary
from citewell.store.collection import EVERYONE
from citewell.store.ports import Table
from citewell.work.jobs import Job, Jobs


class Instance:
    def __init__(self, table: Table, collections: Collections, jobs: Jobs, runs: RunStore) -> None:
        self._table = table
        self._collections = collections
        self._jobs = jobs
        self._runs = runs

    def job_as_seen(self, key: ApiKey, job: Job) -> Job | None:
        """The job with only the files that the key may see in its counts, or `None` if the key may not know of it."""
        if not key.sees(job.collection):
            return None
        if job.collection is None:
            return job if key.is_cluster_key or key.allowed_principals is None else None
        if (audience := key.audience_in(job.collection)) is EVERYONE:
            return job
        if isinstance(job, ReprocessJob) and job.state.audience == audience:
            return job
        if not isinstance(job, IngestJob):
            return job.but(done=0, total=0, result=None, message="")
        named = [*job.state.files, *job.state.unchanged]
        files = list(filter(None, FileStore(self._table, job.collection, audience).by_ids(named)))
        own = [file for file in files if file.job_id == job.id]
        result = job.result and {"files_failed": sum(file.status == "failed" for file in own)}
        done = len(files) - sum(file.in_progress for file in own)
        return job.but(total=len(files), done=done, result=result) if files else None

    def status(self, key: ApiKey) -> InstanceStatus:
        """Counts only what the key may see. A restart interrupts the rest too, so that blocks it, uncounted."""
        table = self._table
        files: Counter[str] = Counter()
        tasks, queries, last_query_at, graph_times = [], 0, None, last_times(table, [])
        reasons, is_busy = [], False
        try:
            collections = [collection for collection in self._collections.scan() if key.sees(collection)]
            for collection in collections:
                files.update(FileStore(table, collection, key.audience_in(collection)).counts())
            # Files that only wait resume after a restart, so an ingest job blocks once it runs.
            jobs = [job for job in self._jobs.open() if (job.type, job.status) != ("ingest", "queued")]
            tasks = [shown.as_task() for job in jobs if (shown := self.job_as_seen(key, job))]
            runs = self._runs.active_runs()
            queries = sum(key.sees(run.collection) for run in runs)
            is_busy = bool(jobs or runs)
            last_query_at = self._runs.last_query_at()
            graph_times = last_times(table, collections)
        except Unavailable as error:
            reasons.append(f"The store did not answer: {error}")
        connected = not reasons
        blockers = {
            "Files being processed": files["processing"],
            "Tasks in flight": len(tasks),
            "Active queries": queries,
        }
        reasons += [f"{what}: {count}" for what, count in blockers.items() if count]
        if is_busy and not reasons:
            reasons.append("Work that this key cannot see is under way")
        return InstanceStatus.of(
            None,
            safe_to_redeploy=not reasons,
            reasons=reasons,
            processing_count=files["processing"],
            pending_count=files["pending"],
            failed_count=files["failed"],
            running_task_count=len(tasks),
            running_tasks=list(map(TaskSummary.of, tasks)),
            active_query_count=queries,
            last_query_at=last_query_at,
            neo4j_connected=connected,
            checked_at=time.time(),
            **graph_times,
        )

"""Whether the instance can be restarted without interrupting anything."""

import time
from collections import Counter
from typing import TYPE_CHECKING, Any

from citewell.access.key import ApiKey
from citewell.clock import iso, iso_or_none
from citewell.errors import Unavailable
from citewell.graph.stored import last_times
from citewell.library.files.store import FileStore
from citewell.search.snapshot import EVERYONE
from citewell.store.ports import Table
from citewell.work.jobs import Job

if TYPE_CHECKING:
    from citewell.app.services import Services

_SUMMARY = ("task_id", "task_type", "status", "progress_percent", "message", "started_at")


def job_as_seen(table: Table, key: ApiKey, job: Job) -> Job | None:
    """The job with only the files that the key may see in its counts, or `None` if the key may not know of it."""
    if not key.sees(job.collection):
        return None
    if job.collection is None:
        return job if key.is_cluster_key or key.allowed_principals is None else None
    if (audience := key.audience_in(job.collection)) is EVERYONE:
        return job
    if job.type != "ingest":
        return job.but(done=0, total=0, result=None, message="")
    named = [*job.state.get("files", ()), *job.state.get("unchanged", ())]
    files = list(filter(None, FileStore(table, job.collection, audience).by_ids(named)))
    own = [file for file in files if file.job_id == job.id]
    result = job.result and {"files_failed": sum(file.status == "failed" for file in own)}
    done = len(files) - sum(file.in_progress for file in own)
    return job.but(total=len(files), done=done, result=result) if files else None


def instance_status(services: "Services", key: ApiKey) -> dict[str, Any]:
    """Counts only what the key may see. A restart interrupts the rest too, so that blocks it, uncounted."""
    table = services.ports.table
    files: Counter[str] = Counter()
    tasks, queries, last_query_at, graph_times = [], 0, None, last_times(table, [])
    reasons, is_busy = [], False
    try:
        collections = [collection for collection in services.collections.scan() if key.sees(collection)]
        for collection in collections:
            files.update(services.files(collection, key.audience_in(collection)).counts())
        # Files that only wait resume after a restart, so an ingest job blocks once it runs.
        jobs = [job for job in services.jobs.open() if (job.type, job.status) != ("ingest", "queued")]
        tasks = [shown.as_task() for job in jobs if (shown := job_as_seen(table, key, job))]
        runs = services.run_store.active_runs()
        queries = sum(key.sees(run.collection) for run in runs)
        is_busy = bool(jobs or runs)
        last_query_at = services.run_store.last_query_at()
        graph_times = last_times(table, collections)
    except Unavailable as error:
        reasons.append(f"The store did not answer: {error}")
    connected = not reasons
    blockers = {"Files being processed": files["processing"], "Tasks in flight": len(tasks), "Active queries": queries}
    reasons += [f"{what}: {count}" for what, count in blockers.items() if count]
    if is_busy and not reasons:
        reasons.append("Work that this key cannot see is under way")
    return {
        "safe_to_redeploy": not reasons,
        "reasons": reasons,
        "processing_count": files["processing"],
        "pending_count": files["pending"],
        "failed_count": files["failed"],
        "running_task_count": len(tasks),
        "running_tasks": [{name: task[name] for name in _SUMMARY} for task in tasks],
        "active_query_count": queries,
        "last_query_at": iso_or_none(last_query_at),
        **graph_times,
        "neo4j_connected": connected,
        "checked_at": iso(time.time()),
    }

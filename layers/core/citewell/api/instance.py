"""Configuration, status and tasks."""

import time
from typing import Annotated, Any

from fastapi import Depends, Query
from fastapi.responses import JSONResponse

from citewell.access.key import ApiKey
from citewell.access.overrides import change_overrides, configuration
from citewell.api.bodies import Body, new_router
from citewell.api.dependencies import Admin, App, Manager
from citewell.api.replies import gives
from citewell.app.status import instance_status, job_as_seen
from citewell.errors import Failure, Forbidden, InvalidRequest, NotFound
from citewell.search.snapshot import EVERYONE
from citewell.shapes import admin as shapes
from citewell.work.jobs import Job

router = new_router(prefix="/api", tags=["Instance"])

_CANCELED = Failure(code="canceled", message="Canceled by an operator.", retryable=True)


class ConfigurationChanges(Body):
    ingestion_injection_scan: bool | None = None
    prompt_guard: bool | None = None


@router.get("/admin/config", **gives(shapes.Configuration))
def get_configuration(app: App, _: Admin) -> dict[str, Any]:
    return configuration(app.ports.table, app.models)


@router.patch("/admin/config", **gives(shapes.Configuration))
def change_configuration(app: App, _: Admin, body: ConfigurationChanges) -> dict[str, Any]:
    """Holds for new work at once, and through a restart."""
    change_overrides(app.ports.table, app.settings, body.model_dump(exclude_none=True))
    return configuration(app.ports.table, app.models)


@router.get("/instance/status", **gives(shapes.InstanceStatus))
def get_status(app: App, key: Manager) -> dict[str, Any]:
    return instance_status(app, key)


def _task(task_id: str, app: App, key: Manager) -> Job:
    job = app.jobs.find(task_id)
    if job and (shown := job_as_seen(app.ports.table, key, job)):
        return shown
    raise NotFound(f"There is no task {task_id}.")


Task = Annotated[Job, Depends(_task)]


@router.get("/tasks", **gives(shapes.Tasks))
def list_tasks(
    app: App,
    key: Manager,
    status: shapes.TaskStatus | None = None,
    task_type: str | None = None,
    limit: Annotated[int, Query(ge=1, le=5000)] = 1000,
) -> dict[str, Any]:
    """Newest first. `total` also counts those past the limit."""
    jobs = reversed(app.jobs.open()) if status in ("pending", "running") else app.jobs.newest_first()
    seen = (job_as_seen(app.ports.table, key, job) for job in jobs if task_type in (None, job.type))
    tasks = [job.as_task() for job in seen if job]
    wanted = [task for task in tasks if status in (None, task["status"])]
    return {"tasks": wanted[:limit], "total": len(wanted)}


@router.post("/tasks/cleanup", **gives(shapes.TasksCleaned))
def clean_up_tasks(app: App, key: Manager, max_age_hours: Annotated[int, Query(ge=0, le=10**6)] = 24) -> dict[str, Any]:
    count = app.jobs.forget_ended(time.time() - max_age_hours * 3600, lambda job: _may_change(key, job))
    return {"message": f"Removed {count} ended tasks", "removed_count": count}


@router.get("/tasks/{task_id}", **gives(shapes.Task))
async def get_task(job: Task) -> dict[str, Any]:
    return job.as_task()


@router.get("/tasks/{task_id}/result", responses={200: {"model": dict[str, Any]}, 202: {"model": shapes.Task}})
async def get_task_result(job: Task) -> JSONResponse:
    """202 until the task ends. Then its result, or for one that failed, its status and error."""
    if job.status == "succeeded":
        return JSONResponse(job.result or {})
    return JSONResponse(job.as_task(), 202 if job.is_open else 200)


@router.delete("/tasks/{task_id}", **gives(shapes.TaskStarted))
def cancel_task(app: App, key: Manager, job: Task) -> dict[str, Any]:
    """A task that has ended stays as it is."""
    if not _may_change(key, job):
        raise Forbidden("Only a cluster key, or a key that sees all of a task's collection, can cancel it.")
    if job.is_open and job.type == "erase":
        raise InvalidRequest("An erasure cannot be canceled: its files are already deleted.")
    if job.is_open and job.state.get("committed"):
        raise InvalidRequest("This task has already changed the library, and only has tidying left.")
    app.give_up_job(job.id, "canceled", _CANCELED)
    task = _task(job.id, app, key).as_task()
    return task | {"message": "Task canceled" if job.is_open else "The task had already ended"}


def _may_change(key: ApiKey, job: Job) -> bool:
    """A job may work on files that are hidden from a key with `allowed_principals`."""
    sees_all = job.collection and key.sees(job.collection) and key.audience_in(job.collection) is EVERYONE
    return key.is_cluster_key or bool(sees_all)

"""Configuration, status and tasks."""

import time
from typing import Annotated, Any

from fastapi import Depends, Query
from fastapi.responses import JSONResponse

from citewell.access.keys import ApiKey
from citewell.access.overrides import change_overrides, configuration
from citewell.api import given
from citewell.api.bodies import Body, new_router
from citewell.api.dependencies import Admin, Manager
from citewell.errors import Failure, Forbidden, InvalidRequest, NotFound
from citewell.shapes import admin as shapes
from citewell.shapes import as_json
from citewell.store.collection import EVERYONE
from citewell.work.jobs import Job

router = new_router(prefix="/api", tags=["Instance"])

_CANCELED = Failure(code="canceled", message="Canceled by an operator.", retryable=True)


class ConfigurationChanges(Body):
    ingestion_injection_scan: bool | None = None
    prompt_guard: bool | None = None


@router.get("/admin/config")
def get_configuration(table: given.Table, models: given.Models, _: Admin) -> shapes.Configuration:
    return configuration(table, models)


@router.patch("/admin/config")
def change_configuration(
    table: given.Table, settings: given.Settings, models: given.Models, _: Admin, body: ConfigurationChanges
) -> shapes.Configuration:
    """Holds for new work at once, and through a restart."""
    change_overrides(table, settings, body.model_dump(exclude_none=True))
    return configuration(table, models)


@router.get("/instance/status")
def get_status(instance: given.Instance, key: Manager) -> shapes.InstanceStatus:
    return instance.status(key)


def _task(task_id: str, jobs: given.Jobs, instance: given.Instance, key: Manager) -> Job:
    job = jobs.find(task_id)
    if job and (shown := instance.job_as_seen(key, job)):
        return shown
    raise NotFound(f"There is no task {task_id}.")


Task = Annotated[Job, Depends(_task)]


@router.get("/tasks")
def list_tasks(
    jobs: given.Jobs,
    instance: given.Instance,
    key: Manager,
    status: shapes.TaskStatus | None = None,
    task_type: str | None = None,
    limit: Annotated[int, Query(ge=1, le=5000)] = 1000,
) -> shapes.Tasks:
    """Newest first. `total` also counts those past the limit."""
    found = reversed(jobs.open()) if status in ("pending", "running") else jobs.newest_first()
    seen = (instance.job_as_seen(key, job) for job in found if task_type in (None, job.type))
    tasks = [job.as_task() for job in seen if job]
    wanted = [task for task in tasks if status in (None, task.status)]
    return shapes.Tasks(tasks=wanted[:limit], total=len(wanted))


@router.post("/tasks/cleanup")
def clean_up_tasks(
    jobs: given.Jobs, key: Manager, max_age_hours: Annotated[int, Query(ge=0, le=10**6)] = 24
) -> shapes.TasksCleaned:
    count = jobs.forget_ended(time.time() - max_age_hours * 3600, lambda job: _may_change(key, job))
    return shapes.TasksCleaned(message=f"Removed {count} ended tasks", removed_count=count)


@router.get("/tasks/{task_id}")
async def get_task(job: Task) -> shapes.Task:
    return job.as_task()


@router.get("/tasks/{task_id}/result", responses={200: {"model": dict[str, Any]}, 202: {"model": shapes.Task}})
async def get_task_result(job: Task) -> JSONResponse:
    """202 until the task ends. Then its result, or for one that failed, its status and error."""
    if job.status == "succeeded":
        return JSONResponse(job.result or {})
    return JSONResponse(as_json(job.as_task()), 202 if job.is_open else 200)


@router.delete("/tasks/{task_id}")
def cancel_task(jobs: given.Jobs, instance: given.Instance, key: Manager, job: Task) -> shapes.Task:
    """A task that has ended stays as it is."""
    if not _may_change(key, job):
        raise Forbidden("Only a cluster key, or a key that sees all of a task's collection, can cancel it.")
    if job.is_open and job.state.committed:
        raise InvalidRequest("This task has already changed the library, and has to finish.")
    jobs.give_up(job.id, "canceled", _CANCELED)
    task = _task(job.id, jobs, instance, key).as_task()
    return shapes.Task.of(task, message="Task canceled" if job.is_open else "The task had already ended")


def _may_change(key: ApiKey, job: Job) -> bool:
    """A job may work on files that are hidden from a key with `allowed_principals`."""
    sees_all = job.collection and key.sees(job.collection) and key.audience_in(job.collection) is EVERYONE
    return key.is_cluster_key or bool(sees_all)

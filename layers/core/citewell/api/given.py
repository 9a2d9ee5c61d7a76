"""The services that a route can ask for, one by one: a parameter `runs: given.Runs` gets that service and no other."""

from collections.abc import Callable
from typing import Annotated, Any

from fastapi import Depends, Request

from citewell import settings
from citewell.access import keys, usage
from citewell.app import status
from citewell.app.services import Services
from citewell.library.files import collections, intake, uploads
from citewell.models import catalog
from citewell.research.runs import service as runs
from citewell.store import ports
from citewell.transfer import generations, staging
from citewell.work import jobs


def service(pick: Callable[[Services], object]) -> Any:
    """For a service that only one group of routes may load, that group declares the type itself."""

    async def provide(request: Request) -> object:
        return pick(request.app.state.services)

    return Depends(provide)


Settings = Annotated[settings.Settings, service(lambda services: services.settings)]
Table = Annotated[ports.Table, service(lambda services: services.ports.table)]
Blobs = Annotated[ports.Blobs, service(lambda services: services.ports.blobs)]
Models = Annotated[catalog.Models, service(lambda services: services.models)]
Keys = Annotated[keys.Keys, service(lambda services: services.keys)]
Usage = Annotated[usage.Usage, service(lambda services: services.usage)]
Jobs = Annotated[jobs.Jobs, service(lambda services: services.jobs)]
Collections = Annotated[collections.Collections, service(lambda services: services.collections)]
Intake = Annotated[intake.Intake, service(lambda services: services.intake)]
Uploads = Annotated[uploads.Uploads, service(lambda services: services.uploads)]
Runs = Annotated[runs.Runs, service(lambda services: services.runs)]
Generations = Annotated[generations.Generations, service(lambda services: services.generations)]
Imports = Annotated[staging.ImportUploads, service(lambda services: services.imports)]
Instance = Annotated[status.Instance, service(lambda services: services.instance)]

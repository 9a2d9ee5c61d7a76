"""Connectors: sources that are copied into a collection and kept current. Every route needs a cluster key."""

from typing import Annotated

from fastapi import Depends, Response
from fastapi.responses import JSONResponse
from pydantic import Field, StringConstraints

from citewell.api import given
from citewell.api.bodies import Body, new_router
from citewell.api.dependencies import COLLECTION, Admin, Administered, Paging, page_of
from citewell.connectors.connector import Options, SourceType, Url
from citewell.connectors.service import Connectors
from citewell.shapes import Job, Page, as_json
from citewell.shapes.connectors import Connector
from citewell.work.standing import Status

router = new_router(prefix=COLLECTION, tags=["Connectors"])

Token = Annotated[str, StringConstraints(strip_whitespace=True, max_length=8192, pattern=r"^\s*[!-~]+\s*$")]


class NewConnector(Options, Body, frozen=True):
    type: SourceType
    url: Url
    token: Token | None = Field(None, description="For a private repository or site. It is never shown.")


class ConnectorChange(Options, Body, frozen=True):
    """Only the fields that are sent change. Another `url` clears the token, unless one is sent with it."""

    url: Url = Field(default_factory=str)
    token: Token | None = None
    status: Status = "active"


Service = Annotated[Connectors, given.service(lambda services: services.connectors)]


def _existing(connector_id: str, connectors: Service, key: Admin, found: Administered) -> str:
    return connectors.get(key, found, connector_id).id


Existing = Annotated[str, Depends(_existing)]


@router.post("/connectors", status_code=201)
def create_connector(connectors: Service, key: Admin, found: Administered, body: NewConnector) -> Connector:
    """Its first sync starts now."""
    return Connector.of(connectors.create(key, found, **body.model_dump()))


@router.get("/connectors")
def list_connectors(connectors: Service, key: Admin, found: Administered, page: Paging) -> Page[Connector]:
    return page_of(connectors.page(key, found, page.limit, page.cursor), Connector.of)


@router.get("/connectors/{connector_id}")
def get_connector(connector_id: str, connectors: Service, key: Admin, found: Administered) -> Connector:
    return Connector.of(connectors.get(key, found, connector_id))


@router.patch("/connectors/{connector_id}")
def update_connector(
    connector: Existing, connectors: Service, key: Admin, found: Administered, body: ConnectorChange
) -> Connector:
    """A change to what it copies, and resuming it, start a sync. Other labels reach its files at once."""
    return Connector.of(connectors.update(key, found, connector, **body.model_dump(exclude_unset=True)))


@router.delete("/connectors/{connector_id}", status_code=204, responses={202: {"model": Job}})
def delete_connector(
    connector_id: str, connectors: Service, key: Admin, found: Administered, delete_files: bool = False
) -> Response:
    """Its files stay, unless `delete_files` is set. That gives the job that deletes them."""
    job = connectors.delete(key, found, connector_id, delete_files=delete_files)
    return JSONResponse(as_json(Job.of(job)), 202) if delete_files else Response(status_code=204)


@router.post("/connectors/{connector_id}:sync", status_code=202)
def sync_connector(connector_id: str, connectors: Service, key: Admin, found: Administered) -> Job:
    """Also when it is paused. A sync that is under way starts over when it ends, and is the job."""
    return Job.of(connectors.sync(key, found, connector_id))


@router.post("/connectors/{connector_id}:confirm", status_code=202)
def confirm_deletion(connector_id: str, connectors: Service, key: Admin, found: Administered) -> Job:
    """Starts a sync that may delete the files in `last_sync.held`, if the source still does not have them."""
    return Job.of(connectors.sync(key, found, connector_id, confirms=True))

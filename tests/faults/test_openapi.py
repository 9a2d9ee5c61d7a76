import json
import socket
from pathlib import Path

import pytest
import schemathesis
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from citewell.api.reference import description
from citewell.store.root import read_root
from tests.reports import REPORTS, WHY
from tests.servers import CLUSTER_KEY, ok, serving
from tests.waiting import until

FILE = Path(__file__).parents[2] / "docs" / "openapi.json"
CHECKS = [not_a_server_error, status_code_conformance, content_type_conformance, response_schema_conformance]


def test_the_openapi_file_is_current():
    assert json.loads(FILE.read_text()) == json.loads(json.dumps(description())), "run `make openapi`"


def real_ids(api):
    """Makes one of everything, so that generated requests get past 404."""
    until(lambda: not api.services.jobs.open())
    collection = api.collection(name="acme/logs")
    file = collection.add(REPORTS | {"/v.md": "We buy from Northwind Traders."})["/ops/disk.md"]
    watch = {"name": "Stalls", "request": {"query": WHY}, "when": "0 0 29 2 *"}
    return {
        "namespace": "acme",
        "collection": "logs",
        "file_id": file["id"],
        "job_id": file["job_id"],
        "task_id": file["job_id"],
        "key_id": api.new_key()["id"],
        "research_id": collection.research(WHY)["id"],
        "watch_id": ok(collection.post("/watches", json=watch))["id"],
        "entity_id": ok(collection.get("/graph/entities"))["items"][0]["id"],
    }


@pytest.fixture
def loopback_only(monkeypatch):
    """Generated webhook URLs must reach no real resolver or host."""
    resolve = socket.getaddrinfo

    def guarded(host, *arguments, **options):
        if host != "127.0.0.1":
            raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
        return resolve(host, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", guarded)


def exercise(api, operation, ids, examples):
    @settings(max_examples=examples, phases=[Phase.generate])
    @given(st.one_of([operation.as_strategy(generation_mode=mode) for mode in GenerationMode]), st.integers(0, 3))
    def send(case, dice):
        if dice < 3:
            case.path_parameters = {name: ids.get(name, value) for name, value in case.path_parameters.items()}
        case.call_and_validate(api.url, headers={"Authorization": f"Bearer {CLUSTER_KEY}"}, checks=CHECKS)
        until(lambda: not read_root(api.services.ports.table).transfer)

    send()


# The server shares this process, and Hypothesis takes its use of `random` for the strategies'.
@pytest.mark.filterwarnings("ignore:Do not use the `random` module")
@pytest.mark.usefixtures("loopback_only")
@pytest.mark.parametrize(
    "examples", [pytest.param(3, marks=pytest.mark.slow), pytest.param(60, marks=pytest.mark.soak)]
)
def test_generated_requests_get_no_500_and_no_reply_outside_the_schema(tmp_path, examples):
    operations = [result.ok() for result in schemathesis.openapi.from_path(FILE).get_all_operations()]
    assert len(operations) > 60
    with serving(tmp_path) as api:
        ids = real_ids(api)
        for operation in operations:
            exercise(api, operation, ids, examples)
            if operation.method.upper() == "DELETE" or operation.path.endswith("/reset"):
                ids = real_ids(api)

import json
import subprocess
import sys

import pytest

from citewell.errors import CitewellError, InvalidRequest
from citewell.graph.counts import count_graph
from citewell.graph.foreign import CortexGraph
from citewell.graph.notes import Sidecars
from citewell.graph.stored import dump, last_times, restore
from citewell.store.records import delete_all
from tests.graph.library import FILES, entity, extracted, items, names, whole_graph
from tests.servers import ok

CORTEX = {
    "entities": [
        {"name": "Tom Baker", "type": "Person", "description": "A driver"},
        {"name": "vans", "type": "Vehicle", "description": None},
        {"name": "Atlantis", "type": "Place"},
    ],
    "chunk_mentions": [{"chunk_id": "c1", "entity_name": name} for name in ("Tom Baker", "vans", "Atlantis")],
    "relationships": [{"source": "Tom Baker", "target": "vans", "rel_type": "DRIVES", "weight": 5}],
    "communities": [{"id": 7, "name": "Transport", "summary": "Who drives what."}],
    "community_members": [{"community_id": 7, "entity_name": name} for name in ("Tom Baker", "vans")],
    "merge_history": [{"canonical": "Tom Baker", "merged": ["T. Baker"], "snapshot": "x" * 500_000}],
}


def parts_of(api, collection):
    return api.services.ports, api.services.collections.get(collection.full_name)


def test_a_graph_restored_from_its_rows_is_the_same_and_calls_no_model(enriching, endpoint):
    api = enriching()
    collection = api.collection()
    file_ids = {file["id"] for file in collection.add(FILES).values()}
    ok(collection.post("/graph/entities:merge", json={"target": "PostgreSQL", "sources": ["Postgres"]}))
    extracted(collection)
    ports, stored = parts_of(api, collection)
    before, times, calls = whole_graph(collection), last_times(ports.table, [stored]), len(endpoint.requests)
    rows = json.loads(json.dumps(list(dump(ports, stored, file_ids))))
    assert {row["kind"] for row in dump(ports, stored, set())} == {"merge", "time"}

    ports.blobs.delete(Sidecars(ports, stored).keys())
    for prefix in ("merge#", "graph-times"):
        delete_all(ports.table, stored.partition, prefix)
    assert whole_graph(collection) != before
    for _ in range(2):
        restore(ports, stored, rows)
    assert last_times(ports.table, [stored]) == times
    extracted(collection)
    assert (whole_graph(collection), len(endpoint.requests)) == (before, calls)
    assert list(count_graph(ports, stored).values()) == [
        len(before[part]) for part in ("entities", "communities", "merges")
    ]


def test_a_cortex_graph_is_tied_to_the_passages_that_have_its_names(serve):
    api = serve()
    collection = api.collection()
    file = collection.add(FILES)["/fleet.md"]
    cortex = CortexGraph(lambda member: CORTEX.get(member, ()), {"c1": "d1"})
    restore(*parts_of(api, collection), [*cortex.rows({"d1": file["id"]}), *cortex.merge_history()])
    tom = entity(collection, "Tom Baker")
    assert (tom["type"], tom["description"], tom["relationships"][0]["type"]) == ("Person", "A driver", "DRIVES")
    assert "Atlantis" not in names(collection)
    assert ("Transport", "Who drives what.") in [(c["name"], c["summary"]) for c in items(collection, "communities")]
    assert items(collection, "merges")[0]["imported"] == {"canonical": "Tom Baker", "merged": ["T. Baker"]}

    ports, stored = parts_of(api, collection)
    with pytest.raises(CitewellError, match="Upgrade"):
        restore(ports, stored, [{"format": 99, "kind": "passage"}])
    with pytest.raises(InvalidRequest, match="file_id"):
        restore(ports, stored, [{"format": 1, "kind": "passage"}])


def test_what_the_api_functions_import_needs_no_search_library():
    code = "import sys; from citewell.graph import foreign, service, stored; import citewell.access.prompt_guard; "
    code += "print({'numpy', 'onnxruntime', 'tantivy'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"

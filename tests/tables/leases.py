"""A few invented leases, and a table run with its promises checked."""

import uuid

from tests.servers import ok


def lease(what, city, rent, start, term):
    return (
        f"# Lease of the {what}\n\nThe {what} is in {city}. The rent is {rent} a year. "
        f"The lease starts on {start}. The lease runs for {term}.\n"
    )


LEASES = {
    "/bakery.md": lease("bakery", "Leeds", "£1,200", "4 March 2024", "two years"),
    "/depot.md": lease("depot", "York", "£2.5 million", "November 1, 2023", "60 months"),
    "/kiosk.md": lease("kiosk", "Leeds", "£300", "2025-01-15", "six months"),
    "/notes.md": "Remember to water the plants and to feed the cat.\n",
}
COLUMNS = [
    {"name": "city", "question": "In which city is the property?", "type": "text"},
    {"name": "rent", "question": "How much is the rent?", "type": "number"},
    {"name": "start", "question": "When does the lease start?", "type": "date"},
    {"name": "term", "question": "How long does the lease run?", "type": "duration"},
]


def start(collection, columns, **fields):
    body = {"mode": "table", "columns": columns, **fields}
    return ok(collection.post("/research", json=body, headers={"Idempotency-Key": uuid.uuid4().hex}), 202)["id"]


def finished(collection, run_id, seconds=200):
    run = collection.wait(run_id, seconds)
    assert run["status"] == "succeeded", run["error"]
    collection.check_citations(run)
    for row in run["table"]["rows"]:
        for cell in filter(None, row["cells"].values() if run["sources"] else ()):
            sources = [run["sources"][key] for key in cell["sources"]]
            assert all(source["is_cited"] and source["file_id"] == row["file_id"] for source in sources)
            assert cell["text"] in sources[0]["evidence"]["text"]
            assert 0 <= cell["confidence"] <= 1
    return run


def table(collection, columns, **fields):
    return finished(collection, start(collection, columns, **fields))


def values(run):
    rows = run["table"]["rows"]
    return {row["path"]: {name: cell and cell["value"] for name, cell in row["cells"].items()} for row in rows}

"""A collection of several segments, and what is asked of it both by one function and by many."""

from pathlib import Path

from tests.servers import ok

REPORTS = Path(__file__).parents[2] / "examples" / "incidents"
SPREAD = {"CITEWELL_MAX_FUNCTION_PASSAGES": "100"}
STAFF = {"principals": ["staff"]}
ASKED = [
    {"query": "Why did checkout run out of database connections?"},
    {"query": "Which team owns the service whose disk filled up, and who leads it?", "mode": "ultra"},
    {"query": "Find every incident in which the database ran out of connections.", "mode": "recall"},
    {"query": "Who keeps the key of room 17?", "filter": {"field": "path", "op": "prefix", "value": "/rooms/"}},
    {"query": "Summarise the reports on checkout. Who keeps the key of room 17?", "mode": "brief"},
    {
        "query": "Find every file that mentions porter 21.",
        "mode": "table",
        "columns": [{"name": "what", "type": "text", "question": "Who keeps the key?"}],
    },
]


def several_segments(api):
    """Some files are hidden from `STAFF`, and one is deleted."""
    collection = api.collection(access_control="principals")
    reports = {f"/{path.name}": path.read_text() for path in sorted(REPORTS.glob("*.md"))}
    rooms = {f"/rooms/{n}.md": f"# Room {n}\n\nThe key of room {n} is kept by porter {n * 7}." for n in range(110)}
    added = collection.add(reports | dict(list(rooms.items())[:40]), **STAFF)
    items = [{"path": path, "text": text} for path, text in list(rooms.items())[40:]]
    hidden = [
        {"path": f"/board/{n}.md", "text": f"Checkout ran out of connections, {n}.", "principals": ["board"]}
        for n in range(9)
    ]
    collection.add(items + hidden, **STAFF)
    ok(collection.delete(f"/files/{added['/2025-05-23-flash-sale.md']['id']}"))
    return collection


def outcome(collection, asked):
    run = collection.research(**asked, **STAFF)
    sources = [(one["path"], one["evidence"]["text"], one["is_cited"]) for one in run["sources"].values()]
    return run["answer"], sources, [one["score"] for one in run["sources"].values()]

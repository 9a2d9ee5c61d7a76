"""A collection of several segments, and what is asked of it both by one function and by many."""

from pathlib import Path

from tests.servers import ok

REPORTS = Path(__file__).parents[2] / "examples" / "incidents"
SPREAD = {"CITEWELL_MAX_FUNCTION_PASSAGES": "100"}
STAFF = {"principals": ["staff"]}
LEASE = """# Lease of Unit 4

This Lease is made on 3 March 2022 between Harbour Estates Ltd (the "Landlord") and Brill Bakery Ltd (the "Tenant").

3. Rent. The Tenant shall pay a monthly rent of $2,400."""
AMENDMENT = """# First Amendment to the Lease of Unit 4

This Amendment is made on 1 May 2024 between Harbour Estates Ltd and Brill Bakery Ltd, and amends the Lease of Unit 4.

Section 3 of the Lease is deleted and replaced with the following: "The Tenant shall pay a monthly rent of $2,750." """
RENT = [{"name": "rent", "type": "number", "question": "What is the monthly rent?"}]
ASKED = {
    "fact": {"query": "Why did checkout run out of database connections?"},
    "filter": {
        "query": "Who keeps the key of room 17?",
        "filter": {"field": "path", "op": "prefix", "value": "/rooms/"},
    },
    "missing": {"query": "Who keeps the key of the Zanzibar Annex?"},
    "rule": {"query": "What monthly rent does Brill Bakery pay?"},
    "chain": {"query": "Where was the founder of Quillon Presses born?", "mode": "ultra"},
    "auto": {"query": 'How many files mention "porter"?', "mode": "auto"},
    "brief": {"query": "Summarise the Brill lease. Who keeps the key of room 17?", "mode": "brief"},
    "compared": {"query": "Compare lease.md and amendment.md.", "mode": "brief"},
    "amended": {
        "query": "The rent of each file.",
        "mode": "table",
        "columns": RENT,
        "filter": {"field": "path", "op": "prefix", "value": "/unit-4/"},
    },
    "table": {
        "query": 'Find every file that mentions "porter 21" or "porter 700".',
        "mode": "table",
        "columns": [{"name": "who", "type": "text", "question": "Who keeps the key?"}],
    },
}


def several_segments(api):
    """What belongs together is in different segments. Some files are hidden from `STAFF`, and one is deleted."""
    collection = api.collection(access_control="principals")
    first = {f"/{path.name}": path.read_text() for path in sorted(REPORTS.glob("*.md"))}
    first |= {
        "/unit-4/lease.md": LEASE,
        "/quillon.md": "# Quillon Presses\n\nQuillon Presses was founded by Odo Varga.",
    }
    rooms = {f"/rooms/{n}.md": f"# Room {n}\n\nThe key of room {n} is kept by porter {n * 7}." for n in range(110)}
    added = collection.add(first | dict(list(rooms.items())[:40]), **STAFF)
    second = dict(list(rooms.items())[40:])
    second |= {"/unit-4/amendment.md": AMENDMENT, "/varga.md": "# Odo Varga\n\nOdo Varga is a native of Szeged."}
    hidden = [
        {"path": f"/board/{n}.md", "text": f"Checkout's porter is in Zanzibar Annex {n}.", "principals": ["board"]}
        for n in range(9)
    ]
    collection.add([{"path": path, "text": text} for path, text in second.items()] + hidden, **STAFF)
    ok(collection.delete(f"/files/{added['/2025-05-23-flash-sale.md']['id']}"))
    return collection


def outcome(collection, name):
    run = collection.research(**ASKED[name], **STAFF)
    cited = [(one["path"], one["evidence"]["text"]) for one in run["sources"].values() if one["is_cited"]]
    return run["answer"], cited, run["report"]["warnings"], run["report"].get("coverage")

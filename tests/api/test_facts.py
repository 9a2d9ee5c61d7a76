import pytest

from tests.servers import ok, refused

FILES = {
    "/keys.md": "---\ntitle: Schlüssel rotation\nowner: Pia Lund\ndate: 2025-02-01\n---\n\nThe pump key is rotated.",
    "/2024-11-pump.md": "# Pump service\n\nThe pump was serviced.",
    "/undated.txt": "The pump is blue.",
}


@pytest.fixture(scope="module")
def collection(api):
    return api.collection(FILES)


def test_a_file_shows_its_title_date_and_properties(collection):
    files = {file["path"]: file for file in ok(collection.get("/files"))["items"]}
    assert [(files[path]["title"], files[path]["date"]) for path in FILES] == [
        ("Schlüssel rotation", "2025-02-01"),
        ("Pump service", "2024-11"),
        (None, None),
    ]
    assert (files["/keys.md"]["properties"]["owner"], files["/keys.md"]["metadata"]) == ("Pia Lund", {})


@pytest.mark.parametrize(("q", "paths"), [("SCHLUSSEL", ["/keys.md"]), ("11-pu", ["/2024-11-pump.md"]), ("blue", [])])
def test_files_are_found_by_any_part_of_their_path_or_title(collection, q, paths):
    assert [file["path"] for file in ok(collection.get("/files", params={"q": q}))["items"]] == paths


@pytest.mark.parametrize(
    ("field", "op", "value", "path"),
    [
        ("title", "prefix", "Pump", "/2024-11-pump.md"),
        ("date", "gte", "2025", "/keys.md"),
        ("date", "eq", "2024-11-01", "/2024-11-pump.md"),
        ("date", "exists", False, "/undated.txt"),
        ("properties.owner", "eq", "Pia Lund", "/keys.md"),
    ],
)
def test_each_fact_can_be_filtered_on(collection, field, op, value, path):
    assert collection.paths("pump", filter={"field": field, "op": op, "value": value}) == [path]


def test_a_date_in_the_metadata_overrides_the_files_own(api):
    collection = api.collection()
    file = collection.add(FILES)["/keys.md"]
    dated = [
        ok(collection.patch(f"/files/{file['id']}", json={"metadata": {"date": d}})) for d in ("soon", "2020-05-06")
    ]
    assert [file["date"] for file in dated] == ["2025-02-01", "2020-05-06"]
    assert collection.paths("pump", filter={"field": "date", "op": "lt", "value": "2021"}) == ["/keys.md"]
    condition = {"field": "date", "op": "lt", "value": "last week"}
    refused(collection.post("/search", json={"query": "pump", "filter": condition}), 400, "invalid_filter")

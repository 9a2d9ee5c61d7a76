import pytest

from tests.servers import cited, ok

pytestmark = pytest.mark.stack


def test_the_functions_fetch_the_multilingual_models_from_the_bucket(api):
    german = "# Reisekosten\n\nÜbernachtungskosten werden bis 110 Euro pro Nacht erstattet."
    collection = api.collection({"/reise.md": german, "/parking.md": "The garage has 42 spaces for cars."})
    assert {file["language"] for file in ok(collection.get("/files"))["items"]} == {"de", "en"}
    found = ok(collection.post("/search", json={"query": "hotel costs"}))
    assert (found["results"][0]["path"], found["warnings"]) == ("/reise.md", [])
    run = collection.research("Wie viel darf eine Übernachtung kosten?")
    assert run["report"]["language"] == "de"
    assert "/reise.md" in cited(run)

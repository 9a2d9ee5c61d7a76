"""What a screen needs of a table: its rows as they come, its name in a list, and how two rows differ."""

import pytest

from tests.servers import ok, refused
from tests.tables.holding import held_after_first_row
from tests.tables.leases import COLUMNS, LEASES, finished, lease, start, table
from tests.waiting import until

pytestmark = pytest.mark.slow


def test_a_table_shows_its_latest_rows_while_it_is_read_but_none_that_was_hidden_since(serve):
    collection = serve().collection(access_control="principals")
    collection.add({"/bakery.md": LEASES["/bakery.md"]}, principals=["staff"])
    with held_after_first_row():
        run = start(collection, COLUMNS[:1], principals=["staff"])
        route = f"/research/{run}/preview"
        [row] = until(lambda: ok(collection.get(route))["items"])
        assert (row["path"], row["cells"]["city"]["value"]) == ("/bakery.md", "Leeds")
        refused(collection.with_new_key(allow_recall=True).get(route), 404)
        ok(collection.patch(f"/files/{row['file_id']}", json={"principals": ["board"]}))
        assert ok(collection.get(route))["items"] == []
        ok(collection.patch(f"/files/{row['file_id']}", json={"principals": ["staff"]}))
    finished(collection, run)
    assert ok(collection.get(route))["items"] == []


def test_two_rows_differ_by_value_and_not_by_wording_and_tables_are_listed_by_their_columns(api):
    twin = lease("shop", "Leeds", "£900", "2024-03-04", "24 months")
    collection = api.collection({"/bakery.md": LEASES["/bakery.md"], "/shop.md": twin})
    route = f"/research/{table(collection, COLUMNS)['id']}/rows"
    assert ok(collection.post(route, json={}))["differing"] == ["rent"]
    assert ok(collection.post(route, json={"limit": 1}))["differing"] is None
    collection.research("What is the rent of the shop?")
    [listed] = ok(collection.get("/research?mode=table"))["items"]
    assert listed["column_names"] == ["city", "rent", "start", "term"]

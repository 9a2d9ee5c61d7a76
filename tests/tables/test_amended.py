from tests.research.test_in_force import FILES
from tests.servers import ok
from tests.tables.leases import start

COLUMNS = [
    {"name": "rent", "question": "What is the monthly rent?", "type": "number"},
    {"name": "deposit", "question": "How much is the deposit?", "type": "number"},
]


def test_a_cell_takes_the_amended_value_for_those_who_may_see_the_amendment(api):
    leases = api.collection(access_control="principals")
    paths = ("/okapi.md", "/first.md", "/second.md", "/third.md", "/zebu.md")
    leases.add([{"path": path, "text": FILES[path], "principals": ["all", path]} for path in paths])

    def rows(principal):
        run = leases.wait(start(leases, COLUMNS, principals=[principal]), 200)
        leases.check_citations(run)
        return run, {row["path"]: row["cells"] for row in run["table"]["rows"]}

    run, cells = rows("all")
    values = {path: [cell["value"] for cell in cells[path].values()] for path in ("/okapi.md", "/zebu.md")}
    assert values == {"/okapi.md": [990, 1800], "/zebu.md": [700, 1400]}
    assert [run["sources"][key]["path"] for key in cells["/okapi.md"]["rent"]["sources"]] == ["/second.md"]
    listed = ok(leases.post(f"/research/{run['id']}/rows", json={}))["items"]
    assert [row["cells"]["rent"]["quotes"][0]["path"] for row in listed if row["path"] == "/okapi.md"] == ["/second.md"]
    assert rows("/okapi.md")[1]["/okapi.md"]["rent"]["value"] == 900

"""`citewell files tables` and `citewell files rows`."""

from tests.api.test_computing import with_sheets


def test_a_files_rows_are_listed_and_added_up(api, connected, citewell):
    named = with_sheets(api).full_name, "/orders.csv"
    assert "Amount (number)" in citewell("files", "tables", *named).out
    assert citewell("files", "rows", *named, "--where", "Region=north", "--aggregate", "sum:Amount").out == "$30.30\n"
    grouped = citewell("files", "rows", *named, "--group-by", "Region", "--aggregate", "max:Day").out
    assert grouped.splitlines()[1].split() == ["North", "3", "2025-03-01"]
    assert citewell("files", "rows", *named, "--where", "Amount<6").out.splitlines()[1].split()[0] == "A3"
    assert "sum:fee" in citewell("files", "rows", *named, "--aggregate", "add").err

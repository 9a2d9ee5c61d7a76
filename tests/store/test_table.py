from concurrent.futures import ThreadPoolExecutor

import pytest

from citewell.aws.home import aws_ports
from citewell.store.ports import ABSENT, Add, Check, ConditionFailed, Delete, Key, Put
from citewell.store.records import retrying, scan
from tests.aws.emulator import make_stack


def put(pk, sk, expect=None, **attributes):
    return Put({"pk": pk, "sk": sk, **attributes}, expect or {})


def keys(items):
    return [item["sk"] for item in items]


def test_an_item_reads_back_with_its_types(table, pk):
    values = {"text": 'é\n"😀\x00', "empty": "", "whole": -(2**53) - 1, "part": 1798283556.6660311, "flag": False}
    table.transact([put(pk, "a", **values)])
    item = table.get(Key(pk, "a"))
    assert item == {"pk": pk, "sk": "a", **values}
    assert [type(item[name]) for name in values] == [str, str, int, float, bool]


@pytest.mark.parametrize("sk", ["absent", "", "x" * 2000])
def test_a_key_that_holds_nothing_reads_as_none_even_if_it_could_not_be_stored(table, pk, sk):
    assert table.get(Key(pk, sk)) is None
    assert table.get_many([Key(pk, sk)]) == [None]
    assert table.query(pk, sk).items == []


def test_many_keys_come_back_in_the_order_asked(table, pk):
    table.transact([put(pk, str(number)) for number in range(0, 450, 50)])
    asked = [*map(str, reversed(range(450))), "0"]
    found = table.get_many([Key(pk, sk) for sk in asked])
    assert [item and item["sk"] for item in found] == [None if int(sk) % 50 else sk for sk in asked]
    assert table.get_many([]) == []


def test_sort_keys_compare_as_utf8_bytes(table, pk):
    names = ["a", "Z", "é", "\uffff", "😀", "a/b", "a0", "%", "_"]
    table.transact([put(pk, name) for name in names])
    assert keys(table.query(pk).items) == sorted(names, key=str.encode)
    assert keys(table.query(pk, "%").items) == ["%"]


@pytest.mark.parametrize("descending", [False, True])
def test_a_range_starts_past_any_position_stored_or_not(table, pk, descending):
    names = ["a", "b", "b1", "b3", "b😀", "c"]
    table.transact([put(pk, name) for name in names])
    for prefix in ("", "b"):
        for after in (None, "", "a", "b", "b1", "b2", "b😀", "c", "z"):
            expected = [
                name
                for name in sorted(names, reverse=descending)
                if name.startswith(prefix) and (after is None or (name < after if descending else name > after))
            ]
            assert keys(scan(table, pk, prefix, after=after, descending=descending, page=2)) == expected, (
                prefix,
                after,
            )


def test_a_page_ends_at_about_a_megabyte(table, pk):
    table.transact([put(pk, str(number), body="x" * 300_000) for number in range(8)])
    page = table.query(pk)
    assert 3 <= len(page.items) <= 4
    assert page.after == page.items[-1]["sk"]
    assert keys(scan(table, pk)) == list("01234567")


@pytest.mark.parametrize(
    ("sk", "expect", "holds"),
    [
        ("there", {"version": 1, "holder": "me"}, True),
        ("there", {"other": None}, True),
        ("there", {"version": 2}, False),
        ("there", {"version": "1"}, False),
        ("there", ABSENT, False),
        ("absent", ABSENT, True),
        ("absent", {"version": 1}, False),
    ],
)
def test_a_write_happens_only_when_its_condition_holds(table, pk, sk, expect, holds):
    for write in (put(pk, sk, expect), Delete(Key(pk, sk), expect), Check(Key(pk, sk), expect)):
        for others in ([], [put(pk, "other")]):
            table.transact(
                [put(pk, "there", version=1, holder="me"), Delete(Key(pk, "absent")), Delete(Key(pk, "other"))]
            )
            before = table.query(pk).items
            if holds:
                table.transact([*others, write])
                assert bool(table.get(Key(pk, "other"))) == bool(others)
            else:
                with pytest.raises(ConditionFailed):
                    table.transact([*others, write])
                assert table.query(pk).items == before


def test_counters_add_up_inside_and_outside_transactions(table, pk):
    key = Key(pk, "usage")
    assert table.add(Add(key, {"count": 2}, {"name": "a"})) == {"pk": pk, "sk": "usage", "count": 2, "name": "a"}
    table.transact([Add(key, {"count": -5, "size": 1})])
    table.transact([Add(key, {}, {"name": "b"}), put(pk, "other")])
    assert table.get(key) == {"pk": pk, "sk": "usage", "count": -3, "size": 1, "name": "b"}


@pytest.mark.parametrize(
    "writes",
    [
        lambda pk: [put(pk, str(number)) for number in range(101)],
        lambda pk: [put(pk, "a"), Delete(Key(pk, "a"))],
        lambda pk: [put(pk, "a", body="é" * 205_000)],
        lambda pk: [put(pk, str(number), body="x" * 400_000) for number in range(11)],
        lambda pk: [put(pk, "é" * 513)],
        lambda pk: [put(pk, "a", value=None)],
        lambda pk: [put(pk, "a", value=float("inf"))],
    ],
)
def test_what_dynamodb_refuses_is_refused_in_both_homes(table, pk, writes):
    with pytest.raises(ValueError):
        table.transact(writes(pk))
    assert table.query(pk).items == []


def test_due_items_come_earliest_first_until_they_are_no_longer_due(table, aws, pk):
    if aws:
        table = aws_ports(make_stack(aws[0]), aws[0]).table
    table.transact([put(pk, f"{number:02}", due_at=100.5 - number) for number in range(30)] + [put(pk, "never")])
    table.transact([put(pk, "29"), Delete(Key(pk, "28"))])
    assert [key.sk for key in table.due(90, 4)] == ["27", "26", "25", "24"]
    assert len(table.due(90.5, 100)) == 18
    assert table.get(Key(pk, "00")) == {"pk": pk, "sk": "00", "due_at": 100.5}


def test_racing_writers_lose_no_update(table, home, pk):
    if home == "moto":
        pytest.skip("moto itself loses conditional writes under threads")

    def increment():
        version = (table.get(Key(pk, "locked")) or {}).get("version")
        table.transact([put(pk, "locked", {"version": version}, version=(version or 0) + 1), put(pk, f"log#{version}")])

    def work(_):
        retrying(increment)
        table.add(Add(Key(pk, "added"), {"count": 1}))

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, range(120)))
    assert table.get(Key(pk, "locked"))["version"] == table.get(Key(pk, "added"))["count"] == 120
    assert len(table.query(pk, "log#").items) == 120

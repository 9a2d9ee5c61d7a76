import subprocess
import sys
from datetime import datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from citewell.errors import InvalidFilter
from citewell.search.filters import matcher, validate_filter
from citewell.search.ranking import search
from citewell.search.snapshot import Change, Scope
from citewell.work.budget import Budget
from tests.quality import office
from tests.research.asking import ask
from tests.search.indexing import attributes, paths, with_attributes

VALUES = ["", "a", "ab", "1", 0, 1, 1.0, 2.5, True, False, [], ["a"], ["a", "b"]]
TIMES = ["2026-01-01T00:00:00Z", "2026-01-01T01:00:00+02:00", "2026-01-01T00:00:00.500Z", "2026-03-01T00:00:00Z"]
PEOPLE = st.lists(st.sampled_from(["ana", "ben", "cy"]), unique=True)
PATH_IS_A = {"field": "path", "op": "eq", "value": "/a"}


def conditions(fields, ops, values):
    sample = st.sampled_from
    return st.fixed_dictionaries({"field": sample(fields), "op": sample(ops), "value": sample(values)})


METADATA = ["metadata.x", "metadata.y.z"]
ORDERS = ["gt", "gte", "lt", "lte"]
FILTERS = st.recursive(
    conditions(METADATA, ["eq", "ne"], VALUES)
    | conditions(METADATA, ORDERS, ["a", "1", 0, 1, 2.5])
    | conditions(METADATA, ["in"], [[], ["a", 1], [True], [0, "ab"]])
    | conditions(METADATA, ["prefix", "contains"], ["", "a", "b"])
    | conditions([*METADATA, "path"], ["exists"], [True, False])
    | conditions(["path", "file_id", "content_type"], ["eq", "ne", "prefix", *ORDERS], ["/1", "/1/1", "text/"])
    | conditions(["created_at"], ["eq", "ne", *ORDERS], TIMES),
    lambda inner: st.one_of(
        st.fixed_dictionaries({"not": inner}),
        *(st.fixed_dictionaries({word: st.lists(inner, min_size=1, max_size=3)}) for word in ("and", "or")),
    ),
    max_leaves=5,
)


def reference(node, file):
    """The contract, written as plainly as possible."""
    if "not" in node:
        return not reference(node["not"], file)
    if "field" not in node:
        return (all if "and" in node else any)(reference(part, file) for part in next(iter(node.values())))
    fields = {"path": file.path, "file_id": file.id, "content_type": file.content_type, "created_at": file.created_at}
    fields |= {f"metadata.{name}": value for name, value in file.metadata.items()}
    op, wanted = node["op"], node["value"]
    if op == "exists":
        return (node["field"] in fields) == wanted
    if node["field"] not in fields:
        return False
    if op == "in":
        return any(reference(node | {"op": "eq", "value": each}, file) for each in wanted)
    have = fields[node["field"]]
    if op == "contains":
        return type(have) is list and wanted in have
    if node["field"] == "created_at":
        have, wanted = datetime.fromisoformat(have), datetime.fromisoformat(wanted)
    if type(have) is not type(wanted) and {type(have), type(wanted)} != {int, float}:
        return False
    if op == "prefix":
        return have[: len(wanted)] == wanted
    if op in ("eq", "ne"):
        return (have == wanted) == (op == "eq")
    return {"gt": have > wanted, "gte": have >= wanted, "lt": have < wanted, "lte": have <= wanted}[op]


@pytest.fixture(scope="module")
def library(shared_index):
    (file,) = shared_index.prepared({"/note.md": "The pump leaked."})
    files = [
        with_attributes(
            file,
            id=f"/{number}",
            path=f"/{number % 3}/{number}",
            created_at=TIMES[number % 2 * 3],
            metadata={"x": value} | ({"y.z": VALUES[-number]} if number % 2 else {}),
            principals=["ana", "ben", "cy"][number % 3 :][:2],
        )
        for number, value in enumerate(VALUES)
    ]
    return [file.attributes for file in files], (shared_index.write(files[:6]), shared_index.write(files[6:]))


CHANGES = st.builds(
    Change,
    file_id=st.sampled_from([f"/{number}" for number in (0, 1, 7, 99)]),
    revision=st.sampled_from([1, 1, 2]),
    deleted=st.booleans(),
    metadata=st.dictionaries(st.just("x"), st.sampled_from(VALUES)),
    principals=PEOPLE,
)


@settings(max_examples=250)
@given(filter=st.none() | FILTERS, principals=st.none() | PEOPLE, changes=st.lists(CHANGES, max_size=4))
def test_a_scope_sees_what_a_plain_evaluator_says(shared_index, library, filter, principals, changes):
    files, refs = library
    current = {file.id: file for file in files}
    for change in changes:
        if change.revision == 1 and change.file_id in current:
            file = current.pop(change.file_id)
            if not change.deleted:
                current[file.id] = file.model_copy(update=change.model_dump(include={"metadata", "principals"}))
    expected = {
        file.id
        for file in current.values()
        if (principals is None or set(principals) & set(file.principals)) and (not filter or reference(filter, file))
    }
    if filter:
        validate_filter(filter)
    view = shared_index.view(*refs, changes=changes, filter=filter, principals=principals)
    assert {file.id: file.model_copy(update={"facts": None}) for file in view.files()} == {
        file_id: current[file_id] for file_id in expected
    }
    assert {hit.file_id for hit in search(view, "pump", 50, rerank=False, budget=Budget())} == expected
    assert {file.id for file in files if view.passages(file.id)} == expected


@pytest.fixture(scope="module")
def crowd(shared_index):
    """10,000 files that fit the query well. One more fits it less, and 1,200 others barely."""
    loud, mine, faint = shared_index.prepared(
        {"/a": "Pump leak: pump leak.", "/b": "In May a seal of the pump leaked.", "/c": "Lunch is by the old pump."}
    )
    files = [with_attributes(loud, id=f"loud{number}", principals=["staff"]) for number in range(10_000)]
    files += [with_attributes(faint, id=f"faint{number}", principals=["team"]) for number in range(1_200)]
    files.insert(5_000, with_attributes(mine, principals=["guest", "team"]))
    return shared_index.write(files, embedder="keywords alone must do"), shared_index.write(files)


@pytest.mark.parametrize("segment", [0, 1])
@pytest.mark.parametrize(("principal", "found"), [("guest", ["/b"]), ("team", ["/b", "/c"])])
def test_one_visible_file_among_ten_thousand_better_ones_is_found(shared_index, crowd, segment, principal, found):
    view = shared_index.view(crowd[segment], principals=[principal])
    assert paths(search(view, "pump leak", 10, rerank=False, budget=Budget())) == found


@pytest.mark.parametrize("mode", ["standard", "ultra", "recall"])
def test_hidden_files_change_nothing_that_a_caller_sees(index, mode):
    hidden = {"/people/solberg.md", "/finance/expenses.md"}
    files = [
        with_attributes(file, principals=["board"] if file.attributes.path in hidden else ["staff"])
        for file in index.prepared(office.FILES)
    ]
    without = [file for file in files if file.attributes.path not in hidden]
    question = "Where is the office of the group in which the leader of Project Kestrel works?"
    seen, expected = (
        ask(index.view(index.write(some), principals=["staff"]), question, mode).findings for some in (files, without)
    )
    scoreless = {"evidence": {"__all__": {"score"}}, "chain": {"__all__": {"score"}}}
    assert seen.model_dump(exclude=scoreless) == expected.model_dump(exclude=scoreless)
    assert [e.score for e in seen.evidence] == pytest.approx([e.score for e in expected.evidence], abs=1e-3)


def nested(depth):
    return PATH_IS_A if depth == 1 else {"not": nested(depth - 1)}


@pytest.mark.parametrize(
    ("raw", "place"),
    [
        ([], "filter: "),
        ({}, "filter: "),
        ({"and": []}, "filter.and: "),
        ({"and": [PATH_IS_A], "or": [PATH_IS_A]}, "filter: "),
        ({"or": [PATH_IS_A, PATH_IS_A | {"field": "principals"}]}, "filter.or[1].field: "),
        (PATH_IS_A | {"field": ["path"]}, "filter.field: "),
        (PATH_IS_A | {"field": "metadata."}, "filter.field: "),
        ({"not": PATH_IS_A | {"op": "like"}}, "filter.not.op: "),
        (PATH_IS_A | {"op": {}}, "filter.op: "),
        (PATH_IS_A | {"op": "in"}, "filter.value: "),
        (PATH_IS_A | {"value": None}, "filter.value: "),
        (PATH_IS_A | {"boost": 2}, "filter: "),
        ({"field": "metadata.x", "op": "gt", "value": float("nan")}, "filter.value: "),
        ({"field": "created_at", "op": "gt", "value": "last week"}, "filter.value: "),
        (nested(9), "at most 8 deep"),
        ({"or": [PATH_IS_A] * 101}, "at most 100 conditions"),
    ],
)
def test_a_bad_filter_is_refused_naming_the_place(raw, place):
    with pytest.raises(InvalidFilter) as raised:
        validate_filter(raw)
    assert place in raised.value.message


def test_filters_at_the_limits_and_as_people_type_them_work():
    file = attributes("/café")
    for raw in (
        nested(8),
        {"and": [{"field": "path", "op": "exists"}] * 100},
        {"field": "created_at", "op": "gte", "value": "2026-01-01"},
        {"field": "path", "op": "eq", "value": "/cafe\u0301"},
    ):
        validate_filter(raw)
        assert matcher(raw)(file)


def test_filters_load_without_numpy():
    code = "import sys, citewell.search.filters; assert 'numpy' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize(
    ("field", "members", "expected"),
    [
        ("metadata.count", [1.0], True),
        ("metadata.count", [True, "1"], False),
        ("metadata.open", [1], False),
        ("metadata.open", [True], True),
        ("metadata.tags", ["a"], False),
        ("metadata.missing", ["a"], False),
        ("path", ["/cafe\u0301"], True),
        ("created_at", ["2026-01-01T01:00:00+01:00"], True),
    ],
)
def test_in_compares_as_eq_does(field, members, expected):
    file = attributes("/caf\u00e9", metadata={"count": 1, "open": True, "tags": ["a"]})
    assert matcher({"field": field, "op": "in", "value": members})(file) is expected
    assert matcher({"or": [{"field": field, "op": "eq", "value": member} for member in members]})(file) is expected


def test_a_long_in_filter_is_read_once_however_many_files_there_are():
    class Counted(list):
        passes = 0

        def __iter__(self):
            Counted.passes += 1
            return super().__iter__()

    wanted = Counted(f"/{number}" for number in range(0, 60_000, 2))
    scope = Scope(principals=None, filter={"field": "path", "op": "in", "value": wanted})
    assert sum(scope.matches(attributes(f"/{number}")) for number in range(500)) == 250
    assert Counted.passes == 1

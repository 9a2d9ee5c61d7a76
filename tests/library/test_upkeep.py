import time

import pytest

from citewell.library.files.change_log import FOLD_EVERY, read_manifest, snapshot_of
from citewell.library.index import indexer, merge_policy
from citewell.library.index.merge_policy import next_merge
from citewell.library.ingest.groups import FileGroup
from citewell.search.snapshot import SegmentRef
from citewell.work.budget import Budget
from tests.reports import REPORTS, WHY
from tests.servers import cited, ok, serving
from tests.waiting import until


def idle(api):
    until(lambda: not api.services.jobs.open(), what="the jobs to end")


def stored_bytes(api):
    blobs = api.services.ports.blobs
    return b"".join(blobs.get(blob.key) for blob in blobs.list("library/"))


def test_a_deleted_files_bytes_leave_storage_and_its_neighbours_stay_whole(serve):
    api = serve({"CITEWELL_GRACE_SECONDS": 0.3})
    collection = api.collection()
    files = collection.add(REPORTS)
    ok(collection.delete(f"/files/{files['/ops/disk.md']['id']}"))
    before = collection.search(WHY)
    assert b"label images" in stored_bytes(api)
    for task in (api.services.cleanup, api.services.sweep):
        idle(api)
        time.sleep(0.3)
        task()
    assert b"label images" not in stored_bytes(api)
    assert [result["evidence"] for result in collection.search(WHY)] == [result["evidence"] for result in before]
    for path in ("/incidents/checkout.md", "/incidents/certificate.md"):
        assert {collection.get(f"/files/{files[path]['id']}/{part}").text for part in ("content", "text")} == {
            REPORTS[path]
        }


def test_a_long_change_log_is_folded_into_the_segments(serve, endpoint):
    api = serve(endpoint.env("embedding"))
    collection, texts = api.collection(), {f"/{number}.md": f"Valve {number}." for number in range(FOLD_EVERY)}
    collection.add(texts)
    collection.add(texts, metadata={"checked": True})
    idle(api)
    assert snapshot_of(api.services.ports.table, api.services.collections.get(collection.full_name)).changes == ()
    assert (
        len(collection.search("valve", limit=200, filter={"field": "metadata.checked", "op": "eq", "value": True}))
        == 200
    )


def test_a_damaged_segment_is_detected_and_rebuilt_from_the_stored_files(tmp_path):
    with serving(tmp_path) as api:
        name = api.collection(REPORTS).full_name
        api.services.cleanup()
        idle(api)
        [segment] = read_manifest(api.services.ports.table, api.services.collections.get(name)).segments
        api.services.ports.blobs.put(segment.blob, b"damaged")
    with serving(tmp_path) as api:
        assert cited(api.at(name).research(WHY))[0] == "/incidents/checkout.md"
        assert segment.blob not in str(read_manifest(api.services.ports.table, api.services.collections.get(name)))


@pytest.fixture
def three_segments(serve, endpoint, monkeypatch):
    """With a file in each, and the indexer at hand."""
    monkeypatch.setattr(indexer, "TINY_PASSAGES", 0)
    monkeypatch.setattr(indexer, "next_merge", lambda _: [])
    api = serve(endpoint.env("embedding"))
    collection, services = api.collection(), api.services
    ids = [collection.add({f"/{n}.md": f"Valve {n}."})[f"/{n}.md"]["id"] for n in range(3)]
    idle(api)
    stored = services.collections.get(collection.full_name)

    def after(work):
        assert services.indexer.alone(stored, work, Budget())
        return read_manifest(services.ports.table, stored)

    return collection, ids, after


def test_folding_that_runs_out_of_time_keeps_the_changes_that_are_left(three_segments):
    collection, ids, after = three_segments
    ok(collection.patch(f"/files/{ids[2]}", json={"metadata": {"checked": True}}))
    ok(collection.delete(f"/files/{ids[0]}"))
    for folded, segments in ((1, 3), (2, 2)):
        manifest = after(lambda publisher: publisher.fold(Budget(pause_at=0)))
        assert (manifest.folded, len(manifest.segments)) == (folded, segments)
        assert sorted(collection.paths("valve")) == ["/1.md", "/2.md"]
        assert collection.paths("valve", filter={"field": "metadata.checked", "op": "eq", "value": True}) == ["/2.md"]


def test_a_large_index_is_rebuilt_a_part_at_a_time_and_has_each_file_once(three_segments, monkeypatch):
    collection, _, after = three_segments
    monkeypatch.setattr(indexer, "REBUILT_AT_ONCE", 1)
    before = after(lambda _: None).segments
    rebuilt = after(lambda publisher: publisher.rebuild(before[1:])).segments
    assert [ref in rebuilt for ref in before] == [True, False, True]
    assert sorted(hit["path"] for hit in collection.search("valve")) == ["/0.md", "/1.md", "/2.md"]


def test_segments_that_are_rebuilt_side_by_side_have_each_file_once(three_segments, monkeypatch):
    collection, _, after = three_segments
    monkeypatch.setattr(merge_policy, "MAX_SEGMENT_PASSAGES", 1)
    monkeypatch.setattr(indexer, "APART_FROM", 1)
    before = after(lambda _: None).segments
    rebuilt = after(lambda publisher: publisher.rebuild()).segments
    assert [(ref.files, ref in before) for ref in rebuilt] == [(1, False)] * 3
    assert sorted(hit["path"] for hit in collection.search("valve")) == ["/0.md", "/1.md", "/2.md"]


def test_merging_waits_for_groups_that_are_on_their_way_but_not_for_ever(serve, endpoint, monkeypatch):
    monkeypatch.setattr(indexer, "TINY_PASSAGES", 0)
    monkeypatch.setattr(indexer, "_SEGMENTS_WHILE_BUSY", 4)
    api = serve(endpoint.env("embedding"))
    collection, table = api.collection(), api.services.ports.table
    stored = api.services.collections.get(collection.full_name)
    table.transact([(coming := FileGroup(collection=stored, job_id="other", number=0, outcomes=())).put()])

    def sizes_after(*names):
        for name in names:
            collection.add({f"/{name}.md": "A valve."})
            until(lambda: not table.query("leases").items and not api.services.jobs.open())
        return sorted(ref.passages for ref in read_manifest(table, stored).segments)

    assert sizes_after(*"abc") == [1, 1, 1]
    assert sizes_after("d") == [4]
    assert sizes_after(*"ef") == [1, 1, 4]
    monkeypatch.setattr(indexer, "_SEGMENTS_WHILE_BUSY", 16)
    table.transact([coming.stored().delete()])
    assert sizes_after("g") == [3, 4]


def test_merging_keeps_segments_few_and_rewrites_each_passage_a_few_times():
    def segment(passages):
        return SegmentRef(blob=str(next(names)), sha256="", files=1, passages=passages, embedder="model", dimension=8)

    names, segments, rewritten, most = iter(range(10**6)), [], 0, 0
    for _ in range(500):
        segments.append(segment(200))
        while doomed := next_merge(segments):
            rewritten += (size := sum(ref.passages for ref in doomed))
            segments = [*(ref for ref in segments if ref not in doomed), segment(size)]
        most = max(most, len(segments))
    assert most <= 12
    assert rewritten <= 5 * 100_000

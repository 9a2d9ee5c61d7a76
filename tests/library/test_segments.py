from concurrent.futures import ThreadPoolExecutor

import pytest

from citewell.errors import CitewellError
from citewell.search import segment
from citewell.search.ranking import search
from citewell.search.snapshot import DamagedSegment
from citewell.text.facts import Facts
from citewell.work.budget import Budget
from tests.research.asking import ask
from tests.search.indexing import Index, paths, with_attributes

FILES = {
    "/pump.md": "# Pump 🔥\r\n\r\nThe Helios pump leaked.\r\n\r\n## Fix\r\n\r\nA new seal.",
    "/fan.md": "The fan hummed.",
}


def best(view):
    return paths(search(view, "leaking pump", 1, rerank=False, budget=Budget()))


def restarted(index, **options):
    return Index(index.folder, index.models, **options)


def test_files_read_back_as_they_were_written(index):
    metadata = {"flag": True, "count": 1, "ratio": 1.5, "text": "1", "tags": ["a"]}
    facts = Facts(title="Pumps", date="2025-03", properties={"owner": "ops"})
    files = [with_attributes(file, metadata=metadata, facts=facts) for file in index.prepared(FILES)]
    ref = index.write(files)
    read = list(restarted(index).segments.files(ref))
    assert read == files
    assert list(map(type, read[0].attributes.metadata.values())) == [bool, int, float, str, list]
    assert {file.id for file in index.segments.attributes(ref)} == set(FILES)


@pytest.mark.parametrize("segments", [0, 1])
@pytest.mark.parametrize("mode", ["standard", "ultra", "recall"])
def test_an_index_with_no_files_finds_nothing(index, mode, segments):
    view = index.view(*(index.write([]) for _ in range(segments)))
    assert best(view) == []
    assert ask(view, "Why did the pump leak?", mode).findings.evidence == []


def test_an_open_segment_is_not_fetched_again_and_leaves_no_file(index):
    ref = index.write(index.prepared(FILES))
    index.view(ref)
    index.blobs.delete([ref.blob])
    assert best(index.view(ref)) == ["/pump.md"]
    assert not list((index.folder / "cache").iterdir())


@pytest.mark.parametrize("harm", ["changed", "cut short", "missing"])
def test_a_bad_blob_is_reported_as_damaged_and_works_once_restored(index, harm):
    ref = index.write(index.prepared(FILES))
    data = index.blobs.get(ref.blob)
    if harm == "missing":
        index.blobs.delete([ref.blob])
    else:
        index.blobs.put(ref.blob, data.replace(b"leaked", b"soaked") if harm == "changed" else data[:-600])
    with pytest.raises(DamagedSegment) as raised:
        index.view(ref)
    assert raised.value.segment == ref
    index.blobs.put(ref.blob, data)
    assert best(index.view(ref)) == ["/pump.md"]


def test_a_segment_of_a_newer_format_is_refused_clearly(index, monkeypatch):
    with monkeypatch.context() as newer_release:
        newer_release.setattr(segment, "SEGMENT_FORMAT", segment.SEGMENT_FORMAT + 1)
        ref = index.write(index.prepared(FILES))
    with pytest.raises(CitewellError, match="Upgrade Citewell"):
        index.view(ref)


def test_the_cache_stays_within_its_size_while_threads_search(index):
    pump, fan = index.prepared(FILES)
    refs = [
        index.write([pump, with_attributes(fan, metadata={"padding": str(number) * 150_000})]) for number in range(8)
    ]
    small = restarted(index, cache_mb=1)
    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(lambda ref: best(small.view(ref)), refs * 3)) == [["/pump.md"]] * 24
    assert 0 < sum(slot.size for slot in small.segments._slots.values()) <= 1 << 20

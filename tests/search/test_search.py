import numpy as np
import pytest

from citewell.search.ranking import search, top_rows
from citewell.search.vectors import products
from citewell.work.budget import Budget, Canceled
from tests.model_endpoint import Failure, ModelEndpoint
from tests.quality.reports import reports
from tests.search.indexing import Index, paths

FILES = {
    "/pool42.md": "The gateway logged ERR_POOL-42 at noon.",
    "/pool43.md": "The gateway logged ERR_POOL-43 at noon, and 42 pool errors came before it.",
    "/sum.md": "Der Gesamtbetrag ist 814,38 Euro.",
    "/other-sum.md": "Der Gesamtbetrag ist 38,814 Euro.",
    "/cafe.md": "Le CAFÉ de Besançon ferme à Noël.",
    "/decomposed.md": "Zoe\u0308 Mu\u0308ller wohnt in der Hauptstraße.",
    "/greek.md": "Η ΣΥΝΆΝΤΗΣΗ έγινε στην Αθήνα.",
    "/zh.md": "我们的量子纠缠加密网关在周二发生了故障。",
    "/zh-other.md": "网络团队在周三完成了加班计划。",
    "/ja.md": "東京のデータセンターで停電が発生しました。",
    "/ko.md": "데이터베이스가 서울에서 중단되었습니다.",
    "/th.md": "ระบบฐานข้อมูลล่มเมื่อวานนี้",
    "/hi.md": "दिल्ली में सर्वर बंद हो गया।",
    "/heap.md": "It threw java.lang.OutOfMemoryError twice.",
    "/hamlet.md": "The notes close with: to be or not to be, and then a list of suppliers of bolts, nuts and washers.",
    "/contracts/zephyr-renewal.md": "Both parties agree to twelve more months.",
    "/car.md": "The automobile would not start because its battery was flat.",
    "/long.md": "# Quillfeather runbook\n\nIntroduction.\n\n## Rollback\n\nRun the undo script.",
}


@pytest.fixture(scope="module")
def view(shared_index):
    return shared_index.view_of(FILES)


@pytest.mark.parametrize("rerank", [False, True])
@pytest.mark.parametrize(
    ("query", "path"),
    [
        ("ERR_POOL-42", "/pool42.md"),
        ("what does err_pool-42 mean?", "/pool42.md"),
        ("814,38", "/sum.md"),
        ("besancon cafe", "/cafe.md"),
        ("ZOË MÜLLER", "/decomposed.md"),
        ("hauptstrasse", "/decomposed.md"),
        ("συναντηση", "/greek.md"),
        ("纠缠加密", "/zh.md"),
        ("障", "/zh.md"),
        ("停電", "/ja.md"),
        ("데이터베이스", "/ko.md"),
        ("ฐานข้อมูล", "/th.md"),
        ("सर्वर", "/hi.md"),
        ("outofmemoryerror", "/heap.md"),
        ("memory", "/heap.md"),
        ("to be or not to be", "/hamlet.md"),
        ("zephyr", "/contracts/zephyr-renewal.md"),
        ("car trouble", "/car.md"),
    ],
)
def test_the_right_file_comes_first(view, query, path, rerank):
    assert search(view, query, 3, rerank=rerank, budget=Budget())[0].path == path


def test_a_passage_is_found_by_its_files_title_and_quoted_without_it(view):
    best = search(view, "quillfeather rollback", 1, rerank=False, budget=Budget())[0]
    assert best.text == "## Rollback\n\nRun the undo script."


@pytest.mark.parametrize(
    "query",
    ['text:gateway AND "', "row:[0 TO 9]", "*", "((", "-gateway", "\\", "the of", "🙂", "ǂ", "x" * 8000, "a " * 4000],
)
def test_query_text_is_never_syntax(view, query):
    scores = [hit.score for hit in search(view, query, 5, rerank=False, budget=Budget())]
    assert len(scores) == 5
    assert scores == sorted(scores, reverse=True)
    assert 0 <= scores[-1] <= scores[0] <= 1


def test_one_segment_and_fifty_rank_alike(index):
    texts = {f"/{number}.md": text for number, (_, text) in enumerate(reports(150, {"memory": 4}))}
    # Segments differ in how long their passages are, as well as in their words.
    texts |= {
        f"/long{number}.md": f"Memory was checked. {'All gauges were normal. ' * 9 * number}" for number in range(5)
    }
    files = index.prepared(texts)
    one = index.view(index.write(files))
    fifty = index.view(*(index.write(files[start * 155 // 50 : (start + 1) * 155 // 50]) for start in range(50)))
    for query in ("ran out of memory", "billing certificate expired", "gauges", "java.lang.OutOfMemoryError"):
        expected, found = (search(view, query, 20, rerank=False, budget=Budget()) for view in (one, fifty))
        assert [hit.path for hit in found] == [hit.path for hit in expected]
        assert [hit.score for hit in found] == pytest.approx([hit.score for hit in expected], abs=1e-4)


def test_vectors_of_another_model_are_never_compared(index):
    files = index.prepared({"/car.md": FILES["/car.md"], "/pool42.md": FILES["/pool42.md"]})
    view = index.view(index.write(files[:1], embedder="older-model"), index.write(files[1:]))
    assert "/car.md" not in paths(search(view, "vehicle trouble", 5, rerank=False, budget=Budget()))
    assert paths(search(view, "flat battery", 5, rerank=False, budget=Budget()))[0] == "/car.md"
    assert "keyword only" in view.warnings[0]


def test_search_goes_on_by_keyword_and_says_so_when_the_embedding_endpoint_refuses(tmp_path):
    with ModelEndpoint() as endpoint:
        view = Index(tmp_path, endpoint.models("embedding")).view_of(
            {path: FILES[path] for path in ("/car.md", "/sum.md")}
        )
        endpoint.script(Failure(401), route="embeddings")
        assert paths(search(view, "flat battery", 5, rerank=False, budget=Budget())) == ["/car.md"]
    assert "keyword only" in view.warnings[0]


def test_a_canceled_search_stops(view):
    with pytest.raises(Canceled):
        search(view, "gateway", 5, rerank=True, budget=Budget(canceled=lambda: True))


@pytest.mark.parametrize("hidden", [0, 0.9, 0.999, 1])
@pytest.mark.parametrize(("size", "limit"), [(0, 10), (7, 10), (170, 10), (171, 10), (20_000, 1), (20_000, 100)])
def test_the_top_rows_are_the_best_of_all_however_many_are_hidden(size, limit, hidden):
    random = np.random.default_rng(size)
    scores = random.standard_normal(size).round(2).astype(np.float32)
    scores[random.random(size) < hidden] = np.nan
    assert sorted(scores[top_rows(scores, limit)]) == sorted(scores[~np.isnan(scores)])[-limit:]


@pytest.mark.parametrize("share", [None, 0, 0.01, 0.5])
@pytest.mark.parametrize("size", [1, 8192, 30_001])
def test_a_scan_that_the_cores_share_has_every_row_in_its_place(size, share):
    random = np.random.default_rng(size)
    stored = random.integers(-127, 128, (size, 16), np.int8)
    vector = np.array([127, *random.integers(-127, 128, 15)], np.float32)
    rows = None if share is None else np.flatnonzero(random.random(size) < share)
    assert products(stored, rows, vector).tolist() == ((stored if rows is None else stored[rows]) @ vector).tolist()


def test_before_the_vectors_are_in_the_best_keyword_matches_rank_as_they_will_with_them(index):
    files = index.prepared({"/car.md": FILES["/car.md"], "/flat.md": "A flat to let. Rent starts in May, flat fee."})
    early, whole = (
        search(index.view(ref), "my car has a flat and won't start", 2, rerank=False, budget=Budget())
        for ref in (index.write_early(files), index.write(files))
    )
    assert paths(early) == paths(whole) == ["/car.md", "/flat.md"]
    assert [one.score for one in early] == pytest.approx([one.score for one in whole], abs=0.01)


def test_a_passage_knows_its_rows_from_the_stored_table_and_not_from_bars(index):
    text = 'Run `ps | grep web | wc -l` first.\n\n| Part | Note |\n|---|---|\n| Bolt | "starts":[1],"ends":[9] |\n'
    view = index.view_of({"/a.md": text})
    passages = map(view.evidence, view.rows_of("/a.md"))
    rows = [text[slice(*span)] for passage in passages for span in passage.table_lines]
    assert rows == ["| Part | Note |", '| Bolt | "starts":[1],"ends":[9] |']

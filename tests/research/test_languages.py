"""Questions and files that are not in English."""

import pytest

from citewell.errors import Unavailable
from citewell.library.files.change_log import read_manifest
from citewell.models.catalog import Models
from citewell.models.download import LOCAL_EMBEDDERS, fetch
from citewell.search.ranking import keyword_weights
from tests.quality import office
from tests.research.asking import ask
from tests.search.indexing import Index
from tests.servers import cited, ok, serving
from tests.waiting import until

ENGLISH = {
    "/laptops.md": "# Laptops\n\nEach laptop is replaced after four years. Report a lost one to the help desk at once.",
    "/parking.md": "# Parking\n\nThe garage has 42 spaces for cars. Bicycles go in the shed behind the building.",
}
FOREIGN = {
    "/vertrag.md": "# Arbeitsvertrag\n\nDie Kündigungsfrist beträgt drei Monate. Der Resturlaub verfällt am 31. März.",
    "/comedor.md": "# Comedor\n\nEl comedor abre a las doce. Los almuerzos cuestan cinco euros para los empleados.",
    "/sklad.md": "# Склад\n\nСклад находится в Казани. Заведующей складом назначена Ольга Петрова.",
    "/tijian.md": "# 员工福利\n\n公司每年十月为员工安排一次免费健康检查。",
}


def english_only(models, asked):
    """As on a machine that cannot download the others."""

    def folder_of(name):
        asked.append(name)
        if "multilingual" in name or "mmarco" in name:
            raise Unavailable(f"The model {name} could not be downloaded.")
        return fetch(name, models.settings.model_dir)

    return Models(models.settings, folder_of)


@pytest.fixture(scope="module")
def mixed(shared_index):
    return shared_index.view_of(office.FILES | ENGLISH | FOREIGN)


def test_an_english_collection_fetches_no_multilingual_model(tmp_path, models):
    view = Index(tmp_path, english_only(models, asked := [])).view_of(ENGLISH)
    assert ask(view, "How many spaces does the garage have?").short == "42"
    assert ask(view, "café parking Müller", "ultra").plan.language == "en"
    assert asked
    assert [name for name in asked if "multilingual" in name or "mmarco" in name] == []


def test_without_the_models_a_foreign_question_is_unable_and_says_why(tmp_path, models):
    view = Index(tmp_path, english_only(models, [])).view_of(ENGLISH)
    reply = ask(view, "Wie viele Plätze hat die Garage?")
    assert (reply.draft.outcome, reply.cited) == ("unable", [])
    assert "could not be downloaded" in reply.answer


@pytest.mark.slow
@pytest.mark.parametrize(
    ("query", "path"),
    [
        ("Frist", "/vertrag.md"),
        ("Urlaub", "/vertrag.md"),
        ("Urlaubsfrist", "/vertrag.md"),
        ("almuerzo", "/comedor.md"),
        ("Казань", "/sklad.md"),
    ],
)
def test_keywords_match_by_the_files_own_stems_and_compounds(mixed, query, path):
    rows, _ = mixed.matching(keyword_weights(mixed, query), 5)
    assert [mixed.evidence(row).path for row in rows.tolist()] == [path]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("question", "language", "quoted"),
    [
        ("Wann verfällt der Resturlaub?", "de", "am 31. März."),
        ("Who is in charge of the warehouse in Kazan?", "en", "Ольга Петрова"),
        ("When is the free health check for employees?", "en", "十月"),
        ("Когда истекает срок неиспользованного отпуска?", "ru", "31. März"),
        ("¿Cada cuántos años se cambian los portátiles?", "es", "four years"),
        ("How many spaces does the garage have?", "en", "42"),
    ],
)
def test_a_question_finds_its_answer_in_any_language(mixed, question, language, quoted):
    for mode in ("auto", "ultra"):
        reply = ask(mixed, question, mode)
        assert reply.plan.language == language
        assert reply.cited, reply.answer
        assert quoted in reply.cited[0].text


@pytest.mark.slow
@pytest.mark.parametrize(
    "question",
    [
        "Wie hoch ist das Gehalt im Arbeitsvertrag?",
        "¿Quién es el cocinero del comedor?",
        "Сколько стоит аренда склада?",
    ],
)
def test_a_near_miss_cites_nothing(mixed, question):
    assert ask(mixed, question).cited == []


@pytest.mark.slow
def test_what_the_planner_cannot_understand_is_unable_and_never_one_row(index):
    rows = "".join(
        f"{region};Lieferung für die Straßenmeisterei;{n}.200\n" for n, region in enumerate(["Nord", "Nord", "Süd"], 1)
    )
    view = index.view_of({"/umsatz.csv": f"Region;Auftrag;Umsatz\n{rows}"})
    reply = ask(view, "Wie hoch ist der gesamte Umsatz in der Region Nord?", "auto")
    assert (reply.draft.outcome, reply.cited) == ("unable", [])
    assert "3.200" in ask(view, "Wie hoch ist der Umsatz in der Region Süd?", "auto").cited[0].text
    assert ask(view, "What is the total Umsatz in Region Nord?", "auto").findings.computed.value == 3400
    listing = ask(view, "Welche Dateien erwähnen die Region Nord nicht?", "recall")
    assert listing.draft.outcome == "unable"
    assert "English" in listing.answer


def embedders(api, collection):
    manifest = read_manifest(api.services.ports.table, api.services.collections.get(collection.full_name))
    return {ref.embedder: ref.languages for ref in manifest.segments}


@pytest.mark.slow
def test_the_first_foreign_file_leaves_the_english_vectors_alone(serve):
    api = serve()
    collection = api.collection(ENGLISH)
    collection.add(FOREIGN)
    collection.settle()
    assert embedders(api, collection) == {
        LOCAL_EMBEDDERS["english"]: ("en",),
        LOCAL_EMBEDDERS["multilingual"]: ("de", "es", "ru", "zh"),
    }
    assert {file["path"]: file["language"] for file in ok(collection.get("/files"))["items"]}["/sklad.md"] == "ru"
    assert collection.paths("lunch", filter={"field": "language", "op": "eq", "value": "es"}) == ["/comedor.md"]
    run = collection.research("Wie lang ist die Kündigungsfrist?")
    assert run["report"]["language"] == "de"
    assert "/vertrag.md" in cited(run)
    collection.check_citations(run)


@pytest.mark.slow
def test_a_file_that_came_while_the_model_was_out_of_reach_is_embedded_again_later(tmp_path, monkeypatch):
    def out_of_reach(_, name):
        raise Unavailable(f"The model {name} could not be downloaded.")

    with monkeypatch.context() as patch:
        patch.setattr(Models, "_optional", out_of_reach)
        with serving(tmp_path) as api:
            collection = api.collection(ENGLISH | FOREIGN, "team/docs")
            assert collection.settle()["ready"] == len(ENGLISH | FOREIGN)
            assert list(embedders(api, collection)) == [LOCAL_EMBEDDERS["english"]]
    with serving(tmp_path) as api:
        collection = api.at("team/docs")
        assert "not yet indexed" in ok(collection.post("/search", json={"query": "lunch"}))["warnings"][0]
        until(lambda: not api.services.jobs.open())
        assert collection.paths("price of lunch")[0] == "/comedor.md"
        assert len(embedders(api, collection)) == 2

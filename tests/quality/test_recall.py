import re
from statistics import mean

import pytest

from citewell.errors import Unavailable
from citewell.models.catalog import Models
from citewell.research.answers.findings import MAX_SOURCES, NOT_FOUND, Coverage, Findings
from citewell.research.modes.recall import explore as recall
from citewell.research.modes.recall import listing
from citewell.text.evidence import Evidence
from citewell.work.budget import Budget
from tests.quality import lists, public_sets
from tests.quality.reports import reports
from tests.research.asking import every

MEMORY = "Find every incident in which a service ran out of memory."


def f1(findings, expected):
    listed = {quote.path for quote in findings.evidence}
    return 2 * len(listed & expected) / (len(listed) + len(expected))


def collection(index, total, matches):
    """A view of that many reports, and the paths of those about memory."""
    made = {f"/{number}.md": report for number, report in enumerate(reports(total, {"memory": matches}))}
    view = index.view_of({path: text for path, (_, text) in made.items()})
    return view, {path for path, (cause, _) in made.items() if cause == "memory"}


@pytest.fixture(scope="module")
def some(shared_index):
    return collection(shared_index, 600, 37)


@pytest.mark.parametrize("question", [MEMORY, "How many outages were caused by running out of memory?"])
def test_every_wording_is_listed_and_near_misses_are_not(some, models, question):
    view, expected = some
    findings = recall.explore(every(question), view, models, Budget())
    assert {quote.path for quote in findings.evidence} == expected
    assert findings.coverage == Coverage(
        files_in_scope=600, files_scored=600, files_matched=37, files_uncertain=len(findings.uncertain), method="read"
    )
    assert len(findings.uncertain) < 20
    assert set(findings.ranked_files[:37]) == expected
    assert len(set(findings.ranked_files)) == 600
    draft = listing.write(findings)
    assert draft.parts[0].startswith("37 files match. Files were judged by similarity")
    assert "some may be missing" in draft.parts[0]
    assert draft.cited == findings.evidence
    assert all(re.search("memory", quote.text, re.IGNORECASE) for quote in findings.evidence)


@pytest.mark.parametrize("topic", ["a shark attacked a swimmer", "a service ran out of licences", "data was stolen"])
def test_a_question_with_no_match_lists_none(some, models, topic):
    question = f"Find every incident in which {topic}."
    draft = listing.write(recall.explore(every(question), some[0], models, Budget()))
    assert draft.parts[0].startswith(NOT_FOUND)
    assert draft.cited == []


@pytest.mark.parametrize(("total", "matches"), [(1, 1), (12, 3), (12, 6)])
def test_a_small_collection_is_listed_too(index, total, matches):
    view, expected = collection(index, total, matches)
    assert f1(recall.explore(every(MEMORY), view, index.models, Budget()), expected) >= 0.8


def test_a_cause_is_found_in_reports_that_do_not_use_its_words(some, models):
    expected = {f"/{n}.md" for n, (kind, _) in enumerate(reports(600, {"memory": 37})) if kind == "processor"}
    findings = recall.explore(every("Find every incident caused by high CPU usage."), some[0], models, Budget())
    assert f1(findings, expected) >= 0.85


def test_a_synonym_counts_as_the_topic_s_own_word(some, models):
    made = {f"/{number}.md": report for number, report in enumerate(reports(600, {"memory": 37}))}
    findings = recall.explore(every("Find every incident caused by a bad deploy."), some[0], models, Budget())
    listed = {quote.path for quote in findings.evidence}
    assert listed >= {path for path, (_, text) in made.items() if "bad release" in text}
    assert {made[path][0] for path in listed} == {"deploy"}


def test_what_is_asked_of_each_file_is_no_part_of_the_topic():
    assert [topic.text for topic in every("The rent of each file.").files.topics] == ["rent"]


def test_a_topic_combines_with_a_negation_and_with_words(some, models):
    view, memory = some
    billing = {file.path for file in view.files() if "billing" in view.passages(file.id)[0].text}
    question = "Find every incident that mentions billing and was not caused by running out of memory."
    assert memory & billing
    assert {
        quote.path for quote in recall.explore(every(question), view, models, Budget()).evidence
    } == billing - memory


def test_without_the_classifier_the_list_is_by_similarity_and_says_so(some, models, monkeypatch):
    def unavailable(_):
        raise Unavailable("The model could not be downloaded.")

    monkeypatch.setattr(Models, "classifier", property(unavailable))
    findings = recall.explore(every(MEMORY), some[0], models, Budget())
    assert (findings.coverage.method, f1(findings, some[1])) == ("similarity", 1)
    assert findings.warnings == ["Files were judged by similarity alone. The model could not be downloaded."]


def test_short_reports_keep_their_published_figure(index):
    trial = lists.written("trains")
    view = index.view_of(trial.files)
    runs = [(recall.explore(every(q.text), view, index.models, Budget()), q.paths) for q in trial.held_out]
    assert mean(f1(*run) for run in runs) >= 0.71


def test_the_quote_is_of_the_cause_that_was_asked_for_and_not_of_its_effects(index):
    cause = "Burglars had forced the back door and made off with the till."
    view = index.view_of({"/a.md": f"The shop lost a day's takings. {cause} The insurer has the case."})
    findings = recall.explore(every("Find every loss caused by theft."), view, index.models, Budget())
    assert [quote.text for quote in findings.evidence] == [cause]


MIXED = {
    "/a.md": "# INC-12\n\nCheckout was down for an hour on Monday, because the payment gateway stopped answering.",
    "/b.md": "# Email outage\n\nNo mail was delivered from nine to noon. The relay's disk was full.",
    "/c.md": "# Hosting Agreement\n\nThe Supplier shall refund the fees for any outage of the payment gateway.",
    "/d.txt": "This deed is made between Alder Ltd and Birch Ltd. The parties agree that Birch shall clean the hall.",
    "/tickets/7.md": "My badge no longer opens the lobby.",
    "/e.md": "# Lentil soup\n\nFry an onion, add lentils and stock, and simmer for half an hour.",
}


@pytest.mark.parametrize(
    ("question", "method", "expected"),
    [
        ("Find every outage", "read", {"/a.md", "/b.md"}),
        ("How many contracts do we have?", "read", {"/c.md", "/d.txt"}),
        ("Find every invoice", "read", set()),
        ("Which outages mention the payment gateway?", "read", {"/a.md"}),
        ("Which contracts are about payments?", "read", {"/c.md"}),
        ("Which files mention the payment gateway?", "words", {"/a.md", "/c.md"}),
        ("Find every file", "all", set(MIXED)),
    ],
)
def test_the_kind_of_file_is_a_condition(index, question, method, expected):
    findings = recall.explore(every(question), index.view_of(MIXED), index.models, Budget())
    assert ({quote.path for quote in findings.evidence}, findings.coverage.method) == (expected, method)


DATED = {
    "/2024-03-01-memo.md": "The roof was mended.",
    "/2019-03-01-memo.md": "The roof was built.",
    "/results.md": "# Results for FY24\n\nDate: 2024-09-30\n\nSales rose.",
    "/budget.md": "# Budget for fiscal 2025\n\nDate: 2024-06-01\n\nCosts will fall.",
    "/plan 2023.md": "We will grow.",
    "/roof.md": "The roof is of slate.",
}


@pytest.mark.parametrize(
    ("question", "listed", "undecided"),
    [
        ("Find every file from 2023", {"/plan 2023.md"}, {"/roof.md"}),
        ("Find every file from Q1 2023", set(), {"/plan 2023.md", "/roof.md"}),
        ("Find every file from FY2024", {"/results.md"}, {"/2024-03-01-memo.md", "/plan 2023.md", "/roof.md"}),
        ("Which files from 2024 mention sales?", {"/results.md"}, set()),
        ("Which files from 2024 mention slate?", set(), {"/roof.md"}),
    ],
)
def test_a_file_that_cannot_be_placed_in_time_is_shown_and_not_counted(index, question, listed, undecided):
    findings = recall.explore(every(question), index.view_of(DATED), index.models, Budget())
    assert [{quote.path for quote in quotes} for quotes in (findings.evidence, findings.uncertain)] == [
        listed,
        undecided,
    ]
    assert findings.coverage.files_undated == len(undecided)
    assert listing.write(findings).outcome == ("answered" if listed else "unable")


def test_a_list_made_in_a_hurry_says_so(some, models):
    findings = recall.explore(every(MEMORY), some[0], models, Budget(pause_at=0))
    assert "may be incomplete" in listing.write(findings).parts[0]


def test_in_a_hurry_matches_are_not_lost_to_the_check_of_their_kind(index):
    view = index.view_of({f"/{number}.md": f"The gateway was down for {number} minutes." for number in range(2, 42)})
    findings = recall.explore(every("Which outages mention the gateway?"), view, index.models, Budget(pause_at=0))
    assert (len(findings.evidence), findings.coverage.complete) == (40, False)


def test_a_phrase_is_not_its_words(index):
    files = {
        "/a.md": "The central bank said that the money supply grew by two per cent in March.",
        "/b.md": "The town has no money to mend its water supply.",
        "/c.md": "We supply paper to schools, and save them money.",
    }
    view = index.view_of(files)
    findings = recall.explore(every("Find every story about the money supply."), view, index.models, Budget())
    assert [quote.path for quote in findings.evidence] == ["/a.md"]


def test_a_list_past_the_limit_counts_all_and_cites_the_best():
    matches = [Evidence(text="It failed.", score=0.5, file_id=str(n), path=f"/{n}") for n in range(MAX_SOURCES + 1)]
    draft = listing.write(Findings(evidence=matches))
    assert draft.parts[0].startswith("2001 files match. The best 2000 are listed")
    assert draft.cited == matches[:MAX_SOURCES]


@pytest.mark.soak
def test_137_matches_among_5000_files_are_all_listed(index):
    view, expected = collection(index, 5000, 137)
    assert f1(recall.explore(every(MEMORY), view, index.models, Budget()), expected) >= 0.98
    assert (
        recall.explore(every("Find every incident in which data was stolen."), view, index.models, Budget()).evidence
        == []
    )


@pytest.mark.soak
def test_real_accident_reports_are_sorted_by_cause(index):
    view = index.view_of(public_sets.corpus("osha-accidents"))
    questions = public_sets.questions("osha-accidents")
    assert mean(f1(recall.explore(every(q.text), view, index.models, Budget()), q.paths) for q in questions) >= 0.52


@pytest.mark.soak
def test_a_broad_topic_lists_files_that_never_use_its_word(index):
    articles = public_sets.corpus("hotpotqa")
    games = re.compile(r"football|basketball|baseball|hockey|tennis|soccer|cricket|rugby|olympic|golf", re.IGNORECASE)
    sports = [path for path, text in articles.items() if games.search(text[:250])][:400]
    others = [path for path, text in articles.items() if not games.search(text)][:1200]
    view = index.view_of({path: articles[path] for path in sports + others})
    assert (
        f1(recall.explore(every("Find every article about sports."), view, index.models, Budget()), set(sports)) >= 0.8
    )


@pytest.mark.soak
def test_long_reports_on_software_list_nothing_for_accidents_at_work(index):
    view = index.view_of(public_sets.incident_reports())
    questions = public_sets.questions("osha-accidents")
    assert [q.text for q in questions if recall.explore(every(q.text), view, index.models, Budget()).evidence] == []

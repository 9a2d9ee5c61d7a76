import pytest

from citewell.research.answers import extractive
from citewell.research.answers.findings import NOT_FOUND, Findings
from citewell.research.plans.planner import make_plan
from citewell.text.evidence import Evidence
from citewell.work.budget import Budget
from tests.quality import office, public_sets
from tests.research.asking import ask
from tests.search.indexing import paths


def answer(question, view):
    return ask(view, question).draft


def prose(draft):
    return "".join(part for part in draft.parts if isinstance(part, str))


def quotes(draft, question):
    return " ".join(word for quote in draft.cited if quote.path in question.paths for word in quote.text.split())


@pytest.fixture(scope="module")
def drive(shared_index):
    return shared_index.view_of(office.FILES)


@pytest.mark.parametrize(("question", "path", "phrase"), office.ANSWERED)
def test_an_answer_opens_with_the_right_file_and_quotes_the_fact(drive, question, path, phrase):
    draft = answer(question, drive)
    assert [quote.path for quote in draft.cited[:1]] == [path]
    assert phrase in prose(draft)
    assert any(phrase in quote.text for quote in draft.cited)


def test_questions_that_the_files_do_not_answer_are_not_found(drive):
    drafts = [answer(question, drive) for question in office.UNANSWERED]
    assert sum(prose(draft).startswith(NOT_FOUND) for draft in drafts) >= 0.9 * len(drafts)


def test_narrowed_quotes_keep_exact_offsets(index):
    filler = "Cafe\u0301 orders were normal 🔥 all through that long and quiet morning, as on any other day. " * 6
    text = f"# Checkout 🛒\r\n\r\n{filler}\r\n\r\nCheckout stalled because the pool of connections was empty.\r\n"
    draft = answer("Why did checkout stall?", index.view_of({"/a.md": text}))
    assert "Checkout stalled because the pool of connections was empty." in [quote.text for quote in draft.cited]
    assert all(text[quote.start : quote.end] == quote.text for quote in draft.cited)


def test_ultra_follows_three_links_and_quotes_each(drive):
    question = "In which city is the office of the group where the leader of Project Kestrel works?"
    reply = ask(drive, question, "ultra")
    findings = reply.findings
    chain = ["/projects/kestrel.md", "/people/solberg.md", "/teams/fulfilment.md"]
    assert [link.path for link in findings.chain] == chain
    assert [step.found[0] for step in findings.steps[:3]] == chain
    said = prose(reply.draft)
    assert said.index("led by Ingrid Solberg") < said.index("works in the Fulfilment") < said.index("Gdansk")


@pytest.mark.parametrize(
    ("reference", "path", "opening"),
    [("change CHG-7412", "/x.md", "We shipped CHG-7412 in May."), ("[this change](x9.md)", "/x9.md", "We shipped it.")],
)
def test_an_identifier_or_a_link_carries_a_hop_between_untitled_files(index, reference, path, opening):
    files = {
        "/report.md": f"Sunday deliveries were promised by mistake after {reference}.",
        path: f"{opening} Finance Systems wrote it and Dana approved it.",
        **{f"/y{number}.md": f"We shipped CHG-10{number} in May. Brand Studio wrote it." for number in range(8)},
    }
    question = "Who approved the change behind the Sunday deliveries?"
    findings = ask(index.view_of(files | office.FILES), question, "ultra").findings
    assert [link.path for link in findings.chain] == ["/report.md", path]


@pytest.mark.parametrize("mode", ["standard", "ultra"])
def test_with_no_time_left_a_mode_gives_what_it_has_and_says_so(drive, mode):
    reply = ask(drive, "What is Kestrel's budget?", mode, budget=Budget(pause_at=0))
    assert "Time ran short" in reply.findings.warnings[0]
    assert "240,000" in reply.answer


def test_a_web_result_is_named_by_its_address(models):
    page = Evidence(text="Mercury boils at 356.7 °C.", score=0.9, url="https://example.com/hg", title="Mercury")
    draft = extractive.write(make_plan("When does mercury boil?"), Findings(evidence=[page]), models, Budget())
    assert draft.cited == [page]
    assert "https://example.com/hg" in prose(draft)


@pytest.mark.soak
def test_real_incident_reports_answer_an_on_call_engineers_questions(index):
    view = index.view_of(public_sets.incident_reports())
    answers = [(question, answer(question.text, view)) for question in public_sets.incident_questions()]
    assert sum(bool(question.paths & set(paths(draft.cited)[:3])) for question, draft in answers) >= 7
    assert sum(question.phrase in quotes(draft, question) for question, draft in answers) >= 5
    foreign = [answer(question.text, view) for question in public_sets.questions("hotpotqa")[-30:]]
    assert sum(prose(draft).startswith(NOT_FOUND) for draft in foreign) >= 27

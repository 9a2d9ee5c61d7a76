"""The hard cases that are about answers. Each file or folder is alone in its collection."""

import pytest

from tests.formats.test_hard_cases import CASES, FOLDER
from tests.quality.figures import is_right, leading_value
from tests.quality.labelled import files_in
from tests.research.asking import ask

ABOUT_ANSWERS = {"answer_has", "first_quote_has"}


def reply_to(index, case):
    path = FOLDER / "files" / case["file"]
    contents = files_in(path) if path.is_dir() else {f"/{path.name}": path.read_bytes()}
    return ask(index.view_of(contents), case["question"])


@pytest.mark.parametrize(
    "case", [case for case in CASES if case.keys() & ABOUT_ANSWERS], ids=lambda case: case["question"]
)
def test_a_hard_case_is_answered(index, case):
    reply = reply_to(index, case)
    assert [words for words in case.get("answer_has", []) if words not in reply.answer] == [], reply.answer
    assert [words for words in case.get("answer_lacks", []) if words in reply.answer] == [], reply.answer
    assert bool(reply.cited) != ("Not found" in case.get("answer_has", []))
    assert "first_quote_has" not in case or case["first_quote_has"] in reply.cited[0].text


@pytest.mark.parametrize("case", [case for case in CASES if "leads_with" in case], ids=lambda case: case["question"])
def test_a_hard_case_leads_with_its_value(index, case):
    reply = reply_to(index, case)
    assert is_right(leading_value(reply), case["leads_with"]), reply.answer


def test_a_computed_answer_is_as_sure_as_its_words_fit_and_is_declined_in_doubt(index):
    rows = "Ship,Fate,Crew\nAda,Sunk off Cape Race (see note),40\nBea,,31\nCleo,,12\nDot,Sold (1921),9\n"
    named, nameless = index.view_of({"/ships.csv": rows}), index.view_of({"/7.csv": rows})
    sure, unsure = (ask(view, "What is the total crew?").draft.confidence for view in (named, nameless))
    assert sure > 0.9 > unsure > 0.5
    doubted = ask(nameless, "What is the total crew off Cape Race?")
    assert (doubted.findings.computed, doubted.draft.is_unable) == (None, True)
    assert "in doubt, as the table has no name" in doubted.answer


def test_a_retailers_fiscal_year_is_read_from_the_rest_of_its_file(index):
    table = "| | January 28, 2023 | January 29, 2022 |\n|---|---|---|\n| Net sales | 900 | 700 |\n| Rent | 50 | 40 |\n"
    told, untold = (index.view_of({"/r.md": f"# {title}\n\n{table}"}) for title in ("Fiscal 2022 results", "Results"))
    assert ask(told, "What were net sales in fiscal 2022?").short == "900"
    assert "is fiscal 2023 or fiscal 2022" in ask(untold, "What were net sales in fiscal 2022?").answer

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

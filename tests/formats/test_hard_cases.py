"""The hard cases that are about a file's text. Those about answers are tested with the answers."""

import json
from pathlib import Path

import pytest

from citewell.formats.reader import read_document

FOLDER = Path(__file__).parents[1] / "hard_cases"
CASES = [json.loads(line) for line in (FOLDER / "cases.jsonl").read_text(encoding="utf-8").splitlines()]
ABOUT_TEXT = [case for case in CASES if "answer_has" not in case and case.keys() & {"text_has", "text_lacks"}]


@pytest.mark.parametrize("case", ABOUT_TEXT, ids=lambda case: case["file"])
def test_a_file_reads_as_a_person_sees_it(case):
    text = read_document((FOLDER / "files" / case["file"]).read_bytes(), case["file"]).text
    assert [words for words in case.get("text_has", []) if words not in text] == [], text
    assert [words for words in case.get("text_lacks", []) if words in text] == [], text

"""Near misses in four languages. A question is in the same half in every language."""

import json

from tests.quality.labelled import files_in
from tests.shared_data import ROOT

LANGUAGES = ("de", "es", "ru", "zh")
MAX_QUOTE_CHARS = 700


def _folder(language):
    return ROOT / ("near-misses" if language == "en" else f"languages/{language}")


def files_of(language):
    return files_in(_folder(language) / "files")


def questions(language, *, held_out):
    """Each has `query`, `english` and `answers`. A near miss has no answers."""
    rows = map(json.loads, (_folder(language) / "questions.jsonl").read_bytes().splitlines())
    return [{"answers": []} | row for row in rows if int(row["id"], 16) % 2 == held_out]


def has_answer(quote, row):
    return len(quote.text) <= MAX_QUOTE_CHARS and any(answer in quote.text for answer in row["answers"])

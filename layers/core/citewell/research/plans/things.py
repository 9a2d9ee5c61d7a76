"""Whether the things that a question counts or lists are files. "Tickets" are, unless they are a table's rows."""

from itertools import dropwhile, takewhile
from typing import TYPE_CHECKING

from citewell.research.plans import cues
from citewell.research.plans.tidying import words_of
from citewell.text.words import STOP_WORDS, terms

if TYPE_CHECKING:
    from citewell.search.view import View

_NOUN_WORDS = 3
_NAMED_FILES = 3
_ROWS_CHECKED = 50
_TABLES = (".csv", ".tsv", ".xlsx", ".xls", ".ods")


def are_files(question: str, view: "View | None", *, is_sure: bool) -> bool:
    """`is_sure` says that it is worded as a search for files, so that only a table of such things speaks against it."""
    opening = STOP_WORDS | cues.REQUESTS | {"number", "need", "want", "search"}
    words = dropwhile(opening.__contains__, words_of(question))
    phrase = list(takewhile(lambda word: word not in STOP_WORDS, words))[:_NOUN_WORDS]
    # The phrase ends at its plural: in "reports mention fires", at "reports".
    nouns = set(terms(next((word for word in phrase if word.endswith("s")), " ".join(phrase))))
    if not nouns.isdisjoint(terms(" ".join(cues.ANY_FILE))):
        return True
    named = [file.path for file in (view.files() if view else ()) if nouns & {*terms(f"{file.path} {file.title}")}]
    if sum(not path.lower().endswith(_TABLES) for path in named) >= _NAMED_FILES:
        return True
    if any(path.lower().endswith(_TABLES) for path in named) or (view and _head_a_table(nouns, view)):
        return False
    return is_sure or not nouns.isdisjoint(terms(" ".join(cues.KINDS_OF_FILE)))


def _head_a_table(nouns: set[str], view: "View") -> bool:
    rows, _ = view.matching({(noun,): 1 for noun in sorted(nouns)}, _ROWS_CHECKED)
    passages = map(view.evidence, rows.tolist())
    return any(not nouns.isdisjoint(terms(f"{one.sheet or ''} {one.columns or ''}")) for one in passages)

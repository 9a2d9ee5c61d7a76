"""Whether the things that a question counts or lists are files. "Tickets" are, unless they are a table's rows."""

import re
from collections.abc import Iterator, Sequence
from itertools import dropwhile, islice, takewhile
from typing import TYPE_CHECKING

from citewell.research.plans import cues
from citewell.research.plans.tidying import words_of
from citewell.text.words import STOP_WORDS, terms

if TYPE_CHECKING:
    from citewell.search.filters import FileAttributes
    from citewell.search.view import View

_NOUN_WORDS = 3
_NAMED_FILES = 3
_ROWS_CHECKED = 50
_OPENING_PASSAGES, _HEADING_CHARS = 4, 200
_FILES_LOOKED_AT = 2000
# A lease is an agreement, but an agreement need not be a lease.
_GOES_BY = dict.fromkeys(("agreement", "contract"), cues.AGREEMENTS)
_GOES_BY |= {noun: family for family in cues.FAMILIES if "outage" in family for noun in family}
_GOES_BY["nda"] = frozenset({"nda", "non-disclosure", "nondisclosure", "confidentiality"})
_AMENDS = re.compile(r"^(?:\S+ )?(?:amendment|addendum|variation)\b", re.IGNORECASE)
"""Such a file changes an agreement, and is not one more."""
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


def singular(noun: str) -> str:
    return re.sub(r"(?<=[^s])s$", "", re.sub(r"ies$", "y", noun))


def has_several(things: Sequence[str], view: "View | None") -> bool:
    """Whether they are files of the collection, and not the rows of one of its tables."""
    if view is None:
        return singular(things[-1]) in cues.KINDS_OF_FILE | cues.ANY_FILE
    files = view.files()
    looked_at = files[:: len(files) // _FILES_LOOKED_AT + 1]
    is_a_kind = singular(things[-1]) in cues.KINDS_OF_FILE | cues.ANY_FILE | cues.AGREEMENTS
    return len(list(islice(of_the_kind(things, looked_at, view), 2))) == 2 and are_files(
        things[-1], view, is_sure=is_a_kind
    )


def of_the_kind(things: Sequence[str], files: Sequence["FileAttributes"], view: "View") -> Iterator["FileAttributes"]:
    """Those that call themselves so: in their path, title or first line, or as "this agreement"."""
    noun = singular(things[-1])
    nouns = _GOES_BY.get(noun, {noun})
    named = rf"(?<![a-z])(?:{'|'.join(re.escape(one.removesuffix('y')) for one in sorted(nouns))})(?:s|y|ies)?(?![a-z])"
    for file in files:
        if noun in cues.ANY_FILE and len(things) == 1:
            yield file
        elif not file.path.lower().endswith(_TABLES) and not (
            nouns <= cues.AGREEMENTS and _AMENDS.search(file.title or "")
        ):
            opening = "\n".join(view.evidence(row).text for row in view.rows_of(file.id)[:_OPENING_PASSAGES])
            label = f"{file.path} {file.title} {opening[:_HEADING_CHARS].partition('. ')[0]}"
            is_named = re.search(named, label, re.I) or re.search(
                rf"\bthis\s(?:[\w-]+\s){{0,5}}\W?{named}", opening, re.I
            )
            if (is_named or noun in cues.ANY_FILE) and set(terms(" ".join(things[:-1]))) <= set(terms(label)):
                yield file


def _head_a_table(nouns: set[str], view: "View") -> bool:
    rows, _ = view.matching({(noun,): 1 for noun in sorted(nouns)}, _ROWS_CHECKED)
    passages = map(view.evidence, rows.tolist())
    return any(not nouns.isdisjoint(terms(f"{one.sheet or ''} {one.columns or ''}")) for one in passages)

"""Which of the files in scope a brief is about."""

import re
from typing import NamedTuple

import numpy as np

from citewell.research.answers.framing import either_of
from citewell.research.modes.mode import Inquiry
from citewell.research.modes.recall.explore import explore as find_every
from citewell.research.modes.table.shares import Share
from citewell.research.plans import cues
from citewell.research.plans.plan import Brief, Every, Plan
from citewell.research.plans.selection import Selection
from citewell.research.plans.topics import Topic
from citewell.search.filters import FileAttributes, matcher
from citewell.search.links import Links
from citewell.search.targets import target_of
from citewell.search.view import View
from citewell.text.words import STOP_WORDS, key_terms, terms

MOST_COMPARED = 6
_KINDS = frozenset(terms(" ".join(cues.ANY_FILE | cues.KINDS_OF_FILE)))
_ANY = _KINDS | frozenset(terms(" ".join(cues.ANY_SUBJECT)))
# A subject that three files in four are this close to is what the whole collection is about.
_USUAL_FROM, _USUAL_AMONG = 0.3, 0.75
_TIME_TO_CHOOSE = 0.25
_SIDES = re.compile(r",|\b(?:and|with|to|from|against|versus|vs)\b", re.IGNORECASE)
_WORD = re.compile(r"[^\W_]+(?:[-_.'’][^\W_]+)*")
_WHICH = "The question is about one file, and does not say which. Name it, or choose it with `filter`."
_HURRIED = "Time ran short while the files on the subject were chosen, so some may be missing."
_NOT_ENGLISH = "A request for a brief is understood only in English, so this one covers every file in scope."

_Files = list[FileAttributes]


class Chosen(NamedTuple):
    files: _Files
    matter: str = ""
    """What to look for within them. Empty for the whole of each."""
    method: str = "all"
    lacking: str = ""
    """Why there are none, as a sentence."""
    undated: int = 0
    declined: str = ""
    """Why the question does not settle which they are."""
    warning: str = ""
    closeness: tuple[int, int] = (0, 0)
    """How many of the subject's words their folder has, and their names. It decides between groups of files."""


def choose(inquiry: Inquiry, brief: Brief) -> Chosen:
    view = inquiry.view
    files = sorted((file for file in view.files() if view.rows_of(file.id)), key=lambda f: (f.date or "", f.path))
    links = Links(view)
    named = {one.written: target_of(one, links).files() for one in inquiry.plan.scope.specifics if one.kind == "file"}
    if missing := [name for name, found in named.items() if not found]:
        return Chosen([], lacking=f"No file is called {either_of(missing)}.")
    if named:
        subject = re.sub("|".join(map(re.escape, named)), " ", brief.subject)
        found = (view.attributes_at(rows.start) for own in named.values() for rows in own)
        return Chosen(list({file.id: file for file in found}.values()), _own_words(subject))
    if goes_by_names(inquiry.plan, brief):
        return _compared(files, brief.subject)
    chosen = _on_the_subject(inquiry, brief, files)
    if not chosen.files and inquiry.plan.language != "en":
        chosen = Chosen(files, warning=_NOT_ENGLISH, closeness=(-1, 0))
    # A timeline's period is of its events, which a file of any date may tell of.
    return chosen if [one.kind for one in brief.sections] == ["timeline"] else _in_the_period(chosen, brief)


def goes_by_names(plan: Plan, brief: Brief) -> bool:
    is_named = any(one.kind == "file" for one in plan.scope.specifics)
    return is_named or any(section.kind in ("comparison", "point") for section in brief.sections)


def namesakes(inquiry: Inquiry, brief: Brief) -> _Files:
    """Enough of the files for `choose` to decide as it would among all, where it goes by names."""
    view, files = inquiry.view, list(inquiry.view.files())
    named = (target_of(one, Links(view)).files() for one in inquiry.plan.scope.specifics if one.kind == "file")
    sides = [set(key_terms(side)) for side in _SIDES.split(brief.subject)]
    called = [files, *(_called(_called(files, side), set().union(*sides)) for side in sides)]
    return [
        *(view.attributes_at(rows.start) for own in named for rows in own),
        *(file for own in called for file in own[: MOST_COMPARED + 1]),
    ]


def _on_the_subject(inquiry: Inquiry, brief: Brief, files: _Files) -> Chosen:
    wanted = set(key_terms(brief.subject))
    folders = {file.id: wanted.intersection(terms(file.path.rpartition("/")[0])) for file in files}
    most = max(map(len, folders.values()), default=0)
    files = [file for file in files if len(folders[file.id]) == most]
    chosen = _in_the_folder(inquiry, brief, files, _own_words(brief.subject, folders[files[0].id] if files else set()))
    return chosen._replace(closeness=(most, chosen.closeness[1]))


def _in_the_folder(inquiry: Inquiry, brief: Brief, files: _Files, topic: str) -> Chosen:
    wanted = set(key_terms(brief.subject))
    firm = [one.written for one in inquiry.plan.scope.specifics if one.is_firm and not one.period]
    names = set(key_terms(" ".join(name for name in firm if name in brief.subject)))

    # "The lease" is what a file is called. "The outages" are not only those with that word in their titles.
    head = next((word for word in reversed(_WORD.findall(brief.subject)) if word.lower() not in STOP_WORDS), "")
    is_one = bool(head) and not re.search(r"[^su]s$", head) and (not brief.is_a_topic or {*terms(head)} <= _KINDS)
    called = _called(files, wanted, names or set(terms(head))) if is_one else []
    rest = _own_words(brief.subject, _label(called[0])) if called else ""
    # In "the rent in the lease" the rest is to be looked for. In "the Brill lease" or "the pet policy" it says which.
    if called and not (rest and f"{rest} {head}" in brief.subject):
        return Chosen(called, rest, "words", closeness=(0, len(wanted & _label(called[0]))))
    means_one = (is_one and {*terms(head)} <= _KINDS) or brief.subject.lower() == "it"
    if means_one and not topic and len(files) > MOST_COMPARED:
        return Chosen([], declined=_WHICH)
    if not topic or not files:
        return Chosen(files)
    view = inquiry.view.only(file.id for file in files)
    if not names and _is_usual(topic, view, inquiry):
        return Chosen(files, topic if len(files) <= MOST_COMPARED else "")
    own = set(key_terms(topic))
    about = {file.id for file in files if _label(file) >= own} | _having(names or own, view)
    warning = ""
    if not names:
        ask = Every(files=Selection(topic, topics=(Topic(topic),)))
        budget = Share(inquiry.budget, inquiry.budget.remaining() * _TIME_TO_CHOOSE, strict=False)
        found = find_every(inquiry.plan.model_copy(update={"ask": ask}), view, inquiry.models, budget)
        warning = "" if found.coverage and found.coverage.complete else _HURRIED
        about |= {quote.origin for quote in found.evidence}
    lacking = f"No file was found to be about “{topic}”."
    is_subject = all(_label(file) >= own for file in files if file.id in about)
    kept = [file for file in files if file.id in about]
    return Chosen(kept, "" if is_subject else topic, "words" if names else "similarity", lacking, warning=warning)


def _compared(files: _Files, subject: str) -> Chosen:
    sides = [set(key_terms(side)) for side in _SIDES.split(subject)]
    called = [_called(files, side) for side in sides]
    # In "the Acme and Brill leases", each name is of a lease.
    called = [_called(own, set().union(*sides)) for own in called]
    both = list({file.id: file for own in called for file in own}.values())
    unknown = set().union(*sides) - _ANY - set(terms(" ".join(cues.VERSIONS))) - set().union(*map(_label, both))
    compared = both if len(both) > 1 else [] if unknown and len(files) > 2 else files
    if 1 < len(compared) <= MOST_COMPARED:
        return Chosen(compared, _own_words(subject, set().union(*sides) - unknown), "words" if both else "all")
    return Chosen([])


def _in_the_period(chosen: Chosen, brief: Brief) -> Chosen:
    if not (brief.periods and chosen.files):
        return chosen
    # "After March and before June" is one stretch, and "in March and June" two.
    is_open = any(not (period.first and period.last) for period in brief.periods)
    is_within = matcher({"and" if is_open else "or": [period.as_filter() for period in brief.periods]})
    # The report on 2023 is dated 2024.
    year = set(re.findall(r"^(?:\w+ )?(\d{4})$", brief.when)) if not is_open else set()
    kept = [file for file in chosen.files if is_within(file) or not year.isdisjoint(terms(file.title or ""))]
    undated = sum(not file.date for file in chosen.files) - sum(not file.date for file in kept)
    return chosen._replace(files=kept, undated=undated, lacking=f"No such file has a date that fits “{brief.when}”.")


def _called(files: _Files, wanted: set[str], needed: set[str] | None = None) -> _Files:
    """Those whose path and title have most of the wanted terms, and all the needed ones."""
    shared = {file.id: len(wanted & label) for file in files if (label := _label(file)) >= (needed or set())}
    most = max(shared.values(), default=0)
    return [file for file in files if most and shared.get(file.id) == most]


def _label(file: FileAttributes) -> set[str]:
    return set(terms(f"{file.path} {file.title or ''}"))


def _own_words(subject: str, known: set[str] | None = None) -> str:
    """From its first word that tells files apart to its last."""
    words = _WORD.findall(subject)
    telling = [n for n, word in enumerate(words) if set(key_terms(word)) - _ANY - (known or set())]
    return " ".join(words[telling[0] : telling[-1] + 1]) if telling else ""


def _is_usual(topic: str, view: View, inquiry: Inquiry) -> bool:
    vector = view.embed([topic], inquiry.budget)
    if vector is None:
        return False
    cosines = np.nan_to_num(view.similarities(vector[0])[view.rows])
    closest = np.maximum.reduceat(cosines, np.flatnonzero(np.diff(view.file_of_row[view.rows], prepend=-1)))
    return bool(np.mean(closest >= _USUAL_FROM) >= _USUAL_AMONG)


def _having(wanted: set[str], view: View) -> set[str]:
    """The files with a passage that has every term."""
    rows = [set(view.matching({(term,): 1}, view.size)[0].tolist()) for term in sorted(wanted)]
    return {view.file_id_at(row) for row in set.intersection(*rows)} if rows else set()

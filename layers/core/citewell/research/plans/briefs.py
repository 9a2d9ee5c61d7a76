"""What a request for a brief asks for: its sections, and the words that say which files."""

import re
from collections.abc import Callable
from datetime import date

from citewell.research.plans import cues
from citewell.research.plans.plan import Brief, Plan, Section, Sought
from citewell.text.periods import periods_in
from citewell.text.sentences import sentence_spans

_MAX_POINTS = 8
_LISTED = re.compile(r",\s*(?:and\s+)?|;\s*|\s+and\s+")


def brief_in(question: str, today: date, plan_of: Callable[[str], Plan]) -> Brief:
    """`plan_of` plans a question that the request holds, as in "…, covering the rent and the notice period"."""
    sentences = [question[start:end] for start, end in sentence_spans(question)] or [question]
    further = [one for one in sentences[1:] if one.endswith("?") and not _kinds(one)]
    request = " ".join(one for one in sentences if one not in further)
    kinds = _kinds(request)
    listing = (cues.COMPARED_ON if "comparison" in kinds else cues.COVERING).search(request)
    listed = _LISTED.split(request[listing.end() :].strip(" .?!")) if listing else []
    points = {point: _as_question(point) for point in listed if point and not _kinds(point)}
    points |= {asked: asked for asked in further}
    request = request[: listing.start()] if listing else request
    own = _kinds(request)
    if not own or (cues.A_REPORT.search(request) and own == ["summary"]):
        kinds = list(dict.fromkeys(["themes", *(kind for kind in kinds if kind != "summary"), "dates"]))

    periods = [] if "comparison" in kinds else periods_in(request, today)
    subject = request
    for period in reversed(periods):
        subject = subject[: period.start] + " " + re.sub(r"^['’]s", "", subject[period.end :])
    grouping = cues.GROUPED_BY.search(subject) if "themes" in kinds else None
    subject = subject.replace(grouping[0], " ") if grouping else subject
    asked = [
        Section(kind="question", title=title, plan=plan_of(text)) for title, text in list(points.items())[:_MAX_POINTS]
    ]
    if "comparison" in kinds:
        asked = [one.model_copy(update={"kind": "point"}) for one in asked]
        kinds = [kind for kind in kinds if kind != "comparison" or not asked]
    return Brief(
        sections=[
            *(Section.model_validate({"kind": kind}) for kind in kinds if kind != "dates" or "timeline" not in kinds),
            *asked,
        ],
        subject=" ".join(cues.BRIEF_WORDS.sub(" ", subject).split()).strip(" .?!,:"),
        is_a_topic=bool(cues.ON_A_TOPIC.search(subject)) or "timeline" in own,
        periods=tuple(periods),
        when=" and ".join(request[period.start : period.end] for period in periods),
        seeks=_sought(grouping["by"] if grouping else request, is_open=not own or "summary" in own),
        by=grouping["by"] if grouping else "",
        unasked=tuple(list(points)[_MAX_POINTS:]),
    )


def _kinds(text: str) -> list[str]:
    return [kind for kind, cue in cues.SECTIONS.items() if cue.search(text)]


def _as_question(point: str) -> str:
    first = point.split()[0].lower()
    if first in cues.ASKING_WORDS | cues.HELPING_VERBS:
        return f"{point}?"
    return f"What is the {re.sub(r'(?i)^(?:the|its|their|any) ', '', point)}?"


def _sought(text: str, *, is_open: bool) -> Sought | None:
    """A review of things that went wrong goes by their causes, unless it says otherwise."""
    if cues.BY_CURE.search(text):
        return "cure"
    return "cause" if cues.SOUGHT["cause"].search(text) or (is_open and cues.MISHAPS.search(text)) else None

"""What stands around any writer's answer: the short answer before it, other values after it, or "not found"."""

import re
from typing import Literal

from citewell.research.answers.findings import NOT_FOUND, Draft, Findings, ShortAnswer, Statement, Verdict
from citewell.research.answers.wording import place, quoted, source_name
from citewell.shapes import Standing
from citewell.text.evidence import Evidence

_CAVEATS = {
    "conflict": "The files disagree, and nothing in them shows which holds.",
    "not_in_force": "I found nothing in force that answers this, only the following.",
}
_LEAD_INS: dict[Standing | None, tuple[str, str]] = {
    "current": ("The rule in force says {}", "The rule in force differs"),
    "replaced": ("An older statement says {}", "An older statement differs"),
    "future": ("A later rule says {}", "A later rule differs"),
    "draft": ("A draft or a proposal says {}", "A draft or a proposal differs"),
    None: ("Another file says {}, and nothing shows that it was replaced", "Another file differs"),
}


def not_found(findings: Findings, writer: Literal["model", "extractive"]) -> Draft:
    """Its confidence is the chance that the files really do not answer."""
    unmatched = f" None of them has {either_of(findings.unmatched)}." if findings.unmatched else ""
    return Draft(parts=[NOT_FOUND + unmatched], writer=writer, confidence=1 - findings.chance_of_answer)


def unable(cause: str) -> Draft:
    """`cause` says what stood in the way and what to try, and never that the files lack the answer."""
    return Draft(parts=[cause], writer="extractive", is_unable=True)


def either_of(things: list[str]) -> str:
    *others, last = (f"“{' '.join(words.split())}”" for words in things)
    return f"{', '.join(others)} or {last}" if others else last


def led_by(words: str, origin: str, draft: Draft) -> Draft:
    """The draft after its short answer, provided that it cites those words from that file."""
    quote = next((quote for quote in draft.cited if words and quote.origin == origin and words in quote.text), None)
    if quote is None:
        return draft
    opening = draft.parts[0]
    leads_already = isinstance(opening, str) and re.match(rf"{re.escape(words)}(?!\w)", opening)
    words = " ".join(words.split())
    parts = draft.parts if leads_already and draft.writer == "model" else [words, quote, "\n\n", *draft.parts]
    return draft.model_copy(update={"parts": parts, "short_answer": ShortAnswer(text=words, quote=quote)})


def caveat(verdict: Verdict) -> list[str | Evidence]:
    """What opens the answer in place of a short one."""
    return [_CAVEATS[verdict.caveat]] if verdict.caveat else []


def named(statement: Statement, *, dated: bool) -> str:
    """Its file, with its standing and its date."""
    if not (dated and statement.date):
        return source_name(statement.quote)
    words = {"current": "in force since", "future": "starting"}.get(statement.quote.standing or "", "dated")
    return f"{source_name(statement.quote)}, {words} {statement.date}"


def differences(verdict: Verdict) -> list[str | Evidence]:
    parts: list[str | Evidence] = []
    for other in verdict.differing:
        with_words, without = _LEAD_INS[other.quote.standing]
        lead_in = with_words.format(" ".join(other.words.split())) if other.words else without
        parts += [
            f"\n\n{lead_in}. From {named(other, dated=True)}:\n{place(other.quote)}{quoted(other.quote)}",
            other.quote,
        ]
    return parts

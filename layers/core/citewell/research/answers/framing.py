"""What stands around any writer's answer: the short answer before it, other values after it, or "not found"."""

import re
from typing import Literal

from citewell.research.answers.findings import NOT_FOUND, Draft, Findings, ShortAnswer, Statement, Verdict
from citewell.research.answers.wording import place, quoted, source_name
from citewell.text.evidence import Evidence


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


def standing_of(statement: Statement, *, dated: bool) -> str:
    """To follow its file's name."""
    date = f", dated {statement.date}" if dated and statement.date else ""
    return date + (", which says that it is superseded" if statement.is_superseded else "")


def differences(verdict: Verdict) -> list[str | Evidence]:
    parts: list[str | Evidence] = []
    for other in verdict.differing:
        is_older = verdict.lead and verdict.lead.date and other.date and other.date < verdict.lead.date
        says = f"says {' '.join(other.words.split())}" if other.words else "differs"
        name = source_name(other.quote) + standing_of(other, dated=True)
        lead_in = f"{'An older' if is_older else 'Another'} file {says}. From {name}:"
        parts += [f"\n\n{lead_in}\n{place(other.quote)}{quoted(other.quote)}", other.quote]
    return parts

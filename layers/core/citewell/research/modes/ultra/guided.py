"""Ultra mode with a model: it says which passages matter and what to search for next, until it has enough."""

import re
import time
from collections.abc import Iterable
from itertools import chain, zip_longest
from typing import TYPE_CHECKING, NamedTuple

from citewell.errors import ModelError, Unavailable
from citewell.models.catalog import Models
from citewell.models.prompting import fence, instructions, pack, with_context
from citewell.research.answers.findings import Findings, Step
from citewell.research.modes.mode import Inquiry
from citewell.search.ranking import search
from citewell.text.evidence import Evidence
from citewell.work.budget import Budget

if TYPE_CHECKING:
    from citewell.models.chat import Chat
    from citewell.search.view import View

MAX_ROUNDS = 5
_INSTRUCTIONS = instructions(__file__, "next_hop.txt")
_SEARCHES_PER_ROUND = 3
_HITS_PER_SEARCH = 4
_PASSAGES_SHOWN = 20
_MAX_QUERY_CHARS = 300
_RATE_LIMIT_SECONDS = 30
_NARROWED = "The model's last searches covered only the files that the earlier ones had led to."
_UNGUIDED = "The search went on without the model's guidance. "
_LINE = re.compile(r"^[\W\d]*(USE(?=\W*:)|SEARCH(?=\W*:)|ENOUGH\b)[*: ]*(.*)$", re.IGNORECASE | re.MULTILINE)


class _Plan(NamedTuple):
    useful: list[Evidence]
    searches: list[str]


def extend(question: str, findings: Findings, view: "View", models: Models, budget: Budget) -> Findings:
    """Adds to what ultra mode found without a model. When the endpoint fails, what is found so far stands."""
    chat = models.chat()
    if chat is None:
        return findings
    findings = findings.model_copy(deep=True)
    fresh: list[Evidence] = []
    slowest = 0.0
    for _ in range(MAX_ROUNDS):
        if budget.remaining() <= slowest:
            findings.warnings.append("Time ran short before the model had finished searching.")
            break
        started = time.monotonic()
        try:
            plan = _plan(question, findings, fresh, chat, budget)
            findings.chain = plan.useful or findings.chain
            if not plan.searches:
                break
            findings.warnings += [_NARROWED] if view.size < view.population else []
            hits = [_search(query, findings, view, budget) for query in plan.searches]
        except (ModelError, Unavailable) as error:
            findings.warnings.append(_UNGUIDED + error.message)
            break
        fresh = [hit for hit in chain(*zip_longest(*hits)) if hit]
        slowest = max(slowest, time.monotonic() - started)
    return _ranked(findings)


def next_searches(inquiry: Inquiry, passages: list[Evidence], searched: Iterable[str]) -> list[str]:
    """For a further round over a spread collection. When the endpoint fails there are none, and the view says so."""
    findings = Findings(evidence=passages, steps=[Step.of(query, ()) for query in searched])
    try:
        chat = inquiry.models.chat()
        return _plan(inquiry.plan.question, findings, [], chat, inquiry.budget).searches if chat and passages else []
    except (ModelError, Unavailable) as error:
        inquiry.view.warnings.append(_UNGUIDED + error.message)
        return []


def _plan(question: str, findings: Findings, fresh: list[Evidence], chat: "Chat", budget: Budget) -> _Plan:
    searched = [step.query for step in findings.steps if step.query != question]
    asked = fence("searched", "\n".join(searched)) + fence("question", question)
    shown = pack([*findings.chain, *fresh, *findings.evidence], chat.room(_INSTRUCTIONS, asked))[:_PASSAGES_SHOWN]
    sources = "".join(fence("source", with_context(passage), number) for number, passage in enumerate(shown, 1))
    patience = min(_RATE_LIMIT_SECONDS, budget.remaining())
    reply = chat.complete(_INSTRUCTIONS, sources + asked, budget, rate_limit_seconds=patience)
    lines = [(kind.upper(), rest) for kind, rest in _LINE.findall(reply)]
    if not lines:
        raise ModelError("The reply of OPENAI_MODEL named no next search.")
    numbers = [int(number) for kind, rest in lines if kind == "USE" for number in re.findall(r"\d{1,6}", rest)]
    queries = (rest.strip("\"'`*\r ")[:_MAX_QUERY_CHARS] for kind, rest in lines if kind == "SEARCH")
    made = {"", question.casefold(), *map(str.casefold, searched)}
    return _Plan(
        useful=_distinct(shown[number - 1] for number in numbers if 1 <= number <= len(shown)),
        searches=[query for query in dict.fromkeys(queries) if query.casefold() not in made][:_SEARCHES_PER_ROUND],
    )


def _search(query: str, findings: Findings, view: "View", budget: Budget) -> list[Evidence]:
    hits = search(view, query, _HITS_PER_SEARCH, rerank=True, budget=budget)
    known = {passage.path for passage in findings.evidence}
    step = Step.of(query, (hit for hit in hits if hit.path not in known))
    step.informed_by = list({passage.file_id for passage in findings.evidence if passage.file_id})
    findings.steps.append(step)
    findings.evidence = _distinct([*findings.evidence, *hits])
    return hits


def _ranked(findings: Findings) -> Findings:
    """The chain comes first: a later link scores low against the question, and is needed all the same."""
    best = max((passage.score for passage in findings.evidence), default=0.0)
    findings.chain = [link.model_copy(update={"score": max(best, link.score)}) for link in findings.chain]
    findings.evidence = sorted(_distinct([*findings.chain, *findings.evidence]), key=lambda passage: -passage.score)
    return findings


def _distinct(passages: Iterable[Evidence]) -> list[Evidence]:
    first: dict[tuple[str, int], Evidence] = {}
    for passage in passages:
        first.setdefault((passage.origin, passage.start), passage)
    return list(first.values())

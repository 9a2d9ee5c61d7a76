"""Answers with the files' own sentences, and says which file each is from."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from citewell.models.catalog import Models
from citewell.research.answers.findings import Draft, Findings, Statement, Verdict
from citewell.research.answers.framing import caveat, differences, led_by, named, not_found, unable
from citewell.research.answers.intent import INTENTS, sums_up
from citewell.research.answers.wording import place, quoted, source_name
from citewell.research.plans.plan import Compute, Explain, Plan
from citewell.text.evidence import Evidence
from citewell.text.excerpts import excerpts
from citewell.text.language import ENGLISH, is_english
from citewell.text.mentions import mentions_in
from citewell.text.words import key_terms, terms, with_parts
from citewell.work.budget import Budget

# Above one half, because a wrong answer costs more than none. Between the two, neither is claimed.
ANSWERED_FROM, _IN_DOUBT_FROM = 0.58, 0.5
# A question that tells a story is seldom in the files' words. From here it gets their passages.
_NARRATED_FROM = 0.35
_CLOSEST = "I could not tell which passage answers this. These come closest."
_IN_DOUBT = "I could not tell which passage answers this. Read the closest ones, or ask in the files' own words."
_NOT_WORKED_OUT = (
    "I could not work this out: it takes comparing or calculating, and I found no table with the figures and no "
    "passage that states the result. Ask for each figure by itself, or read them from every file with a table run."
)
_MAX_FILES = 3
_MAX_QUOTES = 3
_OVERVIEW_QUOTES = 6
# Another file is quoted when its score is this share of the best one's.
_RIVAL_FROM = 0.75
_EXCERPTS_READ = 10
# These are in the reranker's logits.
_INTENT_WORTH = 20
_SUMMARY_WORTH = 2
_CONVINCED_FROM = 2
_PASSAGE_WORTH = 4
_SECOND_WITHIN = 2
_OPENING_CHARS = 40
_SENTENCE = re.compile(r"\w\W+\w.*\w\W+\w.*\w\W+\w|[^\x00-\u2fff]{6}", re.DOTALL)


class _Section(NamedTuple):
    lead_in: str
    quotes: list[Evidence]


def write(plan: Plan, findings: Findings, models: Models, budget: Budget) -> Draft:
    """The short answer if there is one, then its quote or the passages, then any file that says otherwise."""
    chance, is_open = findings.chance_of_answer, plan.is_narrated or isinstance(plan.ask, Explain)
    if chance < ANSWERED_FROM and isinstance(plan.ask, Compute) and findings.verdict and findings.verdict.is_covered:
        return unable(_NOT_WORKED_OUT)
    if not findings.evidence or chance < (_NARRATED_FROM if plan.is_narrated else _IN_DOUBT_FROM):
        return not_found(findings, "extractive")
    if chance < ANSWERED_FROM and not is_open:
        return unable(_IN_DOUBT)
    files: dict[str, list[Evidence]] = {}
    for passage in sorted([*findings.evidence, *findings.chain], key=lambda passage: -passage.score):
        files.setdefault(passage.origin, []).append(passage)
    verdict = findings.verdict or Verdict(answered=chance, right=chance)
    lead, reader = (
        verdict.lead,
        _Reader(findings.understood.query if findings.understood else plan.question, plan, models, budget),
    )
    if lead and chance < ANSWERED_FROM:
        lead = lead.model_copy(update={"words": ""})
    chain = list({link.origin: link for link in findings.chain}.values())
    if len(chain) > 1:
        sections = list(_link_by_link(chain, files, reader, lead))
    elif lead and ((lead.words and plan.wants_a_value) or (verdict.differing and plan.ask.kind != "explain")):
        sections = [_Section("From", [lead.quote])]
    elif lead and not (plan.language == ENGLISH and is_english(lead.quote.text)):
        # These were chosen by the multilingual models, and the English ones can add nothing.
        sections = [_Section("From", [lead.quote]), *(_Section("See also", [quote]) for quote in verdict.further)]
    elif verdict.further and not lead:
        opening = [part for passage in verdict.further for part in excerpts(passage)]
        sections = [_Section("From", (list(filter(_says_something, opening)) or opening)[:_OVERVIEW_QUOTES])]
    else:
        sections = list(_file_by_file(files, verdict, reader))

    parts: list[str | Evidence] = [_CLOSEST] if chance < ANSWERED_FROM else caveat(verdict)
    for lead_in, quotes in sections:
        name = (
            named(lead, dated=bool(verdict.differing)) if lead and quotes[0] == lead.quote else source_name(quotes[0])
        )
        parts.append(("\n\n" if parts else "") + f"{lead_in} {name}:")
        for quote in quotes:
            # Sources are listed by score, and a file's place in that list should not hang on which part is quoted.
            score = files[quote.origin][0].score
            parts += [f"\n{place(quote)}{quoted(quote)}", quote.model_copy(update={"score": score})]
    draft = Draft(parts=[*parts, *differences(verdict)], writer="extractive", confidence=verdict.right)
    if chance < ANSWERED_FROM:
        return draft.model_copy(update={"is_unable": True, "confidence": None})
    if lead and verdict.yes_no is not None:
        draft.parts[:0] = ["Yes" if verdict.yes_no else "No", lead.quote, "\n\n"]
        draft.yes_no = verdict.yes_no
    return led_by(lead.words, lead.quote.origin, draft) if lead else draft


def _file_by_file(files: dict[str, list[Evidence]], verdict: Verdict, reader: "_Reader") -> Iterator[_Section]:
    first, *others = files.values()
    first = [one for one in first if one is first[0] or not one.is_out_of_force]
    # A report that is still a draft tells of a cause or a cure all the same.
    others = [one for one in others if not one[0].is_out_of_force or (reader.intent and one[0].standing == "draft")]
    lead = [verdict.lead.quote] if verdict.lead and verdict.lead.quote.origin == first[0].origin else []
    more = [one for one in reader.answer_in(first) if not any(one.overlaps(old.quote) for old in verdict.differing)]
    quotes = {first[0].origin: (_apart([*lead, *more]) or first[:1])[:_MAX_QUOTES]}
    for passage in verdict.further:
        quotes[passage.origin] = _apart([*quotes.get(passage.origin, ()), *reader.answer_in([passage])[:2]])
    yield from (_Section("From", found) for found in quotes.values())
    shown = {*quotes, *(statement.quote.origin for statement in verdict.differing)}
    rivals = [one for one in others if one[0].score >= first[0].score * _RIVAL_FROM and one[0].origin not in shown]
    yield from (_Section("See also", reader.answer_in(one)[:2]) for one in rivals[: max(_MAX_FILES - len(shown), 0)])


def _apart(quotes: Iterable[Evidence]) -> list[Evidence]:
    """Without those that overlap an earlier one."""
    kept: list[Evidence] = []
    for quote in quotes:
        kept += [] if any(quote.overlaps(other) for other in kept) else [quote]
    return kept


class _Reader:
    def __init__(self, question: str, plan: Plan, models: Models, budget: Budget) -> None:
        self._question = question
        self._models = models
        self._budget = budget
        self.intent = INTENTS.get(plan.seeks)
        self.asked = frozenset(key_terms(question))

    def answer_in(self, passages: Sequence[Evidence]) -> list[Evidence]:
        """Up to three parts of one file's passages, the most needed first."""
        top = max(passages[0].score, 1e-9)
        parts = list({part.start: part for passage in reversed(passages) for part in excerpts(passage)}.values())
        parts = [part for part in parts if _says_something(part)] or parts
        opening = min(parts, key=lambda part: part.start)
        fit = {part.start: self.intent.fit(part) if self.intent else 0 for part in parts}
        parts.sort(key=lambda part: -part.score / top - fit[part.start] - 2 * self._shared(part))
        if len(parts) == 1 or self._budget.remaining() <= 0:
            return parts[:1]

        parts = list({part.start: part for part in [*parts[:_EXCERPTS_READ], opening]}.values())
        reranker = self._models.reranker if is_english(passages[0].text) else self._models.mixed_reranker
        logits = reranker.score(self._question, [part.in_context for part in parts], self._budget)
        about = {
            part.start: logit + _PASSAGE_WORTH * part.score / top + _SUMMARY_WORTH * sums_up(part)
            for part, logit in zip(parts, logits.tolist(), strict=True)
        }
        first, second, *_ = sorted(parts, key=lambda part: -about[part.start])
        chosen = [first]
        if offers := [part for part in parts if fit[part.start]]:
            chosen.append(max(offers, key=lambda part: about[part.start] + _INTENT_WORTH * fit[part.start]))
        if about[second.start] >= about[first.start] - _SECOND_WITHIN:
            chosen.append(second)
        if max(logits) < _CONVINCED_FROM or self.intent:
            chosen += [part for part in parts if sums_up(part)][:1]
        return list({part.start: part for part in chosen}.values())[:_MAX_QUOTES]

    def _shared(self, part: Evidence) -> float:
        return len(self.asked.intersection(terms(with_parts(part.text)))) / max(len(self.asked), 1)


def _says_something(part: Evidence) -> bool:
    """Two words say something under a heading such as "Owner", and nothing as a title page."""
    return bool(_SENTENCE.search(part.text)) or (part.heading or part.title) not in (part.title, part.text.strip("# "))


def _link_by_link(
    chain: list[Evidence], files: dict[str, list[Evidence]], reader: _Reader, lead: Statement | None
) -> Iterator[_Section]:
    bridges = [_bridge(chain[:number], link, reader.asked) for number, link in enumerate(chain)]
    for link, arriving in zip(chain, bridges, strict=True):
        leaving = [name for source, name in filter(None, bridges) if source is link]
        naming = (next((part for part in excerpts(link) if name in part.text), None) for name in leaving)
        quotes = [part for part in naming if part]
        if arriving:
            # What a file says where it first has the name is usually what the question wants of it.
            words = set(key_terms(arriving[1]))
            quotes += [part for part in excerpts(link) if words.intersection(terms(part.text))][:1]
        answers = reader.answer_in([link] if arriving else files[link.origin])
        own = [lead.quote] if lead and lead.quote.origin == link.origin else []
        distinct = _apart([*own, *quotes, *(answers[:1] if quotes else answers)])
        lead_in = f"On {' '.join(arriving[1].split())}, from" if arriving else "From"
        yield _Section(lead_in, sorted(distinct, key=lambda quote: quote.start))


def _bridge(earlier: Iterable[Evidence], link: Evidence, asked: frozenset[str]) -> tuple[Evidence, str] | None:
    """The earlier link that leads to this one, and the name by which it does."""
    opening, whole = set(terms(link.title or link.text[:_OPENING_CHARS])), set(terms(link.in_context))
    found, best = None, 0.0
    for source in earlier:
        for name in mentions_in(source.text):
            words = set(key_terms(name))
            # Two texts share many a single word, such as "American", by chance.
            telling = len(words) > 1 or words <= opening or not name.isalpha()
            fit = len(words) / 4 + len(words & opening - asked)
            if telling and words - asked and words <= whole and fit > best:
                found, best = (source, name), fit
    return found

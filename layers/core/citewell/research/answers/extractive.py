"""Answers with the files' own sentences, and says which file each is from."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from citewell.models.catalog import Models
from citewell.research.answers.findings import NOT_FOUND, Draft, Findings
from citewell.research.answers.intent import intent_of, sums_up
from citewell.research.answers.wording import place, quoted, source_name
from citewell.text.evidence import Evidence
from citewell.text.excerpts import excerpts
from citewell.text.mentions import mentions_in
from citewell.text.words import key_terms, terms, with_parts
from citewell.work.budget import Budget

ANSWERED_FROM = 0.5
_MAX_FILES = 3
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


def write(question: str, findings: Findings, models: Models, budget: Budget) -> Draft:
    files: dict[str, list[Evidence]] = {}
    for passage in sorted([*findings.evidence, *findings.chain], key=lambda passage: -passage.score):
        files.setdefault(passage.origin, []).append(passage)
    best = max((passages[0].score for passages in files.values()), default=0)
    if best < ANSWERED_FROM:
        return Draft(parts=[NOT_FOUND], writer="extractive")

    reader = _Reader(question, models, budget)
    chain = list({link.origin: link for link in findings.chain}.values())
    if len(chain) > 1:
        sections = list(_link_by_link(chain, files, reader))
    else:
        first, *rivals = [passages for passages in files.values() if passages[0].score >= best * _RIVAL_FROM]
        sections = [_Section("From", reader.answer_in(first))]
        sections += [_Section("See also", reader.answer_in(passages)[:2]) for passages in rivals[: _MAX_FILES - 1]]

    parts: list[str | Evidence] = []
    for lead_in, quotes in sections:
        parts.append(("\n\n" if parts else "") + f"{lead_in} {source_name(quotes[0])}:")
        for quote in sorted(quotes, key=lambda quote: quote.start):
            # Sources are listed by score, and a file's place in that list should not hang on which part is quoted.
            parts += [
                f"\n{place(quote)}{quoted(quote)}",
                quote.model_copy(update={"score": files[quote.origin][0].score}),
            ]
    return Draft(parts=parts, writer="extractive")


class _Reader:
    def __init__(self, question: str, models: Models, budget: Budget) -> None:
        self._question = question
        self._models = models
        self._budget = budget
        self._intent = intent_of(question)
        self.asked = frozenset(key_terms(question))

    def answer_in(self, passages: Sequence[Evidence]) -> list[Evidence]:
        """Up to three parts of one file's passages, the most needed first."""
        top = max(passages[0].score, 1e-9)
        parts = list({part.start: part for passage in reversed(passages) for part in excerpts(passage)}.values())
        parts = [part for part in parts if _says_something(part)] or parts
        opening = min(parts, key=lambda part: part.start)
        fit = {part.start: self._intent.fit(part) if self._intent else 0 for part in parts}
        parts.sort(key=lambda part: -part.score / top - fit[part.start] - 2 * self._shared(part))
        if len(parts) == 1 or self._budget.remaining() <= 0:
            return parts[:1]

        parts = list({part.start: part for part in [*parts[:_EXCERPTS_READ], opening]}.values())
        logits = self._models.reranker.score(self._question, [part.in_context for part in parts], self._budget)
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
        if max(logits) < _CONVINCED_FROM or self._intent:
            chosen += [part for part in parts if sums_up(part)][:1]
        return list({part.start: part for part in chosen}.values())[:3]

    def _shared(self, part: Evidence) -> float:
        return len(self.asked.intersection(terms(with_parts(part.text)))) / max(len(self.asked), 1)


def _says_something(part: Evidence) -> bool:
    """Two words say something under a heading such as "Owner", and nothing as a title page."""
    return bool(_SENTENCE.search(part.text)) or (part.heading or part.title) not in (part.title, part.text.strip("# "))


def _link_by_link(chain: list[Evidence], files: dict[str, list[Evidence]], reader: _Reader) -> Iterator[_Section]:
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
        distinct = {quote.start: quote for quote in [*quotes, *(answers[:1] if quotes else answers)]}
        lead_in = f"On {' '.join(arriving[1].split())}, from" if arriving else "From"
        yield _Section(lead_in, list(distinct.values()))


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

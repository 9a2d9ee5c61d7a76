"""Whether a sentence settles a yes-or-no question. One about something else settles nothing, whatever it denies."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from citewell.research.modes import weights
from citewell.research.modes.standard.reading import as_put_to, quote_around
from citewell.research.plans.plan import Plan
from citewell.research.plans.statements import denied_in, statements
from citewell.search.focus import Focus
from citewell.text.evidence import Evidence
from citewell.text.legible import Legible
from citewell.text.sentences import sentence_spans
from citewell.text.words import key_terms, terms, with_parts
from citewell.work.budget import Budget

SETTLED_FROM = 0.7
_SENTENCES, _JUDGED = 30, 2


class Ruling(NamedTuple):
    row: int
    quote: Evidence
    signals: dict[str, float]

    @property
    def chances(self) -> dict[bool, float]:
        """That the files say yes, and that they say no."""
        return {True: weights.chance(weights.YES, self.signals), False: weights.chance(weights.NO, self.signals)}


class _Sentence(NamedTuple):
    row: int
    quote: Evidence
    text: str
    before: str
    asked: Plan


def ruling(
    plan: Plan, focus: Focus, rows: Sequence[int], budget: Budget, within: Evidence | None = None
) -> Ruling | None:
    """Of the sentence that bears most on the question, in the best of these passages."""
    models, weight = focus.view.models, focus.links.weight
    sentences = [sentence for row in rows for sentence in _sentences(row, plan, focus)]
    sentences = [one for one in sentences if not within or set(terms(one.text)) <= set(terms(within.in_context))]
    sentences = sorted(sentences, key=lambda one: -weight(one.asked.terms.intersection(terms(one.text))))[:_SENTENCES]
    pairs = [(one.asked.asking, f"{one.quote.title} {one.quote.heading or ''}. {one.text}") for one in sentences]
    logits = models.reranker.score_pairs(pairs, budget).tolist()
    # A passage that lacks the question's names or period has fallen behind, and its sentences with it.
    behind = {row: 4 * (max(map(focus.fit, rows)) - focus.fit(row)) for row in rows}
    best = sorted(zip(sentences, logits, strict=True), key=lambda pair: behind[pair[0].row] - pair[1])[:_JUDGED]
    rulings = []
    for one, logit in best:
        claim, denial = statements(one.asked.asking, models.reranker.knows)
        premise = " ".join(filter(None, [f"{one.quote.heading or one.quote.title}:".lstrip(":"), one.before, one.text]))
        yes, no = models.entailment.infer([(premise, claim), (premise, denial)], budget)
        context = set(terms(with_parts(focus.links.node(one.row).text)))
        missing = one.asked.terms.difference(terms(f"{one.quote.title} {premise}"))
        signals = {
            "follows": weights.log_odds(yes.follows) / 4,
            "contradicts": weights.log_odds(yes.contradicts) / 4,
            "denial_follows": weights.log_odds(no.follows) / 4,
            "denial_contradicts": weights.log_odds(no.contradicts) / 4,
            "denies": not denied_in(one.text).isdisjoint(key_terms(claim)),
            "relevance": logit / 5,
            "missing": weight(missing) / max(weight(one.asked.terms), 1e-9) * 2,
            "unknown": min(weight(term for term in missing - context if not term.isdecimal()), 2),
        }
        rulings.append(Ruling(one.row, one.quote, signals))
    return max(rulings, key=lambda one: max(one.chances.values()), default=None)


def _sentences(row: int, plan: Plan, focus: Focus) -> Iterator[_Sentence]:
    passage = focus.view.evidence(row)
    legible, asked, before = Legible(passage, focus.view.table_rows(passage)), as_put_to(row, plan, focus), ""
    for start, end in sentence_spans(legible.text):
        own = [at for at in range(start, end) if legible.is_from_passage(at) and legible.text[at].isalnum()]
        text, place = legible.text[start:end], own and legible.place(own[-1], own[-1] + 1)
        if place and not text.endswith("?"):
            leans_on = before.endswith("?") or text.split()[0] in ("It", "They", "Its", "This", "He", "She")
            yield _Sentence(row, quote_around(legible.passage, *place), text, before * leans_on, asked)
        before = text

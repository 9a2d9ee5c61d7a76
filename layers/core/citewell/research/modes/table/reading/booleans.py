"""Guesses at a yes or a no. A file that does not say gives neither."""

import re
from collections.abc import Iterator

from citewell.research.modes.table.cells import Mark
from citewell.research.modes.table.reading.labels import EXACT, words_of
from citewell.research.modes.table.reading.paper import Guess, Paper
from citewell.research.modes.table.reading.spans import BOX, TICKED, UNSTATED
from citewell.research.modes.weights import log_odds
from citewell.research.plans.columns import Column
from citewell.research.plans.statements import denied_in, statements

_YES_OR_NO = re.compile(
    r"(?:(?P<yes>yes|true|y|[✓✔✅])|no|false|n|none|nil|never|[❌✗])(?=\s*(?:$|[,.;:(–—-]))", re.IGNORECASE
)
_PASSAGES, _SENTENCES = 3, 4


def guesses(paper: Paper, column: Column) -> Iterator[Guess]:
    labelled = list(_from_fields(paper, column))
    yield from labelled
    if all(guess.score < EXACT for guess in labelled):
        yield from _from_sentences(paper, column)


def _from_fields(paper: Paper, column: Column) -> Iterator[Guess]:
    for score, field in paper.fields(column)[:20]:
        mark, words = field.mark, paper.words(field.mark)
        ticked = TICKED.search(words)
        if said := _YES_OR_NO.match(words, *ticked.span(1)) if ticked else _YES_OR_NO.match(words):
            yield Guess(score, [mark.part(*said.span())], bool(said["yes"]))
        elif UNSTATED.fullmatch(words) or (BOX.search(words) and not ticked):
            yield Guess(score, [])
    boxed = {
        paper.words(item.mark)[box.end() :].strip(): (item.mark, box[0] not in ("☐", "[ ]"))
        for listing in paper.layout.listings
        for item in listing.items
        if (box := BOX.match(paper.words(item.mark)))
    }
    for label, score in paper.fits(column, boxed).items():
        yield Guess(score, [boxed[label][0]], boxed[label][1])


def shown_by(paper: Paper, column: Column, quote: Mark) -> object:
    """The yes or no that this quote plainly gives, or `None`."""
    labelled = (guess for guess in _from_fields(paper, column) if guess.marks and guess.marks[0][::2] == quote[::2])
    guess = next(labelled, None) or _of_sentence(paper, column, quote, 0)
    return guess.value if guess.score > 1 else None


def _from_sentences(paper: Paper, column: Column) -> Iterator[Guess]:
    for mark, relevance in paper.sentences(column.question, paper.ranked(column)[:_PASSAGES], _SENTENCES).items():
        if not paper.bare(mark).endswith("?"):
            yield _of_sentence(paper, column, mark, relevance)


def _of_sentence(paper: Paper, column: Column, mark: Mark, relevance: float) -> Guess:
    text, (claim, denial) = paper.bare(mark), statements(column.question, paper.models.reranker.knows)
    # The model also calls a sentence about something else a contradiction, so a no has to be said.
    is_denied = not set(words_of(column.wording)).isdisjoint(denied_in(text))
    yes, *no = paper.models.entailment.infer([(text, claim), (text, denial)][: 1 + is_denied], paper.budget)
    against = max(yes.contradicts, no[0].follows) if no else 0
    score = 0.8 * log_odds(min(max(yes.follows, against), 0.98)) + 0.25 * min(relevance, 4) - 0.2
    return Guess(score, [mark], yes.follows > against)

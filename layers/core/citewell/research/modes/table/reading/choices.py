"""Guesses at which of a column's options a file bears out."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from citewell.research.modes import weights
from citewell.research.modes.table.cells import Mark
from citewell.research.modes.table.reading.labels import EXACT
from citewell.research.modes.table.reading.paper import Guess, Paper
from citewell.research.modes.table.reading.spans import BOX, TICKED, UNSTATED
from citewell.research.modes.table.values import comparable
from citewell.research.plans.columns import Column
from citewell.research.plans.statements import NEGATION
from citewell.text.sentences import sentence_spans
from citewell.text.words import key_terms, terms

_PASSAGES, _SENTENCES = 3, 20
_OPTIONS_WEIGHED, _SENTENCES_AN_OPTION = 4, 2
_SHORT_VALUE_CHARS = 60


def guesses(paper: Paper, column: Column) -> Iterator[Guess]:
    fields = paper.fields(column)[:20]
    labelled = [guess for score, field in fields if (guess := _of_field(paper, column, field.mark, score))]
    yield from labelled
    if any(guess.score >= EXACT for guess in labelled):
        return
    # Where a field or a section is about the column, the rest of the file is about other things.
    stretches = [(field.mark.passage, field.mark.words) for score, field in fields if score >= EXACT]
    if guess := _weighed(paper, column, _sentences(paper, stretches)):
        yield guess
        if guess.score > 0:
            return
    numbers = dict.fromkeys([*paper.ranked(column)[:_PASSAGES], *paper.opening])
    if guess := _weighed(paper, column, _sentences(paper, [(n, (0, len(paper.passages[n].text))) for n in numbers])):
        yield guess


def shown_by(paper: Paper, column: Column, quote: Mark) -> object:
    """The option that this quote plainly gives, or `None`."""
    guess = _weighed(paper, column, [quote])
    return guess.value if guess and guess.score > 1 else None


def _of_field(paper: Paper, column: Column, mark: Mark, score: float) -> Guess | None:
    words = paper.words(mark)
    if ticked := TICKED.search(words):
        mark, words = mark.part(*ticked.span(1)), ticked[1]
    said = f" {comparable('text', words)} "
    named = [option for option in column.options or () if f" {comparable('text', option)} " in said]
    # "Non-exclusive" names "exclusive" too.
    longest = max(named, key=len, default="")
    is_one = all(comparable("text", option) in comparable("text", longest) for option in named)
    is_denied = NEGATION.search(words) and not NEGATION.search(longest)
    if (
        longest
        and is_one
        and not is_denied
        and len(words) <= _SHORT_VALUE_CHARS + len(longest)
        and not BOX.search(words)
    ):
        return Guess(score, [mark], longest)
    return Guess(score, []) if UNSTATED.fullmatch(words) or BOX.search(words) else None


def _sentences(paper: Paper, stretches: Sequence[tuple[int, tuple[int, int]]]) -> list[Mark]:
    marks = (
        Mark(number, (start + first, start + last), (start + first, start + last))
        for number, (start, end) in stretches
        for first, last in sentence_spans(paper.passages[number].text[start:end])
    )
    return [mark for mark in dict.fromkeys(marks) if " " in paper.bare(mark) and paper.bare(mark)[-1] != "?"][
        :_SENTENCES
    ]


def _weighed(paper: Paper, column: Column, marks: Sequence[Mark]) -> Guess | None:
    """The options compete with each other, and with none of them. Each has its best sentences to speak for it."""
    if not marks:
        return None
    models, options, texts = paper.models, column.options or [], [paper.bare(mark) for mark in marks]
    cosines = models.english_embedder.embed(texts, paper.budget) @ paper.embedded(options).T
    shares = np.array([[_share(option, text) for option in options] for text in texts])
    promise = 2 * cosines - cosines.mean(axis=1, keepdims=True) + 0.2 * shares
    pairs = [
        (int(sentence), int(option))
        for option in np.argsort(-promise.max(axis=0))[:_OPTIONS_WEIGHED]
        for sentence in np.argsort(-promise[:, option])[:_SENTENCES_AN_OPTION]
    ]
    claims = [(texts[sentence], f"{options[option][:1].upper()}{options[option][1:]}.") for sentence, option in pairs]
    inferred = models.entailment.infer(claims, paper.budget)
    relevance = models.reranker.score_pairs([(options[option], texts[at]) for at, option in pairs], paper.budget)
    read = list(dict.fromkeys(sentence for sentence, _ in pairs))
    readings = models.reader.read([(column.question, texts[sentence]) for sentence in read], paper.budget)
    margins = {
        at: max((span.margin for span in one.spans()), default=-8) for at, one in zip(read, readings, strict=True)
    }

    odds: dict[int, dict[int, float]] = defaultdict(dict)
    for (sentence, option), inference, logit in zip(pairs, inferred, relevance.tolist(), strict=True):
        is_denied = inference.contradicts > 0.5 and NEGATION.search(texts[sentence])
        if is_denied or not _may_mean(texts[sentence], options[option]):
            continue
        lead = float(cosines[sentence, option] - np.delete(cosines[sentence], option).max(initial=0))
        answers = min(max(margins[sentence], -8), 8)
        signals = {"lead": lead, "follows": weights.log_odds(min(max(inference.follows, 0.005), 0.995))}
        signals |= {"relevance": logit, "margin": answers, "written": shares[sentence, option] == 1}
        odds[option][sentence] = math.exp(weights.odds(weights.OPTION, signals))
    if not odds:
        return None
    totals = {option: sum(own.values()) for option, own in odds.items()}
    best = max(totals, key=lambda option: totals[option])
    score = math.log(totals[best] / (1 + sum(totals.values()) - totals[best]))
    return Guess(score, [marks[max(odds[best], key=lambda sentence: odds[best][sentence])]], options[best])


def _may_mean(text: str, option: str) -> bool:
    """An option such as "P1" or "UK" means nothing to the models, so it has to be written. "A" needs a field."""
    return len(option) > 2 or (len(option) == 2 and option in re.findall(r"\w+", text))


def _share(option: str, text: str) -> float:
    wanted = set(key_terms(option) or terms(option))
    return len(wanted.intersection(terms(text))) / max(len(wanted), 1)

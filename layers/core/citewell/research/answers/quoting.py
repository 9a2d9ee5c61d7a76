"""Which sentences of a passage a claim rests on."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from citewell.research.answers.reversals import NEGATION
from citewell.research.answers.shown import meaning, regular
from citewell.text.evidence import Evidence
from citewell.text.folding import plain
from citewell.text.particulars import Particulars
from citewell.text.sentences import sentence_spans

_MAX_SENTENCES = 3
_LEAST_GAIN, _TITLE_WORTH = 0.75, 0.3


class Line(NamedTuple):
    """A source's sentence, or a row of its table."""

    source: Evidence
    start: int
    end: int
    text: str
    """As it is compared: regular, and with its parties named."""
    terms: frozenset[str]

    @property
    def is_row(self) -> bool:
        return self.source.has_row(self.start, self.end)


def locate(words: str, passages: Sequence[Evidence]) -> Evidence:
    """The exact quote that a model meant by `words`, which it may have copied loosely."""
    wanted = meaning(words)
    best = max(passages, key=lambda passage: (words in passage.text, len(wanted & meaning(passage.text))))
    if wanted.isdisjoint(meaning(best.text)):
        return best
    return quotes_of(covering(lines_of(best), Particulars(words)))[0]


def lines_of(source: Evidence, named: Callable[[str], str] = str) -> list[Line]:
    texts = {span: named(regular(source.text[slice(*span)])) for span in sentence_spans(source.text)}
    return [Line(source, *span, text, frozenset(meaning(text))) for span, text in texts.items()]


def covering(sentences: list[Line], said: Particulars) -> list[Line]:
    """The sentence with most of the claim, then those that add most of the rest. A rare word counts for more."""
    holds, wanted = {}, meaning(said.text)
    for sentence in sentences:
        known = Particulars(sentence.text)
        holds[sentence] = {*(wanted & sentence.terms), *(one for one in said.all if known.has(one, said.text))}
    worth = {item: 1 / sum(item in held for held in holds.values()) ** 0.5 for held in holds.values() for item in held}
    # The words of a file's title are true of all its sentences.
    for term in meaning(" ".join({f"{one.source.path} {one.source.title}" for one in sentences})) & worth.keys():
        worth[term] *= _TITLE_WORTH
    chosen: list[Line] = []
    while len(chosen) < _MAX_SENTENCES:
        gains = {sentence: sum(worth.get(item, 0) for item in held) for sentence, held in holds.items()}
        best = max(sentences, key=lambda sentence: gains[sentence])
        if chosen and gains[best] < _LEAST_GAIN:
            break
        chosen.append(best)
        worth = {item: value for item, value in worth.items() if item not in holds[best]}
    return chosen


def premise_of(chosen: list[Line]) -> str:
    return " ".join(
        one.text for one in sorted(chosen, key=lambda one: (one.source.origin, one.source.start, one.start))
    )


def quotes_of(chosen: Iterable[Line]) -> list[Evidence]:
    spans: dict[Evidence, list[int]] = {}
    for sentence in chosen:
        spans.setdefault(sentence.source, []).extend((sentence.start, sentence.end))
    return [source.narrow(min(ends), max(ends)) for source, ends in spans.items()]


def is_copied(claim: str, sentence: str) -> bool:
    """Word for word. Cut from the middle of a sentence, more than a phrase can mean something else."""
    before, found, _ = f" {plain(sentence)} ".partition(f" {plain(claim)} ")
    return bool(found) and (not before.strip() or (claim.count(" ") < 3 and not NEGATION.search(before)))

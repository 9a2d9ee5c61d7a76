"""What each file says on the matter that a brief groups by, as a quote and a vector."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from citewell.research.answers.intent import INTENTS, Intent, sums_up
from citewell.research.answers.wording import in_one_line
from citewell.research.modes.brief.sentences import Sentence, sentences_of
from citewell.research.plans.plan import Sought
from citewell.search.vectors import Floats
from citewell.search.view import View
from citewell.text.evidence import Evidence
from citewell.text.words import STOP_WORDS
from citewell.work.budget import Budget

_PASSAGES_READ = 40
# Where no label points to the sentence, so many are weighed: fewer for each file as the files grow in number.
_SENTENCES_IN_ALL, _FEWEST_SENTENCES, _MOST_SENTENCES = 6000, 4, 16
_LABELLED_SENTENCES = 3
_TEACHING_FILES, _TAUGHT_SENTENCES = 60, 6
_RIDGE = 1.0
_CUE_WORTH, _SUMMARY_WORTH, _STOCK_COST = 0.25, 0.1, 0.3
_STOCK_FROM, _STOCK_WORDS = 3, 6
_SAID_FROM = 0.3
_LONG_FROM, _TITLE_WORTH = 15, 0.5
_SETTING_BELOW = 0.75
_FIELD_WORDS = 4
_FOCUS = 10
_AT_ONCE = 256
_WORD = re.compile(r"[^\W\d_]+(?:[-'’][^\W\d_]+)*")


class Points(NamedTuple):
    quotes: list[Evidence]
    words: list[str]
    """What a title may be taken from."""
    vectors: Floats
    unsaid: Sequence[Evidence] = ()
    """The openings of the files that make no such point. The others have an entry in each list above."""


def whole_points(files: Sequence[range], matter: str, view: View, budget: Budget) -> Points:
    """From the index's own vectors. Within a file, passages count by how much they bear on the matter."""
    asked = view.embed([matter], budget) if matter else None
    quotes, vectors = [], []
    for start in range(0, len(files), _AT_ONCE):
        budget.check()
        batch = [rows[:: -(-len(rows) // _PASSAGES_READ)] for rows in files[start : start + _AT_ONCE]]
        stored = view.vectors(np.concatenate([np.asarray(rows) for rows in batch]))
        for rows, own in zip(batch, np.split(stored, np.cumsum(list(map(len, batch)))[:-1]), strict=True):
            weights = np.ones(len(own), np.float32) if asked is None else np.exp(_FOCUS * (own @ asked[0]))
            vectors.append(weights @ own)
            quotes.append(view.evidence(rows[int(np.argmax(own @ vectors[-1]))]))
    words = [f"{quote.title}. {in_one_line(quote.text)}" for quote in quotes]
    # A file has no vectors while it waits to be indexed with a new model.
    bare = [number for number, vector in enumerate(vectors) if not vector.any()]
    for number, vector in zip(bare, embedded([words[number] for number in bare], view, budget), strict=True):
        vectors[number] = vector
    return Points(quotes, words, unit(np.array(vectors)))


class _Read(NamedTuple):
    choices: list[Sentence]
    named: set[str]
    """The words of its title and its short fields."""
    title: str
    """Of a long file, where one sentence seldom tells the whole cause. Otherwise empty."""


def sought_points(files: Sequence[range], sought: Sought, view: View, budget: Budget) -> Points:
    """From the sentence that gives each file's cause, or its cure."""
    intent, examples = INTENTS[sought], _examples(sought)
    reads, stock = _read(files, intent, examples, view, budget)
    direction, base = _direction(examples, view, budget)
    chosen: list[tuple[_Read, list[Sentence]]] = []
    unsaid = []
    for start in range(0, len(reads), _AT_ONCE):
        batch = reads[start : start + _AT_ONCE]
        texts = [
            text
            for read in batch
            if read.choices[1:]
            for text in (read.title, *(one.words for one in read.choices))
            if text
        ]
        vectors = dict(zip(texts, embedded(texts, view, budget), strict=True))
        for read in batch:
            worths = np.array([_cued(one, intent) for one in read.choices]) + (base if read.choices[1:] else 1)
            if read.choices[1:]:
                towards = direction + _TITLE_WORTH * vectors[read.title] if read.title else direction
                worths += [vectors[one.words] @ towards for one in read.choices]
            costs = [_STOCK_COST * (stock[_frame(one.words)] >= _STOCK_FROM) for one in read.choices]
            best = np.argsort(costs - worths, kind="stable")[: 2 if read.title else 1].tolist()
            if worths[best[0]] >= _SAID_FROM or _is_label(read.choices[best[0]].label, intent):
                chosen.append((read, [read.choices[at] for at in best]))
            else:
                unsaid.append(read.choices[0].quote)
    settings = _settings([read.named for read, _ in chosen], [_words_of(best[0].words) for _, best in chosen])
    words = [
        " ".join([f"{read.title}.", *(in_one_line(one.words) for one in best)])
        if read.title
        else _without(in_one_line(best[0].words), settings & read.named)
        for read, best in chosen
    ]
    for_titles = [
        text if read.title else _without(text, settings) for text, (read, _) in zip(words, chosen, strict=True)
    ]
    return Points([best[0].quote for _, best in chosen], for_titles, embedded(words, view, budget), unsaid)


def _read(
    files: Sequence[range], intent: Intent, examples: dict[str, bool], view: View, budget: Budget
) -> tuple[list[_Read], Counter[str]]:
    """With the number of files that have each sentence. Those that label what is sought add to `examples`."""
    most = int(np.clip(_SENTENCES_IN_ALL // len(files), _FEWEST_SENTENCES, _MOST_SENTENCES))
    reads, stock, taught = [], Counter[str](), 0
    for rows in files:
        budget.check()
        passages = [view.evidence(row) for row in rows[:_PASSAGES_READ]]
        sentences = list(sentences_of(passages)) or [Sentence(passages[0], "", passages[0].text, False)]
        stock.update({_frame(one.words) for one in sentences})
        labelled, others = _by_label(sentences, intent)
        if labelled and taught < _TEACHING_FILES:
            taught += 1
            examples |= {one.words: False for one in others[:_TAUGHT_SENTENCES]} | {labelled[0].words: True}
        likeliest = sorted(others or sentences, key=lambda one: -_cued(one, intent))[:most]
        summing_up = [one for one in likeliest[:1] if _cued(one, intent) > _CUE_WORTH]
        title = passages[0].title
        fields = [one.words for one in sentences if one.is_field and len(one.words.split()) <= _FIELD_WORDS]
        choices = [*labelled, *summing_up] if labelled else likeliest
        reads.append(_Read(choices, _words_of(" ".join([title, *fields])), title if len(others) >= _LONG_FROM else ""))
    return reads, stock


def _by_label(sentences: list[Sentence], intent: Intent) -> tuple[list[Sentence], list[Sentence]]:
    """The first few that a heading or a label gives as what is sought, and the prose that stands elsewhere."""
    under = [one for one in sentences if one.label != one.quote.title and _is_label(one.label, intent)]
    labelled = list(islice((one for one in under if one.is_prose or one.is_field), _LABELLED_SENTENCES))
    return labelled, [one for one in sentences if one.is_prose and one not in under]


def _is_label(label: str, intent: Intent) -> bool:
    """ "What happened" heads a story, and the cause may be anywhere in it."""
    return bool(intent.heading.search(label)) and "what happened" not in label.lower()


def _cued(sentence: Sentence, intent: Intent) -> float:
    return _CUE_WORTH * bool(intent.offered_by.search(sentence.words)) + _SUMMARY_WORTH * sums_up(sentence.quote)


def _examples(sought: Sought) -> dict[str, bool]:
    sections = Path(__file__).with_name("examples.txt").read_text(encoding="utf-8").split("\n## ")[1:]
    return {line: kind == sought for kind, *lines in map(str.splitlines, sections) for line in lines if line}


def _direction(examples: dict[str, bool], view: View, budget: Budget) -> tuple[Floats, float]:
    """Ridge regression. The files that label the sentence teach it to find the sentence in those that do not."""
    vectors, labels = embedded(list(examples), view, budget), np.array(list(examples.values()), np.float32)
    mean = vectors.mean(axis=0)
    vectors -= mean
    shares = np.linalg.solve(vectors @ vectors.T + _RIDGE * np.eye(len(labels)), labels - labels.mean())
    direction: Floats = (vectors.T @ shares).astype(np.float32)
    return direction, float(labels.mean() - mean @ direction)


def _settings(named: list[set[str]], said: list[set[str]]) -> set[str]:
    """Words that say where it happened, such as a service's name.

    Titles and fields have them whether or not the point does. A cause that is in a title is in the point too.
    """
    in_names = Counter(word for words in named for word in words)
    in_both = Counter(word for words, own in zip(named, said, strict=True) for word in words & own)
    return {word for word, files in in_names.items() if files > 1 and in_both[word] < _SETTING_BELOW * files}


def _without(text: str, settings: set[str]) -> str:
    marked = _WORD.sub(lambda word: "\0" if word[0].lower() in settings else word[0], text)
    return re.sub(r"(?i)(?:\bthe )?\0(?: \0)*", "it", marked)


def _words_of(text: str) -> set[str]:
    return set(_WORD.findall(text.lower())) - STOP_WORDS


def _frame(text: str) -> str:
    """The same for a template's sentence, whatever it is filled in with."""
    return " ".join(re.sub(r"\d+", "0", text).split()[:_STOCK_WORDS])


def embedded(texts: Sequence[str], view: View, budget: Budget) -> Floats:
    """They can be compared with one another, and with any vectors that the index has."""
    distinct = {text: number for number, text in enumerate(dict.fromkeys(texts))}
    batches, ordered = [], list(distinct)
    for start in range(0, len(ordered), _AT_ONCE):
        budget.check()
        batch = ordered[start : start + _AT_ONCE]
        vectors = view.embed(batch, budget)
        batches.append(unit(view.models.embedder.embed(batch, budget) if vectors is None else vectors))
    return np.concatenate(batches)[[distinct[text] for text in texts]] if texts else np.zeros((0, 1), np.float32)


def unit(vectors: Floats) -> Floats:
    scaled: Floats = vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(min=1e-6)
    return scaled

"""Guesses at a yes or a no. A file that does not say gives neither."""

import re
from collections.abc import Callable, Iterator

from citewell.research.modes.table.cells import Mark
from citewell.research.modes.table.reading.labels import EXACT, words_of
from citewell.research.modes.table.reading.paper import Guess, Paper
from citewell.research.modes.table.reading.spans import BOX, TICKED, UNSTATED
from citewell.research.modes.weights import log_odds
from citewell.research.plans.columns import Column
from citewell.text.words import key_terms

_YES_OR_NO = re.compile(
    r"(?:(?P<yes>yes|true|y|[✓✔✅])|no|false|n|none|nil|never|[❌✗])(?=\s*(?:$|[,.;:(–—-]))", re.IGNORECASE
)
NEGATION = re.compile(r"\b(?:not|no|never|nobody|none|nothing|neither|nor|without|cannot)\b|n['’]t\b", re.IGNORECASE)
_NEGATED = re.compile(r"\b(?:un|non-?|in|dis)(\w{4,})", re.IGNORECASE)
_QUESTION = re.compile(
    r"(?:.*[.:] )?(?P<verb>is|are|was|were|has|have|had|do|does|did|can|could|may|might|must|shall|should|will|would)"
    r" (?P<rest>.+?)\W*",
    re.IGNORECASE | re.DOTALL,
)
_ANY = re.compile(r"\bany(?: |(?=one|body|thing))", re.IGNORECASE)
_SHORT_SUBJECT = re.compile(r"(?:(?:the|an?|any|this|either|each) )?\S+", re.IGNORECASE)
_PRONOUN = re.compile(r"(?:there|it|they|we|he|she|you|any(?:one|body|thing)|some(?:one|body|thing))\b", re.IGNORECASE)
_PREDICATE = re.compile(
    r"(?<!\bthe)(?<!\ba)(?<!\ban)(?<!\bany) (?:\w+(?:ed|ly)|been|be|an?|[a-z]+(?:ought|aught)"
    r"|lost|paid|made|sent|met|held|kept|built|hurt"
    r"|done|given|taken|shown|known|written|broken|stolen|found|told|sold|able|in|on|at|under|subject|still)\b"
)
_PASSAGES, _SENTENCES = 3, 4
_REACH = 40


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
            yield Guess(
                score,
                [mark._replace(words=(mark.words[0] + said.start(), mark.words[0] + said.end()))],
                bool(said["yes"]),
            )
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
    is_denied = not set(words_of(column.wording)).isdisjoint(_denied_in(text))
    yes, *no = paper.models.entailment.infer([(text, claim), (text, denial)][: 1 + is_denied], paper.budget)
    against = max(yes.contradicts, no[0].follows) if no else 0
    score = 0.8 * log_odds(min(max(yes.follows, against), 0.98)) + 0.25 * min(relevance, 4) - 0.2
    return Guess(score, [mark], yes.follows > against)


def _denied_in(text: str) -> set[str]:
    near = (text[max(found.start() - _REACH, 0) : found.end() + _REACH] for found in NEGATION.finditer(text))
    return set(key_terms(" ".join([*near, *_NEGATED.findall(text)])))


def statements(question: str, is_a_word: Callable[[str], bool]) -> tuple[str, str]:
    """For "Was any data lost?": "Some data was lost." and "No data was lost." The model forgives the grammar."""
    if not (parts := _QUESTION.fullmatch(question.strip())):
        return f"{question.strip().rstrip('?.')}.", f"Not {question.strip().rstrip('?.')}."
    verb, rest = parts["verb"].lower(), parts["rest"]
    if pronoun := _PRONOUN.match(rest):
        at = pronoun.end()
    elif verb in ("is", "are", "was", "were", "has", "have", "had"):
        at = found.start() if (found := _PREDICATE.search(rest)) else max(rest.rfind(" "), 0) or len(rest)
    else:
        at = found.end() if (found := _SHORT_SUBJECT.match(rest)) else 0
    subject, predicate = rest[:at], rest[at:].strip()
    said = f"{subject} {verb} {predicate}"
    denied = _ANY.sub("no ", said, 1) if _ANY.search(said) else f"{subject} {verb} not {predicate}"
    action, _, remainder = predicate.partition(" ")
    if verb == "did" and is_a_word(past := f"{action.removesuffix('e')}ed"):
        said = f"{subject} {past} {remainder}"
    elif verb in ("do", "does"):
        said = rest
    return _sentence(_ANY.sub(lambda found: "some" + " " * found[0].endswith(" "), said)), _sentence(denied)


def _sentence(words: str) -> str:
    return f"{words[:1].upper()}{words[1:].strip()}."

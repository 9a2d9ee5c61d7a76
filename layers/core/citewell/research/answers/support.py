"""Whether quotes support a sentence, and which of their sentences do.

The entailment model knows a paraphrase, but is easily fooled by a claim that has nearly all of its source's words. So
figures, dates, identifiers and names are compared by parsing them, and the reader checks what each is said of.
"""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from citewell.errors import Unavailable
from citewell.models.catalog import Models
from citewell.text.evidence import Evidence
from citewell.text.folding import plain
from citewell.text.language import is_english
from citewell.text.particulars import Particulars
from citewell.text.sentences import Span, sentence_spans
from citewell.text.words import STOP_WORDS, key_terms, terms
from citewell.work.budget import Budget

_MAX_SENTENCES = 3
_LEAST_GAIN = 0.75
_MAX_ASKED = 4
_FOLLOWS_FROM = 0.5
_CONTRADICTS_FROM = 0.5
# In the reader's logits: the lead that a particular of the same kind needs, and that any other words need.
_RIVAL_AHEAD_BY, _ANY_AHEAD_BY = 1.5, 6
_NO_SIGNAL = -8
_SHARED_WITHOUT_A_MODEL = 0.5
_ASKING = {"number": "how many", "duration": "how long", "date": "when", "code": "what", "name": "what"}
_ABOUT_SOURCES = frozenset(terms("according answer document due file said say source state therefore"))
_PREAMBLE = re.compile(
    r"^\W*(?:\d{1,2}[.)]\s)?(?:(?:according to|based on|as stated in|per)\b[^,]{0,60},|(?:yes|no|however|also),"
    r"|the (?:\w+ )?(?:source|document|file|report|passage)s? (?:says?|states?|notes?|shows?) that)?\W*?(?=[\w$€£]|$)",
    re.IGNORECASE,
)
_SUBJECT = re.compile(
    r"(the |an? )?((?:[\w-]+ ){0,2}?[\w-]+)(?= (?:is|are|was|were|has|had|did|can|could|will)\b)", re.I
)
_JOINED = re.compile(r"[,;] |\b(?:and|but|while|than|both)\b")
_ROLE = re.compile(r"\b(from|to|by)\W{1,2}$", re.IGNORECASE)
_NEGATION = re.compile(r"\b(?:not|no|never|nobody|none|nothing|neither|without|cannot)\b|n['’]t\b", re.IGNORECASE)
_NEGATING_PREFIXES = ("un", "in", "im", "non", "dis")
# The model passes over these small words, although each reverses a statement.
_OPPOSITES = [
    [re.compile(rf"\b(?:{words})\b", re.IGNORECASE) for words in pair]
    for pair in (
        ("before|earlier|prior to", "after|later|following"),
        ("at least|more than|larger than|over|above|minimum", "at most|up to|less than|fewer than|under|below|maximum"),
        ("all|every|always", "some|most|few"),
        ("must|shall|will", "may|might"),
    )
]


class _Sentence(NamedTuple):
    source: Evidence
    start: int
    end: int
    terms: frozenset[str]

    @property
    def text(self) -> str:
        return self.source.text[self.start : self.end]


class Checker:
    def __init__(self, question: str, models: Models, budget: Budget) -> None:
        self._asked = Particulars(question)
        self._models = models
        self._budget = budget
        self.warnings: list[str] = []

    def support(self, claim: str, sources: Sequence[Evidence]) -> list[Evidence]:
        """The stretch of each source that bears the claim out, in order. Empty when they do not bear it out."""
        self._budget.check()
        claim = " ".join(_PREAMBLE.sub("", claim).replace("**", "").split())
        wanted, said = _terms(claim), Particulars(claim)
        if not wanted:
            return list(sources)
        sentences = [sentence for source in sources for sentence in _sentences(source)]
        whole = Particulars("\n".join(map(_with_path, sources)))
        # A name may come from the question. A figure in the question is no evidence for itself.
        known = (whole.has(one, claim) or (one.kind == "name" and self._asked.has(one, claim)) for one in said.all)
        if not (sentences and all(known)):
            return []
        chosen = _covering(sentences, wanted, said)
        if not self._follows(said, chosen, sources):
            return []
        return _quotes(sorted(chosen, key=lambda sentence: sources.index(sentence.source)))

    def _follows(self, said: Particulars, chosen: list[_Sentence], sources: Sequence[Evidence]) -> bool:
        best, quotes = chosen[0], _quotes(chosen)
        if _is_copied(said.text, best.text) or (len(_terms(said.text)) == 1 and _terms(said.text) <= best.terms):
            return True
        premise = " ".join(quote.text for quote in quotes)
        # One statement is about one row. Its name from this row and its figure from that one is a mix-up.
        mixes_rows = sum(" | " in sentence.text for sentence in chosen) > 1 and not _JOINED.search(said.text)
        if mixes_rows or _reverses(said, Particulars(best.text)):
            return False
        if not (is_english(best.source.text) and self._has_models):
            wanted = _terms(said.text)
            return len(wanted & _terms(premise)) >= _SHARED_WITHOUT_A_MODEL * len(wanted)
        claim = said.spelled_as(Particulars(premise))
        # What a pronoun or a bare figure is about may stand in the headings, or earlier in the passage.
        under_headings = quotes[0].model_copy(update={"text": premise}).in_context
        texts = [
            " ".join(t.replace(" | ", ". ").split()) for t in (best.text, premise, under_headings, best.source.text)
        ]
        alone, *wider = self._models.entailment.infer([(text, claim) for text in dict.fromkeys(texts)], self._budget)
        # Rows are so alike that the reader mixes them up, and the claim's own words have already chosen among them.
        around = under_headings if " | " in best.text else "\n".join(source.in_context for source in sources)
        return (
            max(one.follows for one in (alone, *wider)) >= _FOLLOWS_FROM
            and (alone.contradicts < _CONTRADICTS_FROM or (len(chosen) > 1 and wider[0].follows >= _FOLLOWS_FROM))
            and not self._has_a_rival(said, around)
        )

    def _has_a_rival(self, said: Particulars, text: str) -> bool:
        """Asks the text for each particular. "It lasted how long in Europe?" must not give the figure for Asia."""
        known, claim = Particulars(text), said.text
        contests: list[tuple[str, list[Span], list[Span]]] = []
        for one in said.all:
            same = [own[:2] for own in known.same_as(one, claim)]
            rivals = [other[:2] for other in known.all if other.kind == one.kind and other[:2] not in same]
            if same and rivals:
                asked = f"{claim[: one.start]}{_ASKING[one.kind]}{claim[one.end :]}"
                contests.append((asked, same, rivals))
        subject = _SUBJECT.match(claim)
        if subject and (places := [found.span() for found in re.finditer(re.escape(subject[2]), text, re.IGNORECASE)]):
            contests.append((f"What{claim[subject.end() :]}", places, []))
        questions = [(asked.rstrip(". ") + "?", text) for asked, _, _ in contests[:_MAX_ASKED]]
        for reading, (_, same, rivals) in zip(
            self._models.reader.read(questions, self._budget), contests, strict=False
        ):
            likeliest = reading.spans(3)
            around = [s.margin for s in likeliest if any(s.start < end and start < s.end for start, end in same)]
            own = max(*(reading.margin(*span) for span in same), *around, _NO_SIGNAL)
            other = max((reading.margin(*span) for span in rivals), default=_NO_SIGNAL)
            if other > own + _RIVAL_AHEAD_BY or (likeliest and likeliest[0].margin > own + _ANY_AHEAD_BY):
                return True
        return False

    @cached_property
    def _has_models(self) -> bool:
        try:
            return bool(self._models.entailment and self._models.reader)
        except Unavailable as error:
            self.warnings.append(f"Citations were checked by their words and figures only. {error.message}")
            return False


def locate(words: str, passages: Sequence[Evidence]) -> Evidence:
    """The exact quote that a model meant by `words`, which it may have copied loosely."""
    wanted = _terms(words)
    best = max(passages, key=lambda passage: (words in passage.text, len(wanted & _terms(passage.text))))
    if wanted.isdisjoint(_terms(best.text)):
        return best
    return _quotes(_covering(_sentences(best), wanted, Particulars(words)))[0]


def _sentences(source: Evidence) -> list[_Sentence]:
    return [
        _Sentence(source, *span, frozenset(_terms(source.text[slice(*span)]))) for span in sentence_spans(source.text)
    ]


def _covering(sentences: list[_Sentence], wanted: set[str], said: Particulars) -> list[_Sentence]:
    """The sentence with most of the claim, then those that add most of the rest. A rare word counts for more."""
    holds = {}
    for sentence in sentences:
        known = Particulars(sentence.text)
        holds[sentence] = {*(wanted & sentence.terms), *(one for one in said.all if known.has(one, said.text))}
    worth = {item: 1 / sum(item in held for held in holds.values()) ** 0.5 for held in holds.values() for item in held}
    chosen: list[_Sentence] = []
    while len(chosen) < _MAX_SENTENCES:
        gains = {sentence: sum(worth.get(item, 0) for item in held) for sentence, held in holds.items()}
        best = max(sentences, key=lambda sentence: gains[sentence])
        if chosen and gains[best] < _LEAST_GAIN:
            break
        chosen.append(best)
        worth = {item: value for item, value in worth.items() if item not in holds[best]}
    return chosen


def _quotes(chosen: Iterable[_Sentence]) -> list[Evidence]:
    spans: dict[Evidence, list[int]] = {}
    for sentence in chosen:
        spans.setdefault(sentence.source, []).extend((sentence.start, sentence.end))
    return [source.narrow(min(ends), max(ends)) for source, ends in spans.items()]


def _is_copied(claim: str, sentence: str) -> bool:
    """Word for word. Cut from the middle of a sentence, more than a phrase can mean something else."""
    before, found, _ = f" {plain(sentence)} ".partition(f" {plain(claim)} ")
    return bool(found) and (not before.strip() or (claim.count(" ") < 3 and not _NEGATION.search(before)))


def _reverses(ours: Particulars, theirs: Particulars) -> bool:
    claim, sentence = ours.text, theirs.text
    # "From 200 to 50" has the same figures as "from 50 to 200".
    for one in ours.all:
        role, *known_roles = (
            _role(text[: at.start])
            for text, at in [(claim, one), *((sentence, own) for own in theirs.same_as(one, claim))]
        )
        if role and known_roles and all(known_roles) and role not in known_roles:
            return True
    if _NEGATION.search(claim) and not _NEGATION.search(sentence):
        return False
    said, known = set(plain(claim).split()), set(plain(sentence).split())
    for short, long in ((said - known, known - said), (known - said, said - known)):
        if any(prefix + word in long for word in short - STOP_WORDS for prefix in _NEGATING_PREFIXES):
            return True
    sides = ([[bool(side.search(text)) for side in pair] for text in (claim, sentence)] for pair in _OPPOSITES)
    return any(ours[0] != ours[1] and ours == theirs[::-1] for ours, theirs in sides)


def _role(before: str) -> str | None:
    found = _ROLE.search(before[-8:])
    return found[1].lower() if found else None


def _with_path(source: Evidence) -> str:
    return f"{source.path or source.url}\n{source.in_context}"


def _terms(text: str) -> set[str]:
    return set(key_terms(text)) - _ABOUT_SOURCES

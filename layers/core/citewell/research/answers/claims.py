"""A model's reply as sentences, each checked: against its sources first, and then against the others."""

import re
from dataclasses import dataclass, field
from itertools import accumulate

from citewell.errors import ModelError
from citewell.research.answers.comparing import Stated, compared, compares
from citewell.research.answers.grounding import is_count, places_of, with_english_digits
from citewell.research.answers.markers import Stretch
from citewell.research.answers.reworking import WORDS_OF_WORKING, Input, as_input, inputs_in, names_a_total, rework
from citewell.research.answers.shown import meaning, regular
from citewell.research.answers.support import Checker, Standing, bare, clauses
from citewell.text.evidence import Evidence
from citewell.text.particulars import Particular, Particulars
from citewell.text.sentences import Span, sentence_spans

_MAX_SENTENCES = 200
_MAX_CHARS = 2000
_MAX_REWORKED, _MAX_RESULTS = 24, 8
_NEW_WORDS_SHARE = 0.25
_ONLY_NUMBERING = re.compile(r"\W*\d{1,3}[.)]\W*")
_NO = re.compile(r"\W*No\.\W*?(?=\s+[^\W\d])")
_ITEM = re.compile(r"\s*(?:[-*+•]|\d{1,3}[.)])\s")
_FRAMES = re.compile(r"^#{1,6} |^\*\*[^*]+\*\*:?$|:\W{0,2}$")
_OF_ALL_ROWS = re.compile(
    r"\b(?:total|sum|altogether|average|mean|median|most|least|number of"
    r"|(?:high|low|larg|small|bigg|long|short|cheap|earli|lat|new|old|few)est)\b"
)
_OF_A_LIST = meaning("follow following list listed below steps include summary details key main points ways options")


@dataclass
class Sentence:
    gap: str
    """The white space before it."""
    text: str
    cited: list[Evidence]
    standing: Standing = Standing.OPEN
    quotes: list[Evidence] = field(default_factory=list)
    is_computed: bool = False
    is_claim: bool = True
    """A heading, or "the files do not say who", claims nothing that a quote could show."""

    @property
    def is_checked(self) -> bool:
        return self.is_claim and self.standing is Standing.SUPPORTED

    @property
    def is_removed(self) -> bool:
        return self.is_claim and self.standing <= Standing.MISSING


def sentences_of(pieces: list[Stretch], shown: list[Evidence]) -> list[Sentence]:
    prose = "".join(piece.text for piece in pieces)
    spans: list[Span] = []
    for start, end in sentence_spans(prose):
        if spans and _ONLY_NUMBERING.fullmatch(prose, *spans[-1]) and "\n" not in prose[spans[-1][1] : start]:
            start = spans.pop()[0]
        # Elsewhere "No." is short for "number".
        if not spans and (no := _NO.match(prose, start, end)):
            spans.append(no.span())
            start = end - len(prose[no.end() : end].lstrip())
        spans.append((start, end))
    if len(spans) > _MAX_SENTENCES:
        raise ModelError(f"The reply of OPENAI_MODEL has more than {_MAX_SENTENCES} sentences, too many to check.")
    ends = [0, *(end for _, end in spans)]
    found = [Sentence(prose[gap:start], prose[start:end], []) for gap, (start, end) in zip(ends, spans, strict=False)]
    for piece, position in zip(pieces, accumulate(len(piece.text) for piece in pieces), strict=True):
        # A marker after the full stop belongs to the sentence before it.
        for sentence in found[max(sum(start < position for start, _ in spans) - 1, 0) :][:1]:
            known = (shown[number - 1] for number in piece.numbers if 0 < number <= len(shown))
            sentence.cited = list(dict.fromkeys([*sentence.cited, *known]))
    return found


def check(sentences: list[Sentence], checker: Checker) -> None:
    """A sentence that runs on for a page stays open."""
    claims = [sentence for sentence in sentences if sentence.is_claim and len(sentence.text) <= _MAX_CHARS]
    for place, sentence in enumerate(claims):
        # One marker at the end of a paragraph may be meant for all of it.
        later = next((other.cited for other in claims[place:] if other.cited), [])
        sentence.standing, sentence.quotes = checker.judge(sentence.text, sentence.cited)
        if not (sentence.cited or sentence.quotes) and later:
            standing, quotes = checker.judge_by(bare(sentence.text), later)
            if standing is Standing.SUPPORTED:
                sentence.standing, sentence.quotes = standing, quotes
    unsettled = [one for one in claims if not one.is_checked or names_a_total(one.text) or compares(one.text)]
    unsettled.sort(key=lambda one: one.standing is not Standing.MISSING)
    # Twice, since one result may be the input of an earlier sentence's.
    for sentence in unsettled[:_MAX_REWORKED] * 2:
        if not sentence.is_computed:
            _Working(sentence, claims, checker).settle()
    for place, sentence in enumerate(claims):
        if sentence.standing is Standing.OPEN and _FRAMES.search(sentence.text):
            words = meaning(sentence.text) - _OF_A_LIST - meaning(checker.question)
            words -= meaning(" ".join(other.text for other in claims[place + 1 :] if other.is_checked))
            sentence.is_claim = len(words) > 2 or any(one.kind != "name" for one in Particulars(sentence.text).all)


def doubt_what_spans_rows(sentences: list[Sentence], question: str) -> None:
    """For a long table: the total, the number or the highest of the rows that it cites need not be that of all."""
    for sentence in sentences:
        rows = " ".join(quote.in_context for quote in sentence.quotes if quote.has_row()).lower()
        words = _OF_ALL_ROWS.findall(f"{sentence.text} {question}".lower())
        is_counted = sentence.is_computed and "how many" in question.lower()
        if rows and sentence.standing >= Standing.OPEN and (is_counted or any(word not in rows for word in words)):
            sentence.standing = Standing.DOUBTED


class _Working:
    """What the rest of a reply says of one sentence: that its figures can be worked out, or that they cannot."""

    def __init__(self, sentence: Sentence, claims: list[Sentence], checker: Checker) -> None:
        self._sentence = sentence
        self._checker = checker
        self._others = [other for other in claims if other is not sentence and other.standing >= Standing.OPEN]
        self._said = Particulars(self._worded(sentence))
        cited = [*sentence.cited, *(quote for other in self._others for quote in other.quotes)]
        self._sources = cited if sentence.cited else [*cited, *sentence.quotes]
        self._items = sum(bool(_ITEM.match(other.text)) for other in claims)

    def settle(self) -> None:
        sentence, claim, checker = self._sentence, self._said.text, self._checker
        checker.budget.check()
        stated = [one for other in self._others for one in self._stated(other, other.quotes)]
        own = self._stated(sentence, self._sources)
        figures = [one for one in self._said.all if one.kind != "name" and not self._homes(one, claim, self._sources)]
        figures = [one for one in figures if not self._is_asked(one)]
        if not figures and self._passes_for_a_total(own, stated):
            figures, own = [one for one in self._said.all if as_input(one, claim) and not self._is_asked(one)], []
        inputs, quotes = [one.input for one in (*own, *stated)], [q for one in own for q in one.input.quotes]
        quoted = [each for source in self._sources for each in inputs_in(regular(source.text), [source])]
        quoted = [*inputs_in(regular(checker.question)), *quoted]
        pending = list(figures)
        for one in figures[:_MAX_RESULTS] * 2:
            if one in pending and (used := rework(one, claim, checker.question, inputs, quoted) or self._counted(one)):
                pending.remove(one)
                own_quotes = [quote for each in used for quote in each.quotes]
                quotes += own_quotes
                quoted[:0] = filter(None, [as_input(one, claim, own_quotes)])
        if pending:
            if sentence.is_checked and self._passes_for_a_total(self._stated(sentence, self._sources), stated):
                sentence.standing = Standing.DOUBTED
            elif not sentence.quotes and not self._is_anywhere(pending):
                sentence.standing = Standing.MISSING
            return
        comparison = compared(claim, [*own, *stated], checker.shown)
        if comparison and not comparison[0]:
            # With a quote of its own that bears it out, it may compare something else.
            if not (sentence.is_checked and compares(" ".join(quote.text for quote in sentence.quotes))):
                sentence.standing = Standing.REFUTED if self._adds_nothing(self._sources) else Standing.DOUBTED
            return
        if not (figures or comparison):
            return
        quotes += [quote for each in (comparison[1] if comparison else ()) for quote in each.quotes]
        files = checker.shown.files_of(quotes)
        is_sound = self._adds_nothing(quotes) and not any(
            checker.grounds.misplaces(WORDS_OF_WORKING.sub("", clause), files)
            for clause in clauses(claim)
            if not compares(clause)
        )
        if is_sound:
            sentence.standing, sentence.is_computed = Standing.SUPPORTED, True
            sentence.quotes = [q for n, q in enumerate(quotes) if not any(map(q.overlaps, quotes[:n]))]
        elif figures:
            sentence.standing = Standing.DOUBTED

    def _worded(self, sentence: Sentence) -> str:
        claim = bare(sentence.text)
        is_foreign = not self._checker.is_in_english(claim)
        return (
            with_english_digits(claim, " ".join(one.text for one in self._checker.shown.passages))
            if is_foreign
            else claim
        )

    def _stated(self, sentence: Sentence, sources: list[Evidence]) -> list[Stated]:
        found = []
        for clause in clauses(self._worded(sentence)):
            for one in Particulars(clause).all:
                homes = self._homes(one, clause, sources)[:1] or (sentence.quotes if sentence.is_computed else [])
                is_result = sentence.is_computed and (names_a_total(clause) or compares(clause))
                if homes and not is_result and (each := as_input(one, clause, homes)):
                    found.append(Stated(each, meaning(clause)))
        return found

    @staticmethod
    def _homes(one: Particular, claim: str, sources: list[Evidence]) -> list[Evidence]:
        """The sentences of these sources that have the figure."""
        if one.kind == "name":
            return []
        parts = (source.narrow(*span) for source in sources for span in sentence_spans(source.text))
        return [part for part in parts if places_of(one, claim, Particulars(regular(f"{part.text} ")))]

    def _is_asked(self, one: Particular) -> bool:
        """It names the subject, as INC-2031 or 2024 does, and is no result."""
        claim = self._said.text
        in_a_label = any(
            Particulars(file.label).has(one, claim) for file in self._checker.shown.files_of(self._sources)
        )
        return in_a_label or Particulars(regular(self._checker.question)).has(one, claim)

    def _is_anywhere(self, figures: list[Particular]) -> bool:
        files = self._checker.shown.files.values()
        whole = Particulars("\n".join(file.particulars.text for file in files))
        is_foreign = not self._checker.is_in_english(self._said.text)
        gaps = self._checker.grounds.gaps(self._said, whole, list(files), is_translated=is_foreign)
        return not set(gaps.wrong).intersection(figures)

    def _passes_for_a_total(self, own: list[Stated], stated: list[Stated]) -> bool:
        """It calls a figure the total, which its source does not, and the reply goes on to list parts."""
        return (
            len(own) == 1
            and names_a_total(self._said.text)
            and not any(names_a_total(quote.in_context) for quote in own[0].input.quotes)
            and sum(one.input.result.unit == own[0].input.result.unit for one in stated) > 1
        )

    def _counted(self, one: Particular) -> list[Input] | None:
        """A count of the files that the reply cites, or of the items of its list."""
        quotes = [
            *self._sentence.cited,
            *(quote for other in self._others if other.is_checked for quote in other.quotes),
        ]
        each = as_input(one, self._said.text, quotes)
        counts = (len(self._checker.shown.files_of(quotes)), self._items)
        return [each] if each and quotes and is_count(one) and each.value in counts else None

    def _adds_nothing(self, quotes: list[Evidence]) -> bool:
        """Beside its figures and the words of working, it has hardly a word that is new."""
        claim = self._said.text
        for one in sorted((one for one in self._said.all if one.kind != "name"), reverse=True):
            claim = claim[: one.start] + claim[one.end :]
        words = meaning(WORDS_OF_WORKING.sub(" ", claim))
        new = words - meaning(" ".join([self._checker.question, *(other.text for other in self._others)]))
        new = new.difference(*(file.terms for file in self._checker.shown.files_of(quotes)))
        return len(new) <= max(_NEW_WORDS_SHARE * len(words), 1)

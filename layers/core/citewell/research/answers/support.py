"""Whether passages support a sentence, speak against it or leave it open, and which of their sentences do.

The entailment model knows a paraphrase, but is easily fooled by a claim that has nearly all of its source's words. So
figures, dates, identifiers and names are compared by parsing them, and the reader checks what each is said of.
"""

import re
from collections.abc import Sequence
from enum import IntEnum
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from citewell.errors import Unavailable
from citewell.models.catalog import Models
from citewell.research.answers.grounding import Grounds, belongs_elsewhere, has_the_only_figures, with_english_digits
from citewell.research.answers.quoting import Line, covering, is_copied, lines_of, premise_of, quotes_of
from citewell.research.answers.reversals import NEGATION, negates, reverses, swaps_parties
from citewell.research.answers.shown import Shown, meaning, regular
from citewell.text.evidence import Evidence
from citewell.text.language import is_english
from citewell.text.particulars import Particular, Particulars
from citewell.text.sentences import Span
from citewell.work.budget import Budget

if TYPE_CHECKING:
    from citewell.models.entailment import Inference

_MAX_CLAUSES = 6
_MAX_ASKED = 4
_OTHERS_TRIED = 2
_FOLLOWS_FROM = 0.5
_CONTRADICTS_FROM, _REFUTES_FROM = 0.5, 0.95
# Shares of a claim's terms that its quotes have.
_ABOUT_FROM, _SAME_SUBJECT_FROM = 0.25, 0.6
_WORDS_FOR_A_NEW_ONE = 3
_LIGHT_WORDS = meaning("cost amount last run take make give get use include involve mean allow help need like well way")
_SHARED_WITHOUT_A_MODEL = 0.6
_CLAUSE_TERMS = 3
# In the reader's logits: the lead that a particular of the same kind needs, and that any other words need.
_RIVAL_AHEAD_BY, _ANY_AHEAD_BY = 1.5, 6
_NO_SIGNAL = -8
_ASKING = {"number": "how many", "duration": "how long", "date": "when", "code": "what", "name": "what"}
_PREAMBLE = re.compile(
    r"^\W*(?:\d{1,3}[.)]\s)?(?:(?:according to|based on|as stated in|per)\b[^,]{0,60},"
    r"|(?:yes|no|however|also|additionally|therefore|so|in (?:addition|summary|short)|for (?:example|instance)),"
    r"|the (?:\w+ )?(?:source|document|file|report|passage)s? (?:says?|states?|notes?|shows?) that)?\W*?(?=[\w$€£]|$)",
    re.IGNORECASE,
)
_SUBJECT = re.compile(
    r"(the |an? )?((?:[\w-]+ ){0,2}?[\w-]+)(?= (?:is|are|was|were|has|had|did|can|could|will)\b)", re.I
)
_SURELY_ENGLISH = re.compile(r"\b(?:the|and|with|are|from|that)\b", re.IGNORECASE)
_JOINED = re.compile(r"[,;] |\b(?:and|but|while|than|both)\b")
_CLAUSE = re.compile(r"; |, (?:and|but|which|so|or|as|with) |,? (?:while|whereas|compared (?:with|to)|versus|against) ")


class Standing(IntEnum):
    REFUTED = 0
    """There is evidence against it."""
    MISSING = 1
    """It has a figure that its sources do not have. Only arithmetic can save it."""
    DOUBTED = 2
    """Something in it is amiss, so that words which look like support would settle nothing."""
    OPEN = 3
    SUPPORTED = 4


class Judgement(NamedTuple):
    standing: Standing
    quotes: list[Evidence]
    """The stretches that come closest to the claim."""


def bare(sentence: str) -> str:
    """What a sentence claims, without its bullet and its "according to the report"."""
    return " ".join(_PREAMBLE.sub("", regular(sentence)).split())


def clauses(claim: str) -> list[str]:
    found: list[str] = []
    for clause in _CLAUSE.split(claim, _MAX_CLAUSES - 1):
        if found and min(len(meaning(clause)), len(meaning(found[-1]))) < _CLAUSE_TERMS:
            found[-1] += f", {clause}"
        else:
            found.append(clause)
    return found if len(found) > 1 else [claim]


class Checker:
    def __init__(
        self, question: str, shown: Shown, models: Models, budget: Budget, unmatched: Sequence[str] = ()
    ) -> None:
        """`unmatched` are the question's names that no file has."""
        self.question = question
        self.shown = shown
        self.grounds = Grounds(question, shown, unmatched)
        self._is_asked_in_english = is_english(question)
        self._models = models
        self.budget = budget
        self._inferred: dict[tuple[str, str], Inference] = {}
        self.warnings: list[str] = []

    def judge(self, sentence: str, cited: Sequence[Evidence]) -> Judgement:
        """A model may leave out a source's number, or give the wrong one. Then the likeliest others are tried."""
        claim = bare(sentence)
        others = [one for one in self.shown.likeliest(claim) if one not in cited][:_OTHERS_TRIED]
        origins = {source.origin for source in cited or others[:1]}
        beside = [*cited, *(other for other in others if other.origin in origins)]
        found = []
        for sources in dict.fromkeys(map(tuple, filter(None, [cited, *([other] for other in others), beside]))):
            found.append(self.judge_by(claim, sources))
            if found[-1].standing is Standing.SUPPORTED:
                return found[-1]
        if not found:
            return Judgement(Standing.OPEN, [])
        if found[0].standing is Standing.MISSING or not cited:
            # With no citation, the closest passage may just be about something else.
            return max(found, key=lambda one: min(one.standing, Standing.DOUBTED))
        return found[0]

    def judge_by(self, claim: str, sources: Sequence[Evidence]) -> Judgement:
        self.budget.check()
        files = self.shown.files_of(sources)
        context = regular("\n".join([*(file.label for file in files), *(source.in_context for source in sources)]))
        in_english = self.is_in_english(claim)
        is_translated = not (in_english and is_english(context)) and not _shares_words(claim, context)
        claim = claim if in_english else with_english_digits(claim, context)
        for file in files:
            claim = file.with_parties_named(claim)
        sentences = [sentence for source in sources for sentence in self._sentences(source)]
        if not (meaning(claim) and sentences):
            return Judgement(Standing.OPEN, list(sources))
        said, quoted = Particulars(claim), Particulars(context)
        parts = {clause: covering(sentences, Particulars(clause)) for clause in clauses(claim)}
        chosen = covering(sentences, said)
        used = [*chosen, *(sentence for own in parts.values() for sentence in own)]
        quotes = quotes_of(sorted(used, key=lambda sentence: sources.index(sentence.source)))
        gaps = self.grounds.gaps(said, quoted, files, is_translated=is_translated)
        can_read = in_english and is_english(context) and self._has_models
        if not is_translated and not self._share(claim, used):
            quotes = []
        if gaps.wrong:
            return Judgement(Standing.MISSING, quotes)
        if any(file.confuses_parties(claim) for file in files):
            return Judgement(Standing.REFUTED, quotes)
        strangers = [claim[one.start : one.end] for one in gaps.doubtful if one.kind == "name"]
        if can_read and any(self._refutes(clause, own, sentences, strangers) for clause, own in parts.items()):
            return Judgement(Standing.REFUTED, quotes)
        if gaps.doubtful or any(self._is_amiss(clause, own, sources) for clause, own in parts.items()):
            return Judgement(Standing.DOUBTED, quotes)
        if is_translated:
            follows = has_the_only_figures(said, quoted)
        elif not can_read:
            follows = self._share(claim, used) >= _SHARED_WITHOUT_A_MODEL
        else:
            follows = all(self._follows(*part) for part in parts.items()) or self._entails(claim, chosen)
            if follows and not all(self._is_unrivalled(*part, sources) for part in parts.items()):
                return Judgement(Standing.OPEN, quotes)
        return Judgement(Standing.SUPPORTED if follows else Standing.OPEN, quotes)

    def is_in_english(self, claim: str) -> bool:
        """A few words that show no language are in the question's."""
        return is_english(claim) and (self._is_asked_in_english or bool(_SURELY_ENGLISH.search(claim)))

    def admits(self, claim: str, quote: Evidence) -> bool:
        """Words that the language model gives as support are about the claim, and nothing in them is amiss."""
        if self.judge_by(claim, [quote]).standing < Standing.OPEN:
            return False
        if not (is_english(claim) and is_english(quote.text) and self._has_models):
            return True
        chosen = covering(self._sentences(quote), Particulars(claim))
        is_about_it = self._share(claim, chosen) >= _ABOUT_FROM
        return is_about_it and min(one.contradicts for one in self._infer(claim, chosen)) < _CONTRADICTS_FROM

    def _sentences(self, source: Evidence) -> list[Line]:
        return lines_of(source, self.shown.files[source.origin].with_parties_named)

    def _known(self, chosen: Sequence[Line]) -> set[str]:
        """The terms of these sentences, of the headings above them, and of what their files are about."""
        known: set[str] = set()
        for sentence in chosen:
            known |= sentence.terms | self.shown.files[sentence.source.origin].subject
            known |= meaning(sentence.source.model_copy(update={"text": ""}).in_context)
        return known

    def _share(self, claim: str, chosen: Sequence[Line]) -> float:
        wanted = meaning(claim)
        return len(wanted & self._known(chosen)) / max(len(wanted), 1)

    def _refutes(self, clause: str, chosen: list[Line], sentences: list[Line], strangers: list[str]) -> bool:
        """By the one sentence that is about the same. `strangers` are names that its file does not have."""
        best = chosen[0]
        stranger = next((name for name in strangers if name in clause and not name.isupper()), "")
        if self._share(clause.replace(stranger, ""), [best]) < _SAME_SUBJECT_FROM or is_copied(clause, best.text):
            return False
        if swaps_parties(clause, best.text):
            return all(swaps_parties(clause, other.text) for other in sentences if other.terms == best.terms)
        is_replaced = stranger and any(one.kind == "name" for one in Particulars(best.text).all)
        against = min(one.contradicts for one in self._infer(clause, chosen))
        return against >= (_CONTRADICTS_FROM if is_replaced else _REFUTES_FROM)

    def _is_amiss(self, clause: str, chosen: list[Line], sources: Sequence[Evidence]) -> bool:
        files = self.shown.files_of(sources)
        if self.grounds.misplaces(clause, files) or belongs_elsewhere(clause, files):
            return True
        # One statement is about one row. Its name from this row and its figure from that one is a mix-up.
        mixes_rows = sum(sentence.is_row for sentence in chosen) > 1 and not _JOINED.search(clause)
        is_close = self._share(clause, chosen[:1]) >= _SAME_SUBJECT_FROM and not is_copied(clause, chosen[0].text)
        return mixes_rows or (is_close and reverses(Particulars(clause), Particulars(chosen[0].text)))

    def _follows(self, clause: str, chosen: list[Line]) -> bool:
        if is_copied(clause, chosen[0].text) or (len(meaning(clause)) == 1 and meaning(clause) <= chosen[0].terms):
            return True
        if self._entails(clause, chosen):
            return True
        # Names and figures aside, a short clause has few words, and then each one counts.
        words = meaning(clause).difference(*(meaning(clause[one.start : one.end]) for one in Particulars(clause).all))
        new = words - self._known(chosen) - _LIGHT_WORDS
        if len(new) > max(len(words) - 1, 0) // _WORDS_FOR_A_NEW_ONE or negates(clause, premise_of(chosen)):
            return False
        against = [one.contradicts for one in self._infer(clause, chosen)]
        figures = [one for one in Particulars(clause).all if one.kind != "name"]
        is_settled = bool(figures) and all(self._is_settled(one, clause, chosen) for one in figures)
        return (min(against) if is_settled else max(against[:2])) < _CONTRADICTS_FROM

    def _entails(self, claim: str, chosen: list[Line]) -> bool:
        alone, *wider = self._infer(claim, chosen)
        return max(one.follows for one in (alone, *wider)) >= _FOLLOWS_FROM and (
            alone.contradicts < _CONTRADICTS_FROM or (len(chosen) > 1 and wider[0].follows >= _FOLLOWS_FROM)
        )

    def _infer(self, claim: str, chosen: list[Line]) -> list["Inference"]:
        """From the best sentence, from all that were chosen, from those under their headings, and from the passage."""
        source, premise = chosen[0].source, premise_of(chosen)
        named = self.shown.files[source.origin].with_parties_named
        texts = (chosen[0].text, premise, source.model_copy(update={"text": premise}).in_context, named(source.text))
        claim = Particulars(claim).spelled_as(Particulars(premise))
        pairs = list(dict.fromkeys((" ".join(regular(text).replace(" | ", ". ").split()), claim) for text in texts))
        new = [pair for pair in pairs if pair not in self._inferred]
        self._inferred.update(zip(new, self._models.entailment.infer(new, self.budget), strict=True))
        return [self._inferred[pair] for pair in pairs]

    def _is_unrivalled(self, claim: str, chosen: list[Line], sources: Sequence[Evidence]) -> bool:
        """Asks the text for each particular. "It lasted how long in Europe?" must not give the figure for Asia."""
        best = chosen[0]
        if is_copied(claim, best.text):
            return True
        # Rows are so alike that the reader mixes them up, and the claim's own words have already chosen among them.
        around = [best.source.model_copy(update={"text": premise_of(chosen)})] if best.is_row else sources
        used = {sentence.source.origin for sentence in chosen}
        text = "\n".join(
            self.shown.files[one.origin].with_parties_named(regular(one.in_context))
            for one in around
            if one.origin in used
        )
        said, known = Particulars(claim), Particulars(text)
        title = meaning(self.shown.files[best.source.origin].label)
        contests: list[tuple[str, list[Span], list[Span]]] = []
        for one in said.all:
            same = [own[:2] for own in known.same_as(one, claim)]
            rivals = [other[:2] for other in known.all if other.kind == one.kind and other[:2] not in same]
            # In "the Fenwick agreement" a name only says which file is meant.
            names_the_file = meaning(" ".join(claim[one.end :].split()[:1])) & title
            if same and rivals and not (names_the_file if one.kind == "name" else self._is_settled(one, claim, chosen)):
                asked = f"{claim[: one.start]}{_ASKING[one.kind]}{claim[one.end :]}"
                contests.append((asked, same, rivals))
        subject = _SUBJECT.match(claim)
        # Nor is there anything to ask for where the subject is the file itself, "it" or "nobody".
        words = meaning(NEGATION.sub("", subject[2])) if subject else set()
        is_the_file = not words or (words & title and words <= self.shown.files[best.source.origin].subject)
        if (
            subject
            and not is_the_file
            and (places := [found.span() for found in re.finditer(re.escape(subject[2]), text, re.IGNORECASE)])
        ):
            contests.append((f"What{claim[subject.end() :]}", places, []))
        questions = [(asked.rstrip(". ") + "?", text) for asked, _, _ in contests[:_MAX_ASKED]]
        for reading, (_, same, rivals) in zip(self._models.reader.read(questions, self.budget), contests, strict=False):
            likeliest = reading.spans(3)
            near = [s.margin for s in likeliest if any(s.start < end and start < s.end for start, end in same)]
            own = max(*(reading.margin(*span) for span in same), *near, _NO_SIGNAL)
            other = max((reading.margin(*span) for span in rivals), default=_NO_SIGNAL)
            if other > own + _RIVAL_AHEAD_BY or (likeliest and likeliest[0].margin > own + _ANY_AHEAD_BY):
                return False
        return True

    def _is_settled(self, one: Particular, claim: str, chosen: list[Line]) -> bool:
        """A sentence has all that the claim says, and no other figure that it could be said of."""
        rest = meaning(claim) - _LIGHT_WORDS
        for sentence in chosen:
            known = Particulars(sentence.text)
            alike = [own for own in known.all if own.kind == one.kind]
            if alike and alike == known.same_as(one, claim) and rest <= self._known([sentence]):
                return True
        return False

    @cached_property
    def _has_models(self) -> bool:
        try:
            return bool(self._models.entailment and self._models.reader)
        except Unavailable as error:
            self.warnings.append(f"Citations were checked by their words and figures only. {error.message}")
            return False


def _shares_words(claim: str, text: str) -> bool:
    """Half of its words, leaving aside the names and figures that a translation keeps."""
    words = meaning(re.sub(r"\b[A-Z][A-Za-z]*|\d", " ", claim))
    return 2 * len(words & meaning(text)) >= max(len(words), 1)

"""A passage's statements, one by one: a sentence can be replaced while its neighbours stand."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from citewell.search.standing.editions import Edition
from citewell.search.standing.scopes import PARTIES, Reach, labelled, reach_of_sentence
from citewell.text import changes
from citewell.text.changes import Value
from citewell.text.dates import dates_in
from citewell.text.evidence import Evidence
from citewell.text.figures import figures_in
from citewell.text.periods import Period
from citewell.text.sentences import Span, sentence_spans
from citewell.text.words import key_terms, terms

# Where a mail starts to quote an older one, and the lines that date a message.
QUOTING = re.compile(
    r"^[> ]*(?:-{2,} ?Original Message ?-{2,}|On .{5,120}wrote:|From: .*(?=\n[> ]*Sent: ))|^> ",
    re.MULTILINE | re.IGNORECASE,
)
_SENT = re.compile(r"^[> ]*(?:(?:Date|Sent): .*|On .{5,120}wrote:)|^\[\d{4}-\d\d-\d\d[^\]]*\]", re.MULTILINE)
_NO_STATEMENT = re.compile(
    r"[\s>*_]*(?:#|-{3}|(?:from|to|cc|sent|date|subject|status|version|revision|title|author)\W{0,2}:|on .*wrote:"
    r"|(?:effective|valid|in force|applies|adopted|issued|published|dated|revised"
    r"|last updated)\b[\w :]{0,22}[\w ,/.-]{0,16}\d{2}\W*$"
    r"|this \w+(?: \w+)? (?:replaces|supersedes|applies|takes effect|is (?:made|dated)))",
    re.IGNORECASE,
)
_JOINS = re.compile(r";\s+|,? (?:and|while|but) ")
_WRAPPED_FROM = 50


@dataclass(eq=False)
class Claim:
    row: int
    edition: Edition
    passage: Evidence
    span: Span
    """Its sentence, or that half of it which has a figure of its own."""
    sentence: Span
    introduction: str
    """What leads up to it, such as "Section 4 is replaced by:"."""
    written: str | None
    """The date of its message, in a file of several."""
    depth: int
    """How far down a thread it is quoted."""
    ties: dict["Claim", int] = field(default_factory=dict, repr=False)
    """Kept by `tie_of`, which is asked about the same pair many times."""

    @cached_property
    def text(self) -> str:
        return self.passage.text[slice(*self.span)]

    @property
    def is_row(self) -> bool:
        return self.passage.has_row(*self.span)

    @cached_property
    def _whole(self) -> str:
        return f"{self.introduction} {self.passage.text[slice(*self.sentence)]}".strip()

    @property
    def quote(self) -> Evidence:
        return self.passage.narrow(*self.sentence)

    def words(self, value: Value) -> str:
        return self.text[value.start : value.end]

    @cached_property
    def heading(self) -> str:
        return self.passage.heading or self.edition.title

    @cached_property
    def terms(self) -> frozenset[str]:
        return frozenset(term for term in key_terms(self.gist) if not term.isdecimal())

    @cached_property
    def gist(self) -> str:
        """What it is about: its words without its values and its date."""
        letters = list(self.text)
        spans = [(one.start, one.end) for one in self.values if one.kind != "words"]
        for first, last in [*spans, start[:2]] if (start := self._start(self.text)) else spans:
            letters[first:last] = " " * (last - first)
        return " ".join(changes.AMENDING.sub(" ", "".join(letters)).split())

    @cached_property
    def rough_terms(self) -> frozenset[str]:
        """With its values among them, and much quicker to get."""
        return frozenset(key_terms(self.text))

    @cached_property
    def context(self) -> frozenset[str]:
        """Every term that says what it is about."""
        around = f"{self.edition.title} {self.passage.section} {self.text}"
        return self.edition.words | frozenset(terms(self.passage.in_context)) | labelled(around)

    @cached_property
    def values(self) -> list[Value]:
        found = changes.values_in(self.text, self._start(self.text))
        is_change = self.is_change and not all(one.is_former for one in found)
        return found if is_change else [one._replace(is_former=False) for one in found]

    @cached_property
    def stated(self) -> list[Value]:
        """Its values, without those that it does away with."""
        return [one for one in self.values if not one.is_former and one.kind != "year"]

    def _start(self, text: str) -> Period | None:
        """In "moved from 3 May to 9 May" and "closed from 1 June" the date is the value."""
        start = changes.start_in(text, self.written or self.edition.file.date)
        is_value = start and start.last and re.search(r" (?:to|until) ", text[start.start : start.end])
        return None if is_value else start

    @cached_property
    def starts(self) -> str | None:
        """The day on which it says that it takes effect."""
        start = self._start(self._whole)
        return str(start.first) if start else None

    @cached_property
    def since(self) -> str | None:
        return self.starts or self.written or self.edition.since

    @cached_property
    def is_change(self) -> bool:
        """It is worded as a change. "Revenue rose to…" in a report is none, and nor is a "now" that has no date."""
        edition, text = self.edition, self._whole
        is_worded = (
            edition.is_amendment
            or changes.CHANGES.search(text)
            or (changes.OPENS_WITH_A_START.match(text) and self.starts)
        )
        if not is_worded or changes.KEEPS.search(self.text) or (self.is_row and not edition.is_amendment):
            return False
        if changes.ALLOWS_A_CHANGE.search(text) and not (edition.is_amendment or changes.SUGGESTS.search(text)):
            return False
        if edition.is_record and changes.is_past(text) and not (changes.DECIDES.search(text) or self.starts):
            return False
        if edition.is_long and not (self.written or self.starts or self.rewrites_what_it_cites or self._has_a_former):
            # A manual describes many a thing that is deleted, moved or ended, and means no other file by it.
            return False
        is_announced = edition.is_versioned or edition.is_notice or changes.OPENS_WITH_A_START.match(text)
        if changes.is_past(text) and not (edition.is_notice or edition.is_rule or edition.since):
            return False
        return bool(self.written or edition.since or is_announced or self.cites or (self.starts and "effect" in text))

    @property
    def _has_a_former(self) -> bool:
        return any(one.is_former for one in changes.values_in(self.text))

    @cached_property
    def is_history(self) -> bool:
        """It tells what happened, which nothing later undoes."""
        is_told = changes.is_past(self.text) and not (self.edition.is_versioned or self.edition.is_mail)
        return not self.is_change and (
            is_told or (self.edition.is_record and self.is_row and not self.edition.is_versioned)
        )

    @cached_property
    def is_draft(self) -> bool:
        """It is in a draft, or only suggests."""
        if self.edition.given or self.edition.may_be_draft:
            return self.edition.may_be_draft
        return self.is_change and bool(changes.SUGGESTS.search(self._whole)) and not changes.DECIDES.search(self._whole)

    @property
    def ends_a_rule(self) -> bool:
        return self.is_change and not self.stated and bool(changes.ENDS.search(self.text))

    @cached_property
    def cites(self) -> frozenset[str]:
        """The numbers of the clauses that it names."""
        return frozenset(changes.PARTS.findall(f"{self.heading if self.edition.is_amendment else ''} {self._whole}"))

    @cached_property
    def rewrites_what_it_cites(self) -> bool:
        return bool(changes.REWRITES_A_PART.search(self._whole))

    @cached_property
    def clauses(self) -> frozenset[str]:
        """The number of the clause that it stands in, and of those above that."""
        above = "\n".join([*self.passage.parents, self.heading, self.passage.text[: self.span[1]]])
        numbers = ["".join(groups) for groups in changes.OWN_NUMBER.findall(above)][-1:]
        numbers += ["".join(groups) for groups in changes.OWN_NUMBER.findall(self.heading)]
        parts = [number.split(".") for number in numbers]
        return frozenset(".".join(own[:length]) for own in parts for length in range(1, len(own) + 1))

    @cached_property
    def reach(self) -> Reach:
        has_a_figure = any(one.kind != "words" for one in self.stated)
        own = reach_of_sentence(
            self.gist, self.passage.heading or "", self.edition.is_ordinary, has_a_figure=has_a_figure
        )
        years = frozenset(self.words(one)[-4:] for one in self.values if one.kind == "year" and has_a_figure)
        return self.edition.reach.joined(own).joined(Reach(owners=years))


def claims_in(row: int, passage: Evidence, edition: Edition, quoted_above: int) -> Iterator[Claim]:
    """`quoted_above` counts the older messages of a thread that start before this passage."""
    text, introduction, previous = passage.text, "", 0
    sent = [(line.start(), found[0].value) for line in _SENT.finditer(text) if (found := dates_in(line[0]))]
    is_dated = edition.is_mail or text.startswith("[")
    for start, end in _sentences(passage):
        sentence = text[start:end]
        # What an amendment brings in runs to the end of its paragraph.
        if ("\n" in text[previous:start] and not text[:previous].endswith(":")) or changes.PARTS.search(sentence):
            introduction = ""
        previous = end
        is_label = sentence.strip("#*_ ") in (passage.heading, passage.title, *passage.parents, passage.columns)
        is_label |= bool(changes.KEEPS.search(sentence)) and not re.search(r"\d", sentence)
        if is_label or _NO_STATEMENT.match(sentence) or PARTIES.match(sentence) or len(sentence.split()) < 3:
            continue
        written = next((day for at, day in reversed(sent) if at <= start), None) if is_dated else None
        depth = quoted_above + quotings(text[:end]) if edition.is_mail else 0
        if not sentence.endswith(":"):
            for span in [(start, end)] if passage.has_row(start, end) else _halves(text, start, end):
                yield Claim(row, edition, passage, span, (start, end), introduction, written, depth)
        if changes.REWRITES_A_PART.search(sentence) or sentence.endswith(":"):
            introduction = sentence.partition(":")[0]


def quotings(text: str) -> int:
    """How many older messages start in the text. Lines that open with ">" are one, unless something announced them."""
    marks = list(QUOTING.finditer(text))
    return sum(found[0] != "> " for found in marks) or bool(marks)


def _sentences(passage: Evidence) -> list[Span]:
    """A long line that ends in no stop was wrapped."""
    spans: list[Span] = []
    text = passage.text
    for start, end in sentence_spans(text):
        line = text[: spans[-1][1]].rpartition("\n")[2] if spans else ""
        is_wrapped = len(line) >= _WRAPPED_FROM and re.search(r" [a-z]+,?$", line) and not passage.has_row(*spans[-1])
        joins = (
            is_wrapped
            and text[spans[-1][1] : start] == "\n"
            and not _NO_STATEMENT.match(line)
            and text[start] not in "-*•#"
        )
        spans.append((spans.pop()[0] if joins else start, end))
    return spans


def _halves(text: str, start: int, end: int) -> list[Span]:
    """ "Meals are $50 and hotels are $180" states two rules."""
    for join in _JOINS.finditer(text, start, end) if len(re.findall(r"\d+", text[start:end])) > 1 else ():
        halves = [(start, join.start()), (join.end(), end)]
        pieces = [changes.PARTS.sub("", text[first:last]) for first, last in halves]
        if all(figures_in(one) and re.match(r"\D*[^\W\d]{4}", one) for one in pieces) and "insert" not in pieces[1]:
            return [halves[0], *_halves(text, *halves[1])]
    return [(start, end)]

"""What a file says of its own standing, where a person would look: its name, its title and its first lines."""

import re
from functools import cached_property, lru_cache
from pathlib import PurePosixPath
from typing import cast, get_args

from citewell.search.standing.scopes import Reach, reach_of_file
from citewell.search.view import View
from citewell.shapes import Standing
from citewell.text.changes import end_in, start_in
from citewell.text.dates import MONTHS
from citewell.text.folding import plain
from citewell.text.sentences import sentence_spans
from citewell.text.words import terms

_OPENING_CHARS, _OPENING_PASSAGES = 900, 3
_RETIRED = r"super[sc]eded|obsolete|deprecated|withdrawn|outdated|out of date|archived|re(?:tir|plac|peal)ed|expired"
_UNAPPROVED = r"draft|proposed|proposal|unsigned|unapproved|(?:in|under|for) (?:review|consultation)|pending approval"
_RULES = (
    r"polic(?:y|ies)|handbook|manual|procedure|sop|standard|rules|regulations|bylaws|guide|guidelines|terms|agreement"
    r"|contract|lease|msa|sla|prices?|pricing|pricelist|rates?|tariffs?|fees?|specification|spec|code of \w+"
)
_AMENDMENTS = r"amendments?|addendum|variation|side letter|errat(?:um|a)|corrections?|revisions|changes? to"
_CONTRACTS = re.compile(r"\b(?:agreement|contract|lease|msa|nda|sow|deed|licen[cs]e)\b")
_REPORTS = (
    r"reports?|results|invoice|orders?|receipt|statements?|incident|outage|postmortem|log|earnings|accounts|ticket"
    r"|survey|10 ?[kq]|8 ?k"
)
_MINUTES = r"minutes|meeting|notes|transcript|(?:status|progress|weekly) report"
_KIND = re.compile(rf"\b(?:(?P<rule>{_RULES})|(?P<minutes>{_MINUTES})|(?P<report>{_REPORTS}))\b")
_SAYS_REPORT = re.compile(
    r"\b(?:annual|quarterly) report\b|\bform (?:10-?[kq]|8-?k)\b|\b(?:post-?mortem|root cause|severity|incident)\b"
    r"|^\W*(?:timeline|impact)\W*$",
    re.IGNORECASE | re.MULTILINE,
)
_SELF = rf"(?:this|these) (?:\w+ ){{0,2}}(?:{_RULES}|document|page|version|edition|file|list|memo|paper|amendment)"


def _says(status: str) -> re.Pattern[str]:
    """As a mark that stands alone, in a status line, or in a sentence about the file itself."""
    return re.compile(
        rf"(?:^[\W_]*(?:(?:note|warning|important)\W+)?|\bstatus\W{{1,6}}|[(\[]|\s[-–—]\s)(?:{status})"
        r"(?:[ _](?:by|on|as of|in|since|for|only|v?\d+)\b|[ *_]*(?:[.:;,!)\]–—-]|$))"
        rf"|\b(?:{_SELF}|this) (?:is|are|was|were|has been|have been) (?:now |still |only )?(?:an? )?(?:{status})\b",
        re.IGNORECASE | re.MULTILINE,
    )


_SAYS_RETIRED = _says(rf"{_RETIRED}|no longer (?:valid|in force|in effect|current|maintained|in use|appl\w+)")
_SAYS_DRAFT = _says(rf"{_UNAPPROVED}|not (?:yet )?approved")
_SAYS_APPROVED = _says("current|approved|final|active|in force|signed")
_SPEAKS_OF_ITSELF = re.compile(
    rf"\W*(?:{_SELF}\b|(?:\w+ ){{0,2}}(?:effective|valid|in force|applies|adopted|takes effect)\b)", re.IGNORECASE
)
_REPLACES = re.compile(
    rf"(?:\b{_SELF}|\bit|^\W*)[^.]{{0,60}}?\b(?:replaces?|super[sc]edes?)\b:?(.*)", re.IGNORECASE | re.DOTALL
)
_PUT_ASIDE = re.compile(rf"\b(?:old|older|archive|previous|backup|bak|{_RETIRED})\b")
_FLOATED = re.compile(rf"\b(?:{_UNAPPROVED}|drafts|proposals|consultation|wip|working copy)\b")
_LATEST = re.compile(r"\bfinal\b|(?<= )(?:approved|signed|current|latest|updated|revised|new)\b")
_VERSION = re.compile(
    r"(?<![a-z])(?:(?:v|ver|version|rev|revision|issue|edition|amendment|addendum)(?: no)?[ ._:]{0,2}"
    r"(\d{1,3}(?:\.\d{1,4})*)(?!\d)|(?:rev|revision|addendum)[ ._:-]{1,2}([a-z])(?![a-z]))",
    re.IGNORECASE,
)
_COPY_MARK = re.compile(r"\b(?:copy of|copy|next|not|re|fwd?|\w*\d\w*)\b")
_YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)")


class Edition:
    """Each part is worked out when it is first needed."""

    def __init__(self, view: View, rows: range) -> None:
        self._view = view
        self.rows = rows
        self.file = view.attributes_at(rows.start)
        self._stem, self.title = PurePosixPath(self.file.path).stem, self.file.title or ""
        self._name = plain(f"{self._stem} {self.title}")
        self._stated = {**self.file.properties, **self.file.metadata}
        given = str(self.file.metadata.get("standing", "")).lower()
        self.given = cast(Standing, given) if given in get_args(Standing) else None
        """By `metadata.standing`, which overrides all else."""

    @cached_property
    def opening(self) -> str:
        return "\n".join(self._view.evidence(row).text for row in self.rows[:_OPENING_PASSAGES])[:_OPENING_CHARS]

    @cached_property
    def _kind(self) -> str | None:
        """The last such word says it: "Incident policy" is a rule, and "Policy meeting" a record."""
        kinds = [found.lastgroup for found in _KIND.finditer(self._name)]
        if kinds:
            return kinds[-1]
        is_filed_so = re.search(r"/(?:incidents?|outages|postmortems|reports)/", self.file.path.lower())
        return "report" if is_filed_so or _SAYS_REPORT.search(self.opening) else None

    @property
    def is_record(self) -> bool:
        """It tells what happened, so a later one of its kind does not replace it."""
        return self._kind in ("report", "minutes") and not self.is_amendment

    @cached_property
    def is_history(self) -> bool:
        """A report neither replaces nor is replaced, so it is not looked into, unless its name has a version."""
        has_versions = self.number or _FLOATED.search(self._name) or re.search(r"\bfinal\b", self._name)
        return self._kind == "report" and self.is_record and not (has_versions or self.given)

    @cached_property
    def is_contract(self) -> bool:
        says = f"{self._name} {plain(self.opening[:200])}"
        return bool(_CONTRACTS.search(says)) and not (self.is_amendment or self.is_notice or self.is_record)

    def is_another_contract(self, other: "Edition") -> bool:
        """Contracts share their titles and most of their words. Only their parties or file names tell them apart."""
        if self is other or not (self.is_contract and other.is_contract):
            return False
        ours, theirs = self.reach.parties, other.reach.parties
        if ours and theirs:
            return not (ours <= other.words and theirs <= self.words)
        return not _lasting_name(self._stem) or _lasting_name(self._stem) != _lasting_name(other._stem)

    @cached_property
    def is_amendment(self) -> bool:
        return bool(re.search(rf"\b(?:{_AMENDMENTS})\b", self._name))

    @property
    def is_mail(self) -> bool:
        return PurePosixPath(self.file.path).suffix.lower() in (".eml", ".msg", ".mbox") or "from" in self._stated

    @property
    def is_notice(self) -> bool:
        return self.is_mail or bool(re.search(r"\b(?:memo|notice|announcement|bulletin|circular|update)", self._name))

    @property
    def is_long(self) -> bool:
        """A manual, say, and not a file that is there to announce or record something."""
        return self._view.is_in_long_file(self.rows.start) and not (
            self.is_amendment or self.is_notice or self.is_record
        )

    @cached_property
    def is_rule(self) -> bool:
        return not self.is_record and bool(self._kind or self.is_amendment or self.effective)

    @cached_property
    def _own_lines(self) -> list[str]:
        """The sentences of the opening that are about the file itself."""
        sentences = (self.opening[start:end] for start, end in sentence_spans(self.opening))
        return [one for one in sentences if _SPEAKS_OF_ITSELF.match(one) or one.strip("# ") == self.title]

    @cached_property
    def effective(self) -> str | None:
        """The day on which it says that it takes effect."""
        stated = (
            f"effective {value}" for name, value in self._stated.items() if re.match("effective|valid.from", name)
        )
        starts = (start_in(line, self.file.date) for line in (*stated, *self._own_lines))
        return next((str(start.first) for start in starts if start), None)

    @cached_property
    def since(self) -> str | None:
        """As exact as it is known. A file's own date is never far ahead, but next year's price list has a year."""
        years = set(_YEAR.findall(self._name)) if self.is_rule else set()
        return self.effective or self.file.date or (years.pop() if len(years) == 1 else None)

    @cached_property
    def until(self) -> str | None:
        lines = [*self._own_lines, *(line for line in self.opening.splitlines() if _SAYS_RETIRED.search(line))]
        return next((str(last) for line in lines if (last := end_in(line, self.file.date))), None)

    @cached_property
    def _marks(self) -> str:
        """A section may be marked as deprecated while its file stands, so only what is above the second counts."""
        top = self._view.evidence(self.rows.start).text[:_OPENING_CHARS]
        return f"{self._stem}\n{self.title}\nstatus: {self._stated.get('status', '')}\n{top}"

    @cached_property
    def is_retired(self) -> bool:
        return self.given == "replaced" if self.given else bool(_SAYS_RETIRED.search(self._marks))

    @cached_property
    def is_draft(self) -> bool:
        if self.given:
            return self.given == "draft"
        is_named = "DRAFT" in f"{self._stem} {self.title}" or (self.is_rule and bool(_FLOATED.search(self._name)))
        is_marked = is_named or self._stated.get("draft") is True or bool(_SAYS_DRAFT.search(self._marks))
        return is_marked and not self.is_retired and not re.match("(?i)approved|final", str(self._stated.get("status")))

    @cached_property
    def may_be_draft(self) -> bool:
        """A word such as "proposal" in its path, which counts only against a file that has none."""
        is_named = bool(_FLOATED.search(f"{plain(self.file.path)} {self._name}")) and not self.is_approved
        return self.is_draft or (is_named and not self.given)

    @cached_property
    def is_approved(self) -> bool:
        return self.given == "current" or bool(_SAYS_APPROVED.search(self._marks))

    @cached_property
    def rank(self) -> int:
        """-1 for "old" or "archive" in its path, and 1 for "final" or "latest" in its name."""
        return (
            -1
            if _PUT_ASIDE.search(plain(self.file.path))
            else int(any(_LATEST.search(plain(name)) for name in (self._stem, self.title)))
        )

    @cached_property
    def number(self) -> tuple[int, ...]:
        stated = "\n".join(f"{name} {self._stated.get(name, '')}" for name in ("version", "revision", "rev"))
        if not (found := _VERSION.search(f"{self.title}\n{self._stem}\n{stated}")):
            return ()
        return tuple(map(int, found[1].split("."))) if found[1] else (ord(found[2].lower()) - ord("a") + 1,)

    @property
    def is_versioned(self) -> bool:
        return self.is_rule or bool(self.number or self.rank or self.may_be_draft or self.is_retired)

    @cached_property
    def names(self) -> frozenset[str]:
        """Its title and its file name, without what differs from one version to the next."""
        return frozenset(filter(None, map(_lasting_name, (self.title, self._stem))))

    @cached_property
    def reach(self) -> Reach:
        return reach_of_file(
            _VERSION.sub("", self.title or self._stem),
            _VERSION.sub("", self._stem).replace("_", " "),
            self.opening,
            self.is_ordinary,
        )

    def is_ordinary(self, word: str) -> bool:
        return self._view.models.reader.is_ordinary(word)

    @cached_property
    def words(self) -> frozenset[str]:
        """The terms by which it says what it is about."""
        return frozenset(terms(f"{self.file.path} {self.title} {self.opening}"))

    @cached_property
    def replaces(self) -> str:
        """What it says that it replaces, in its own words."""
        rows = dict.fromkeys([*self.rows[:_OPENING_PASSAGES], self.rows[-1]])
        texts = (text for row in rows if re.search("(?i)replace|super[sc]ede", text := self._view.evidence(row).text))
        found = (_REPLACES.search(text[start:end]) for text in texts for start, end in sentence_spans(text))
        return " ".join(one[1] for one in found if one)

    def is_named_in(self, text: str, *, by_one_word: bool = False) -> bool:
        """By the last two words of one of its names."""
        if not text:
            return False
        names = (name.split()[-2:] for name in self.names)
        return any(
            f" {' '.join(name)} " in f" {_lasting_name(text)} "
            for name in names
            if len(name) > 1 or by_one_word or self.is_rule
        )

    def is_edition_of(self, other: "Edition") -> bool:
        """Whether the two files are one document at different times."""
        if self is other or self.names.isdisjoint(other.names) or self.is_another_contract(other):
            return False
        is_a_series = any(
            one.is_amendment or one.is_mail or (one.is_record and not one.is_versioned) for one in (self, other)
        )
        return not (is_a_series and not (self.is_record and (self.is_versioned or other.is_versioned)))

    def follows(self, other: "Edition") -> bool:
        """For two editions: whether this is the later."""
        if self.is_retired != other.is_retired:
            return other.is_retired
        if self.may_be_draft != other.may_be_draft:
            return other.may_be_draft
        if order := compared(self.since, other.since):
            return order > 0
        if self.number and other.number and self.number != other.number:
            return self.number > other.number
        return self.rank > other.rank


def compared(one: str | None, other: str | None) -> int:
    """1 when the first date is the later, -1 when the second is, and 0 when that is not known."""
    if not (one and other) or one.startswith(other) or other.startswith(one):
        return 0
    return 1 if one > other else -1


@lru_cache(maxsize=256)
def _lasting_name(name: str) -> str:
    name = plain(_VERSION.sub("", name))
    for mark in (_FLOATED, _PUT_ASIDE, _LATEST, _COPY_MARK):
        name = mark.sub("", name)
    return " ".join(word for word in name.split() if word not in MONTHS)

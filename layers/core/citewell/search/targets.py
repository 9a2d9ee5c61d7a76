"""Where a collection has each thing that a question pins down: in which passages, and which files are about it."""

import calendar
import re
from collections import Counter
from datetime import date
from functools import cached_property

import numpy as np

from citewell.search.filters import FileAttributes
from citewell.search.keywords import Phrase
from citewell.search.links import Links, Name
from citewell.text.dates import YEAR, first_day
from citewell.text.folding import fold, name_pattern
from citewell.text.identifiers import identifier_pattern, identifier_phrases
from citewell.text.periods import periods_in
from citewell.text.proper_names import definitions_in
from citewell.text.specifics import Specific
from citewell.text.words import key_terms, terms, with_parts

ABOUT_FROM = 0.75
"""The level of `in_file` from which a file is about a thing."""
NAMED_FROM = 0.85
"""The level from which its name, its title or its opening says so."""
HAS_A_SUBJECT_FROM = 8
"""A file with this many passages names its subject once, and then says "we" or "the Tenant"."""

_ROWS_CHECKED = 200
_ROWS_COUNTED = 3000
_OPENING_CHARS = 2500
_OPENING_PASSAGES = 4
# A file is about what this share of its passages mention.
_OFTEN = 0.1
_FEW_TIMES = 3
_SCATTERED = 0.7
_MAX_YEARS = 12
_MAX_FILES = 40
CONTENTS_LINE = re.compile(r"^.{0,200}[^\W\d].{0,3}(?: \||(?: ?\.){3,}) ?\d{1,3}$", re.MULTILINE)
"""A title and its page."""

_Days = tuple[date, date]


class Target:
    """Every measure is from 0 to 1. All of it comes from the view, so a hidden file counts for nothing."""

    def __init__(self, specific: Specific, links: Links, subject_from: int) -> None:
        self.specific = specific
        self._subject_from = subject_from
        self._links = links
        self._view = links.view
        self._files: dict[int, float] = {}

    @cached_property
    def phrases(self) -> list[Phrase]:
        """The keywords by which it may be indexed."""
        return identifier_phrases(self.specific.written)

    def files(self) -> list[range]:
        """The rows of files that are about it, and that keywords may not find."""
        return []

    def in_text(self, text: str) -> float:
        return float(bool(identifier_pattern(self.specific.written).search(text)))

    def in_passage(self, row: int) -> float:
        """Under its headings and its file's name."""
        return max(self.in_text(self._links.node(row).text), self.in_text(self._label(row)))

    def in_file(self, row: int) -> float:
        """How surely the passage's file is about it."""
        first = self._view.file_rows_at(row).start
        if first not in self._files:
            self._files[first] = self._about(first)
        return self._files[first]

    def fit(self, row: int) -> float:
        return max(self.in_passage(row), self.in_file(row) / 2)

    def is_subject_at(self, row: int) -> bool:
        """The passage is about it without saying so."""
        return len(self._view.file_rows_at(row)) >= self._subject_from and self.in_file(row) >= ABOUT_FROM

    def alias_at(self, row: int) -> str | None:
        """What the passage's file says that it will call it, as in `Acme Tools, Inc. (the "Tenant")`."""
        own, opening = re.compile(r"\W+".join(map(re.escape, self.specific.written.split())), re.I), self._opening(row)
        return next((term for term, name in definitions_in(opening) if name and own.search(opening, *name)), None)

    @cached_property
    def exists(self) -> bool:
        return bool(self.files()) or any(self.in_passage(row) == 1 for row in self._rows(_ROWS_CHECKED))

    def _about(self, row: int) -> float:
        return max(self.in_text(self._label(row)), 0.9 * self.in_text(self._opening(row)))

    def _rows(self, limit: int) -> list[int]:
        return list(self._view.matching(dict.fromkeys(self.phrases, 1), limit)[0].tolist())

    def _label(self, row: int) -> str:
        return _label(self._view.attributes_at(row))

    def _opening(self, row: int) -> str:
        rows = self._view.file_rows_at(row)[:_OPENING_PASSAGES]
        return CONTENTS_LINE.sub("", "\n".join(self._links.node(one).text for one in rows))[:_OPENING_CHARS]


class _Name(Target):
    @cached_property
    def phrases(self) -> list[Phrase]:
        written = self.specific.written
        forms = (written, self._name.plain.replace(" ", ""), with_parts(written).removeprefix(written))
        return [phrase for phrase in dict.fromkeys(tuple(terms(form)) for form in forms) if phrase]

    def files(self) -> list[range]:
        return self._subject_of

    @cached_property
    def _subject_of(self) -> list[range]:
        files = (self._view.file_rows_at(first) for first, _ in self._mentions.most_common(_MAX_FILES))
        return [rows for rows in files if len(rows) >= self._subject_from and self.in_file(rows.start) >= ABOUT_FROM]

    def in_text(self, text: str) -> float:
        if self.specific.owns and not self._is_capitalised_in(text):
            return 0
        if self._whole.search(folded := fold(text)) or self._with_a_title.search(folded):
            return 1
        # Five letters equate Mongol and Mongolian.
        present = {term[:5] for term in terms(with_parts(text))}
        words = self._name.terms
        return self._links.weight(w for w in words if w[:5] in present) / max(self._links.weight(words), 1e-9)

    def fit(self, row: int) -> float:
        """A long file that mentions it once is about something else."""
        return (max(self.in_passage(row), self.in_file(row)) + self.in_file(row)) / 2

    @cached_property
    def exists(self) -> bool:
        """Whole, or as a shorter name: "Luther" is Martin Luther, but "Martin Bucer" is not."""
        rows = [*self._rows(_ROWS_CHECKED), *self._links.mentioning(self._name, 20)]
        return any(
            self.in_passage(row) == 1 or any(name.terms <= self._name.terms for name in self._links.node(row).names)
            for row in rows
        )

    def _about(self, row: int) -> float:
        rows = self._view.file_rows_at(row)
        often = min(self._mentions[rows.start] / max(len(rows) * _OFTEN, min(len(rows) / 2, _FEW_TIMES)), 1)
        # Its words may all be there, far apart, in a file about something else.
        is_named = self._together.search(fold(f"{self._label(row)} {self._opening(row)}"))
        said = min(super()._about(row) + 0.2 * often, 1) if is_named else super()._about(row) * _SCATTERED
        return max(said, 0.8 * often)

    def _is_capitalised_in(self, text: str) -> bool:
        """So that "Target's margin" is not met by "our target"."""
        last = self._name.plain.rpartition(" ")[2]
        return last not in text or last.capitalize() in text or last.upper() in text or text.startswith("/")

    @cached_property
    def _mentions(self) -> Counter[int]:
        """How many passages have it, by each file's first row."""
        rows = self._rows(_ROWS_COUNTED)
        if self.specific.owns and len(rows) <= _ROWS_CHECKED:
            rows = [row for row in rows if self._is_capitalised_in(self._links.node(row).text)]
        _, firsts, counts = np.unique(self._view.file_of_row[rows], return_index=True, return_counts=True)
        return Counter({self._view.file_rows_at(rows[at]).start: n for at, n in zip(firsts, counts, strict=True)})

    @cached_property
    def _name(self) -> Name:
        return Name.of(self.specific.written)

    @cached_property
    def _with_a_title(self) -> re.Pattern[str]:
        """Mary Dillon is Ms. Dillon too."""
        return re.compile(rf"\b(?:mr|mrs|ms|dr)\.? {re.escape(self._name.plain.rpartition(' ')[2])}\b")

    @cached_property
    def _together(self) -> re.Pattern[str]:
        """Whole, or with a word or an initial between its own."""
        words = r"(?:\W+\w+){0,2}?\W+".join(map(re.escape, self._name.plain.split()))
        return re.compile(rf"{self._whole.pattern}|\b{words}")

    @cached_property
    def _whole(self) -> re.Pattern[str]:
        return name_pattern(self.specific.written)


class _File(Target):
    def files(self) -> list[range]:
        return self._named

    def in_passage(self, row: int) -> float:
        """A passage that names the file counts only when there is no such file."""
        return self.in_file(row) if self._named else super().in_passage(row)

    def _about(self, row: int) -> float:
        return float(any(row in rows for rows in self._named))

    @cached_property
    def _named(self) -> list[range]:
        """A name with spaces shows only its last word as a file's name, so the longest one that fits wins."""
        ending = fold(self.specific.written).lstrip("/")
        paths = {file.id: fold(file.path) for file in self._view.files() if fold(file.path).endswith(ending)}
        whole = [file_id for file_id, path in paths.items() if path.endswith(f"/{ending}")]
        spaced = [file_id for file_id, path in paths.items() if path.endswith(f" {ending}")]
        return [self._view.rows_of(file_id) for file_id in [*whole, *spaced][:_MAX_FILES]]


class _Period(Target):
    @cached_property
    def phrases(self) -> list[Phrase]:
        years = self._years if self._has_year else ()
        forms = ("{}", "fy{}", "{}q1", "{}q2", "{}q3", "{}q4")
        short = (f"fy{year % 100:02}" for year in years)
        return [(word,) for word in (*(form.format(year) for year in years for form in forms), *short)]

    def files(self) -> list[range]:
        return self._dated

    def in_text(self, text: str) -> float:
        return float(self._has_month(text) and (not self._has_year or bool(self._year_pattern.search(text))))

    def in_passage(self, row: int) -> float:
        text = self._links.node(row).text
        # A report of 2025 writes "in June" for June 2025.
        if self._months and self._has_month(text) and self._year_pattern.search(self._own_dates(row)):
            return 1
        return max(self.in_text(text), float(self.in_file(row) >= 0.7))

    def fit(self, row: int) -> float:
        return max(self.in_file(row), self.in_passage(row) * (0.4 if self._own_days(row) else 0.8))

    @cached_property
    def exists(self) -> bool:
        if self.files():
            return True
        months = {(term,): 1.0 for month in self._months for term in key_terms(calendar.month_name[month])}
        rows, _ = self._view.matching(dict.fromkeys(self.phrases, 1.0) | months, _ROWS_CHECKED)
        return any(self.in_passage(row) == 1 or self.in_file(row) for row in rows.tolist())

    def _about(self, row: int) -> float:
        if own := self._own_days(row):
            return max(map(self._overlap, own))
        # A long report opens with the year that it covers.
        year = YEAR.search(self._opening(row)) if len(self._view.file_rows_at(row)) > _OPENING_PASSAGES else None
        return 0.9 * self._overlap(_days_of(year[0])) if year else 0

    def _overlap(self, own: _Days) -> float:
        """A report covers the years before its own, so the end of a range counts most."""
        first, last = self._days
        if not self._has_year:
            return float(own[0].month == own[1].month and own[0].month in self._months and own[0].year == own[1].year)
        if first <= own[0] and own[1] <= last:
            return 1 if own == self._days else 0.9 if own[1] == last else 0.8 if own[1].year == last.year else 0.7
        return 0.6 if own[0] <= last and first <= own[1] else 0

    def _own_dates(self, row: int) -> str:
        return f"{self._label(row)} {self._view.attributes_at(row).date or ''}"

    def _own_days(self, row: int) -> list[_Days]:
        """The periods in the file's name and title. Its date counts when they have none, or when it is within them."""
        file = self._view.attributes_at(row)
        label = re.sub(r"[_/]|(?<=[^\W\d]{3})[-.](?=\d{4})|(?<=\d{4})[-.](?=[^\W\d]{2})", " ", _label(file))
        named = periods_in(label, date.max.replace(year=3000)) if re.search(r"\d\d", label) else []
        days = [(one.first, one.last) for one in named if one.first and one.last and one.first.year < 2900]
        if file.date and (not days or any(first <= _days_of(file.date)[0] <= last for first, last in days)):
            days.append(_days_of(file.date))
        return days

    def _has_month(self, text: str) -> bool:
        return not self._months or bool(self._month_pattern.search(text))

    @cached_property
    def _dated(self) -> list[range]:
        dated = (file for file in self._view.files() if file.date and self._overlap(_days_of(file.date)) >= 0.7)
        return [self._view.rows_of(file.id) for file, _ in zip(dated, range(_ROWS_COUNTED), strict=False)]

    @cached_property
    def _days(self) -> _Days:
        period = self.specific.period
        assert period
        return period.first or date.min, period.last or date.max

    @cached_property
    def _has_year(self) -> bool:
        return bool(self.specific.period and self.specific.period.has_year)

    @cached_property
    def _years(self) -> range:
        first, last = self._days[0].year, self._days[1].year
        return range(first, last + 1)[:_MAX_YEARS] if last < date.max.year and first > 1 else range(0)

    @cached_property
    def _months(self) -> list[int]:
        """None for a period of more than two months, which a text may name in too many ways."""
        first, last = self._days
        return list(dict.fromkeys([first.month, last.month])) if (last - first).days < 63 else []

    @cached_property
    def _year_pattern(self) -> re.Pattern[str]:
        years = [f"{year}|(?:FY ?|['’]){year % 100:02}" for year in self._years] or ["(?!)"]
        return re.compile(rf"(?<!\d)(?:{'|'.join(years)})(?!\d)", re.IGNORECASE)

    @cached_property
    def _month_pattern(self) -> re.Pattern[str]:
        forms = (rf"\b{calendar.month_abbr[n]}[a-z]*\b|\d{{4}}[-/]0?{n}\b|\b0?{n}[./]\d" for n in self._months)
        return re.compile("|".join(forms))


def target_of(specific: Specific, links: Links, subject_from: int = HAS_A_SUBJECT_FROM) -> Target:
    return {"name": _Name, "file": _File, "period": _Period}.get(specific.kind, Target)(specific, links, subject_from)


def year_of(file: FileAttributes) -> str:
    """By its path, its title or its date. Empty when none has one."""
    return str(max(YEAR.findall(file.path) or YEAR.findall(file.title or "") or [(file.date or "")[:4]]))


def _label(file: FileAttributes) -> str:
    return f"{file.path.rpartition('.')[0] or file.path}\n{file.title or ''}"


def _days_of(value: str) -> _Days:
    """The first and last day of `YYYY`, `YYYY-MM` or `YYYY-MM-DD`."""
    first = date.fromisoformat(first_day(value))
    if len(value) == len("YYYY"):
        return first, first.replace(month=12, day=31)
    return first, first if value[7:] else first.replace(day=calendar.monthrange(first.year, first.month)[1])

"""Copies and versions of a document: which passages are the same, and which file is the current one."""

import re
from collections.abc import Iterable
from pathlib import PurePosixPath
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from citewell.search.links import Links
from citewell.search.ranking import Hits, best_first
from citewell.text.dates import MONTHS
from citewell.text.folding import plain

_OPENING_CHARS = 700
_RETIRED = (
    r"superseded|superceded|obsolete|deprecated|withdrawn|outdated|out of date|archived|retired|replaced|repealed"
)
_DOCUMENT = r"document|policy|page|version|edition|guide|procedure|file|handbook|standard|agreement|list|rules|manual"
_SAYS_RETIRED = re.compile(
    rf"(?:^[\W_]*(?:(?:note|warning|important)\W+)?|\bstatus\W{{1,6}}|[(\[]|\s[-–—]\s)(?:{_RETIRED})"
    r"(?:[ _](?:by|on|as of|in|since)\b|[ *_]*(?:[.:;,!)\]–—-]|$))"
    rf"|\b(?:this|these) (?:\w+ ){{0,2}}(?:{_DOCUMENT}) (?:is|are|was|were|has been|have been) (?:now )?"
    rf"(?:{_RETIRED}|no longer (?:valid|in force|in effect|current|maintained|in use))"
    rf"|\b(?:this|these) (?:\w+ ){{0,2}}(?:{_DOCUMENT}) no longer appl",
    re.IGNORECASE | re.MULTILINE,
)
_PUT_ASIDE = re.compile(rf"\b(?:old|older|archive|previous|backup|bak|{_RETIRED})\b")
_COPY_MARK = re.compile(
    r"\b(?:copy of|copy|final|draft|new|latest|current|updated|revised|rev|version|v\d*|\w*\d\w*)\b"
)
_VERSION = re.compile(r"(?<![a-z])(?:v|version|rev|revision)[ ._:]{0,2}(\d{1,4}(?:\.\d{1,4})*)", re.IGNORECASE)
_ALIKE_FROM = 0.75
_SHARED_FROM = 0.6
_COVERS_FROM = 0.75
_EDITION_COVERS_FROM = 0.6
SAME_FIT = 0.05


class Edition(NamedTuple):
    """What a file says of its own standing."""

    date: str | None
    is_superseded: bool
    number: tuple[int, ...]
    is_put_aside: bool
    """Its path has a word such as "old" or "archive"."""
    names: frozenset[str]
    """Its title and its file name, without what differs from one version to the next."""

    def replaces(self, other: "Edition") -> bool:
        if self.is_superseded != other.is_superseded:
            return other.is_superseded
        if self.date and other.date and not (self.date.startswith(other.date) or other.date.startswith(self.date)):
            return self.date > other.date
        if self.number and other.number and self.number != other.number:
            return self.number > other.number
        return other.is_put_aside and not self.is_put_aside


class Versions:
    def __init__(self, links: Links) -> None:
        self._links = links
        self._view = links.view
        self._editions: dict[int, Edition] = {}

    def edition(self, row: int) -> Edition:
        first = self._view.file_rows_at(row).start
        if first not in self._editions:
            file = self._view.attributes_at(row)
            opening = "\n".join(self._view.evidence(one).text for one in self._view.file_rows_at(row)[:2])
            stem, title = PurePosixPath(file.path).stem, file.title or ""
            stated = {**file.properties, **file.metadata}
            number = _VERSION.search(f"{title}\n{stem}\nv{stated.get('version', '')}")
            says = f"{title}\nstatus: {stated.get('status', '')}\n{opening[:_OPENING_CHARS]}"
            self._editions[first] = Edition(
                date=file.date,
                is_superseded=bool(_SAYS_RETIRED.search(says)),
                number=tuple(map(int, number[1].split("."))) if number else (),
                is_put_aside=bool(_PUT_ASIDE.search(plain(file.path))),
                names=frozenset(filter(None, map(_lasting_name, (title, stem)))),
            )
        return self._editions[first]

    def distinct(self, hits: Hits, limit: int) -> Hits:
        """The best passages, each text once. Of equals, the current file with the plainest path stands for them."""
        groups: dict[str, list[int]] = {}
        for row in hits:
            text = self._links.node(row).plain
            if text in groups or len(groups) < limit:
                groups.setdefault(text, []).append(row)
        kept = {}
        for rows in groups.values():
            # A copy that is far behind is not what the question named.
            equals = [row for row in rows if hits[row] >= hits[rows[0]] - 0.1]
            kept[self._current(sorted(equals, key=lambda row: len(self._view.attributes_at(row).path)))] = hits[rows[0]]
        return kept

    def current_first(self, hits: Hits, asked: frozenset[str], fits: dict[int, float]) -> Hits:
        """Where versions of one document have the same passage, the current one takes the best of their scores."""
        scores, rows = dict(hits), list(hits)
        for one, other in np.argwhere(self._alike(rows)).tolist():
            old, new = rows[one], rows[other]
            is_behind = scores[new] <= scores[old] and fits[new] >= fits[old] - SAME_FIT
            if is_behind and self.are_editions(old, new) and self.may_replace(new, old, asked):
                scores[new], scores[old] = scores[old], scores[new] * 0.999
        return best_first(list(scores), list(scores.values()))

    def are_editions(self, row: int, other: int) -> bool:
        """Whether two files are one document at different times. A superseded one may have had another name."""
        one, two = self.edition(row), self.edition(other)
        is_other_file = row not in self._view.file_rows_at(other)
        return is_other_file and (one.is_superseded != two.is_superseded or bool(one.names & two.names))

    def is_older_edition(self, row: int, other: int) -> bool:
        """Whether the passage is what an older edition had in the other's place."""
        is_older = self.are_editions(row, other) and self.edition(other).replaces(self.edition(row))
        return is_older and bool(self._alike([row, other])[0, 1])

    def may_replace(self, row: int, other: int, asked: frozenset[str]) -> bool:
        """Being newer is not enough when the question's words point at the older passage."""
        older = self.edition(other)
        return self.edition(row).replaces(older) and (older.is_superseded or self.covers(row, other, asked))

    def covers(self, row: int, other: int, asked: frozenset[str]) -> bool:
        """Whether the passage has most of the question's words that the other has. An edition may reword more."""
        wanted = asked & self._links.node(other).terms
        needed = _EDITION_COVERS_FROM if self.are_editions(row, other) else _COVERS_FROM
        return self._links.weight(wanted & self._links.node(row).terms) >= needed * self._links.weight(wanted)

    def _alike(self, rows: list[int]) -> NDArray[np.bool_]:
        """For each pair: whether they say much the same, by meaning or by words. A vector may not be in yet."""
        vectors = self._view.vectors(np.array(rows, np.intp))
        words = [self._links.node(row).terms for row in rows]
        shared = [[len(one & two) / max(len(one) * len(two), 1) ** 0.5 for two in words] for one in words]
        return (vectors @ vectors.T >= _ALIKE_FROM) | (np.reshape(shared, (len(rows), len(rows))) >= _SHARED_FROM)

    def _current(self, rows: Iterable[int]) -> int:
        current, *others = rows
        for row in others:
            current = row if self.edition(row).replaces(self.edition(current)) else current
        return current


def _lasting_name(name: str) -> str:
    words = _PUT_ASIDE.sub("", _COPY_MARK.sub("", plain(name))).split()
    return " ".join(word for word in words if word not in MONTHS)

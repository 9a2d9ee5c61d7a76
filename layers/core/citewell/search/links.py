"""The links out of a text: to files that it names, and to passages that mention what it mentions."""

import math
import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from citewell.search.keywords import rarity
from citewell.search.subjects import MAX_SUBJECT_WORDS
from citewell.search.view import View
from citewell.text.folding import plain
from citewell.text.mentions import mentions_in
from citewell.text.words import key_terms, terms, with_parts

_WORD = re.compile(r"(?:[^\W_]|[\u0300-\u036f])+")
_MAX_NAMESAKES = 8
_COUNTED_UP_TO = 50


class Name(NamedTuple):
    written: str
    plain: str
    terms: frozenset[str]

    @classmethod
    def of(cls, written: str) -> "Name":
        return cls(written, plain(written), frozenset(key_terms(written)))


class Node:
    """A passage or a question, taken apart for comparing."""

    def __init__(self, text: str, mentions: Sequence[str], subjects: Sequence[str] = ()) -> None:
        self.text = text
        self._mentions = mentions
        self._subjects = subjects

    @cached_property
    def terms(self) -> frozenset[str]:
        return frozenset(terms(with_parts(self.text)))

    @cached_property
    def plain(self) -> str:
        return f" {plain(self.text)} "

    @cached_property
    def names(self) -> list[Name]:
        return [name for name in map(Name.of, self._mentions) if name.terms]

    @cached_property
    def subjects(self) -> list[Name]:
        """What its file is about."""
        return [Name.of(subject) for subject in self._subjects]

    def says(self, name: Name) -> bool:
        return f" {name.plain} " in self.plain


class Links:
    """It is never stored: each link is a look-up in the view, so a hidden or deleted file cannot be a link."""

    def __init__(self, view: View) -> None:
        self.view = view
        self._nodes: dict[int, Node] = {}
        self._counts: dict[str, int] = {}
        self.rarest = rarity(1, max(view.population, 2))

    def node(self, row: int) -> Node:
        if row not in self._nodes:
            view = self.view
            self._nodes[row] = Node(view.evidence(row).in_context, view.mentions_at(row), view.subjects_at(row))
        return self._nodes[row]

    @staticmethod
    def question(text: str) -> Node:
        return Node(text, mentions_in(text))

    def named_files(self, node: Node) -> list[tuple[Name, list[range]]]:
        """Each subject that the text spells out, and the rows of its files. A longer subject hides those inside it."""
        words = list(_WORD.finditer(node.text))
        keys = [plain(word[0]) for word in words]
        known = {name.plain for name in node.names}
        found: dict[str, tuple[Name, list[range]]] = {}
        reached = 0
        for start, first in enumerate(words):
            for end in range(min(len(words), start + MAX_SUBJECT_WORDS), max(start, reached), -1):
                subject = " ".join(keys[start:end])
                if not (files := self.view.files_about(subject)):
                    continue
                written = node.text[first.start() : words[end - 1].end()]
                # One ordinary word is no reference, even if a file has it as its title.
                if end - start > 1 or not written.islower() or subject in known:
                    found.setdefault(subject, (Name.of(written), files))
                    reached = end
                    break
        for name in node.names:
            # A link's target is among the names, and may not be among the words.
            if not node.says(name) and (files := self.view.files_about(name.plain)):
                found.setdefault(name.plain, (name, files))
        return [(name, files) for name, files in found.values() if len(files) <= _MAX_NAMESAKES and name.terms]

    def mentioning(self, name: Name, limit: int) -> list[int]:
        """Passages with the name's words, or most of them."""
        rows, _ = self.view.matching({(term,): self.view.rarity(term) for term in sorted(name.terms)}, limit)
        return list(rows.tolist())

    def count(self, name: Name) -> int:
        """How many passages mention the name, up to a limit past which it is no longer telling."""
        if name.plain not in self._counts:
            rows, _ = self.view.matching({tuple(terms(name.written)): 1}, _COUNTED_UP_TO)
            self._counts[name.plain] = len(rows)
        return self._counts[name.plain]

    def rarity(self, name: Name) -> float:
        """1 for a name that at most two passages mention, falling to 0."""
        return 1 - math.log(max(self.count(name) - 1, 1)) / math.log(_COUNTED_UP_TO - 1)

    def weight(self, words: Iterable[str]) -> float:
        """How telling these terms are together. The rarest term counts 1."""
        return math.fsum(min(self.view.rarity(term) / self.rarest, 1) for term in words)

    def likeness(self, names: Iterable[Name], subjects: Sequence[Name]) -> tuple[float, Name | None]:
        """The name most like one of the subjects, and how alike they are, from 0 to 1."""
        best: tuple[float, Name | None] = (0, None)
        for name in names:
            for subject in subjects:
                if shared := name.terms & subject.terms:
                    weight = self.weight(shared)
                    overlap = weight / self.weight(name.terms | subject.terms) + weight / self.weight(name.terms)
                    if (alike := overlap / 2 * min(weight, 1)) > best[0]:
                        best = (alike, name)
        return best

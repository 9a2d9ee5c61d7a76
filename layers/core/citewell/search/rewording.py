"""Puts a question into the files' own words: their spelling, their form of an identifier, and acronyms spelled out."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, filterfalse
from string import ascii_lowercase

from citewell.errors import Unavailable
from citewell.search.synonyms import swaps_in
from citewell.search.view import View
from citewell.text.acronyms import acronyms_in, definition_of, spelled_out
from citewell.text.evidence import Evidence
from citewell.text.identifiers import identifier_pattern, identifier_phrases
from citewell.text.specifics import Specific
from citewell.text.words import STOP_WORDS, terms

_WORD = re.compile(r"(?<![\w./-])[A-Za-z][a-z]{4,24}(?![\w/-]|\.\w)")
_LOWER_CASE = re.compile(r"(?<![\w./@'’-])[a-z]{2,24}(?![\w/@-]|\.\w)")
_ACRONYM_LETTERS = 4
_ENDING = re.compile(r"(?:s|es|ed|d|ing|er|en|ly)$")
_MAX_CORRECTED = 3
_MAX_ACRONYMS = 4
_ROWS_READ = 8
# Any two letters are the initials of something, so only the closest passages are asked about those.
_CLOSE_ENOUGH = {2: 2, 3: 8}


class Rewording:
    def __init__(self, view: View, question: str) -> None:
        self._view = view
        self.text = self._asked = question
        self.sources: set[str] = set()
        """The ids of the files that words were taken from."""
        self._replaced: list[tuple[str, str]] = []

    def applied_to(self, text: str) -> str:
        for words, others in self._replaced:
            text = re.sub(rf"(?<!\w){re.escape(words)}(?!\w)", others.replace("\\", r"\\"), text, count=1)
        return text

    def respell(self, specifics: Sequence[Specific]) -> None:
        """A word that no file has, and that is not common English, becomes one that is a single slip away."""
        for one in specifics:
            if one.kind == "identifier" and one.is_firm:
                self._as_the_files_write(one.written)
        unknown = (word for word in dict.fromkeys(_WORD.findall(self.text)) if self._is_unknown(word.lower()))
        for word, _ in zip(unknown, range(_MAX_CORRECTED), strict=False):
            slips = set(_slips(word.lower()))
            passages = self._with_any([(term,) for term in set(terms(" ".join(slips)))])
            found = Counter(
                (right, passage.origin)
                for passage in passages
                for right in slips.intersection(re.findall(r"[a-z]+", passage.in_context.lower()))
            )
            if len({terms(right)[0] for right, _ in found}) == 1:
                right, source = min(found)
                self._replace(word, right.capitalize() if word.istitle() else right, source)

    def capitalise(self, names: Iterable[str]) -> None:
        """For a question with no capitals to go by: these names, and uncommon words that are only written with them."""
        for name in names:
            if (typed := re.search(rf"(?<!\w){re.escape(name)}(?!\w)", self.text, re.IGNORECASE)) and typed[0] != name:
                self._replace(typed[0], name)
        with suppress(Unavailable):
            knows = self._view.models.reader.knows
            for word in filterfalse(knows, dict.fromkeys(_LOWER_CASE.findall(self.text))):
                texts = " ".join(passage.in_context for passage in self._with_any([tuple(terms(word))]))
                written = re.findall(rf"(?<![\w./@-]){word}(?![\w/@])", texts, re.IGNORECASE)
                usual = filter(knows, [word.upper()] * (len(word) <= _ACRONYM_LETTERS) + [word.capitalize()])
                if word not in written and (form := next(chain(sorted(written, key=str.isupper), usual), None)):
                    self._replace(word, form)

    def spell_out(self, closest: Sequence[Evidence]) -> None:
        """Gives each acronym its words, and words their acronym. `closest` are the best passages so far."""
        asked = self.text
        for acronym in acronyms_in(asked)[:_MAX_ACRONYMS]:
            is_known = any(spelled_out(acronym, asked)) or swaps_in(acronym)
            if not is_known and (meaning := self._meaning(acronym, closest)):
                self._replace(acronym, f"{meaning[0]} ({acronym})", meaning[1])
        for passage in closest[:_ROWS_READ]:
            for acronym in acronyms_in(passage.in_context):
                words = next(spelled_out(acronym, asked), None) if len(acronym) > 2 else None
                if (
                    words
                    and not swaps_in(acronym)
                    and acronym not in self.text
                    and words.lower() not in passage.in_context.lower()
                ):
                    self._replace(words, f"{words} ({acronym})", passage.origin)

    def _meaning(self, acronym: str, closest: Sequence[Evidence]) -> tuple[str, str] | None:
        using = self._with_any([tuple(terms(acronym))], 4 * _ROWS_READ)
        for passage in [*closest, *using]:
            if words := definition_of(acronym, passage.text):
                return words, passage.origin
        if using or acronym.lower() in STOP_WORDS:
            return None
        near = closest[: _CLOSE_ENOUGH.get(len(acronym), len(closest))]
        return next(((words, one.origin) for one in near for words in spelled_out(acronym, one.in_context)), None)

    def _as_the_files_write(self, identifier: str) -> None:
        pattern = identifier_pattern(identifier)
        passages = self._with_any(identifier_phrases(identifier))
        forms = {found[0]: one.origin for one in passages for found in pattern.finditer(one.in_context)}
        if forms and identifier.lower() not in map(str.lower, forms):
            self._replace(identifier, *next(iter(forms.items())))

    def _is_unknown(self, word: str) -> bool:
        if word in STOP_WORDS or len(self._view.matching({tuple(terms(word)): 1}, 1)[0]):
            return False
        stem = _ENDING.sub("", word)
        return not any(map(self._view.models.reranker.knows, {word, stem, f"{stem}e" if stem != word else word}))

    def _with_any(self, phrases: Sequence[tuple[str, ...]], limit: int = _ROWS_READ) -> list[Evidence]:
        rows, _ = self._view.matching({phrase: 1 for phrase in sorted(phrases) if phrase}, limit)
        return [self._view.evidence(row) for row in rows.tolist()]

    def _replace(self, words: str, others: str, source: str | None = None) -> None:
        self._replaced.append((words, others))
        self.text = self.applied_to(self._asked)
        self.sources |= {source} if source else set()


def _slips(word: str) -> Iterator[str]:
    """With one letter left out, added, changed or swapped. People seldom get the first one wrong."""
    for at in range(1, len(word) + 1):
        head, tail = word[:at], word[at:]
        yield head + tail[1:]
        yield head + tail[1:2] + tail[:1] + tail[2:]
        for letter in ascii_lowercase:
            yield head + letter + tail
            yield head + letter + tail[1:]

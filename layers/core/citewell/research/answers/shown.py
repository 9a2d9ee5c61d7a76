"""What a model was shown, file by file: each file's words and particulars, and what it calls its parties."""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property

from citewell.text.evidence import Evidence
from citewell.text.particulars import Particulars
from citewell.text.sentences import sentence_spans
from citewell.text.words import key_terms, terms

_ABOUT_SOURCES = frozenset(
    terms("according additionally answer based document due file however provided said say source state therefore")
)
_PERIODS = {"year": "annual", "quarter": "quarterly", "month": "monthly", "week": "weekly", "day": "daily"}
_PERIODS |= {"night": "daily", "hour": "hourly"}
_EACH = rf"(?:\b(?:per|each|every)\s|(?<=[\d$€£])\s?/\s?|(?:(?<=[\d$€£]\s)|(?<=illion\s))a\s)({'|'.join(_PERIODS)})\b"
_RATE = re.compile(rf"{_EACH}|\b(?:annually|yearly|per annum)\b", re.IGNORECASE)
_TYPESET = str.maketrans({"\u2011": "-", "\u2010": "-", "\u00a0": " ", "\u202f": " ", "\u2009": " ", "*": "", "`": ""})
_SPACED_DIGITS = re.compile(r"(?<=\d)[\u00a0\u202f\u2009](?=\d{3}\b)")
_DEFINED = re.compile(
    r"(?P<name>(?:[A-Z][\w&'’.-]{0,30},?\s){1,6})(?:an?\s[^()]{1,80})?"
    r"\((?:[a-z ]{0,30})[\"“](?:the )?(?P<alias>[A-Z][\w -]{1,30})[\"”]\)"
)
_LEGAL_FORM = re.compile(r"(?:,?\s(?:Ltd|Limited|Inc|LLC|LLP|LP|GmbH|AG|plc|PLC|Corp|Co|S\.?A|B\.?V)\b\.?)+")

RATES = frozenset(terms(" ".join(_PERIODS.values())))


def regular(text: str) -> str:
    """For comparing: without typesetting, and with one word for "a year", "yearly" and "per annum"."""
    text = _SPACED_DIGITS.sub(",", text).translate(_TYPESET)
    return _RATE.sub(lambda rate: f" {_PERIODS[(rate[1] or 'year').lower()]}", text).replace("  ", " ")


def meaning(text: str) -> set[str]:
    """The terms that carry it."""
    return set(key_terms(regular(text))) - _ABOUT_SOURCES


class ShownFile:
    def __init__(self, passages: list[Evidence]) -> None:
        self.passages = passages
        self.label = f"{(passages[0].path or '').rpartition('.')[0] or passages[0].url or ''}\n{passages[0].title}"
        self._text = regular("\n".join([self.label, *(passage.in_context for passage in passages)]))

    @cached_property
    def particulars(self) -> Particulars:
        return Particulars(self._text)

    @cached_property
    def terms(self) -> set[str]:
        return meaning(self._text)

    @cached_property
    def subject(self) -> set[str]:
        """The terms that any of its sentences may be about: its title, its path and its names."""
        names = (str(one.value) for one in self.particulars.all if one.kind in ("name", "code"))
        return meaning(" ".join([self.label, *names]))

    def with_parties_named(self, text: str) -> str:
        """With one name for each party, whether the text has "the Carrier", "Alder" or "Alder Couriers Ltd"."""
        for spelling, name in self._parties:
            text = spelling.sub(name.replace("\\", ""), text)
        return _LEGAL_FORM.sub("", text)

    def confuses_parties(self, claim: str) -> bool:
        """With its parties named, it says that one of them is another."""
        names = [re.escape(name) for _, name in self._parties]
        found = re.search(rf"\b({'|'.join(names)}) (?:is|was|as) ({'|'.join(names)})\b(?!['’])", claim)
        return bool(names and found and found[1] != found[2])

    @cached_property
    def sentences(self) -> list[tuple[Particulars, set[str]]]:
        texts = (regular(one.text[slice(*span)]) for one in self.passages for span in sentence_spans(one.text))
        return [(Particulars(text), meaning(text)) for text in texts]

    @cached_property
    def _parties(self) -> list[tuple[re.Pattern[str], str]]:
        names = {one["alias"]: _LEGAL_FORM.sub("", one["name"]).strip(", \n") for one in _DEFINED.finditer(self._text)}
        firsts = [name.split()[0] for name in names.values()]
        parties = []
        for (alias, name), first in zip(names.items(), firsts, strict=True):
            if first not in ("This", "The"):
                short = [first] if firsts.count(first) == 1 else []
                spellings = "|".join(map(re.escape, [name, alias, *short]))
                role = rf"\b[Tt]he {re.escape(alias.lower())}(?=\W*$| (?:is|was|may|must|will|shall)\b)"
                parties.append((re.compile(rf"(?:\b[Tt]he )?\b(?:{spellings})\b(?! [A-Z][a-z]{{3}})|{role}"), name))
        return parties


class Shown:
    def __init__(self, passages: Sequence[Evidence]) -> None:
        self.passages = list(passages)
        grouped: dict[str, list[Evidence]] = {}
        for passage in passages:
            grouped.setdefault(passage.origin, []).append(passage)
        self.files = {origin: ShownFile(own) for origin, own in grouped.items()}
        self._terms = [meaning(passage.in_context) | self.files[passage.origin].subject for passage in passages]

    def files_of(self, quotes: Iterable[Evidence]) -> list[ShownFile]:
        return [self.files[origin] for origin in dict.fromkeys(quote.origin for quote in quotes)]

    def likeliest(self, claim: str) -> list[Evidence]:
        """The passages that have at least half of the claim's terms, best first."""
        wanted = meaning(claim)
        shared = {
            passage: (len(wanted & own), len(wanted & meaning(passage.text)))
            for passage, own in zip(self.passages, self._terms, strict=True)
            if wanted and 2 * len(wanted & own) >= len(wanted)
        }
        return sorted(shared, key=lambda passage: -sum(shared[passage]))

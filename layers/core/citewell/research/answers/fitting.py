"""Whether some words are of the type that a question asks for."""

import re

from citewell.research.plans.plan import FactType
from citewell.text.dates import MONTHS, dates_in
from citewell.text.figures import Duration, figures_in
from citewell.text.words import key_terms

_TIME_WORD = re.compile(
    r"\d|day\b|\b(?:week|month|quarter|year|century|morning|evening|night|noon|midnight|tomorrow)"
    r"|\b(?:spring|summer|autumn|winter)|\b(?:after|before|when|during|once|until|if)\b"
)
_AMOUNT_WORD = re.compile(r"\d|\b(?:every|each|once|twice|half|third|no|none|all|free|few|\w+(?:ly|ions|reds|ands))\b")
_LENGTH_WORD = re.compile(
    r"\b(?:second|minute|hour|day|night|week|month|year|decade|centur|life|until|since|ever)|\d\D+(?:to|and|[-–]) ?\d"
)
_IDENTIFIER = re.compile(r"[A-Z]{2,}[-_]\d[\w-]*")
_ADDRESS = re.compile(r"^~?/\w|\w@\w|://|\\\w|\w\.[a-z]{2,}")
_COUNTED_WORDS = 4
_LONGEST_NAME = 10
COUNTED = re.compile(r" ((?:[a-z-]+ )?[a-z]{2,}s)\b")
"""What a number counts, where that follows it."""


def counted_by(words: str, sentence: str) -> set[str]:
    """The terms of the few words that follow a number, in the answer or after it."""
    number = re.search(r"\d[\d,.]*|\b(?:two|three|four|five|six|seven|eight|nine|ten)\b", words)
    after = sentence.partition(words[: number.end()])[2] if number else ""
    return set(key_terms(" ".join(re.split(r"[,.;:(]", after)[0].split()[:_COUNTED_WORDS])))


def fits(wanted: FactType | None, words: str, sentence: str = "") -> bool:
    lower, after = words.lower(), sentence.partition(words)[2] if words.isdecimal() else ""
    match wanted:
        case "length":
            units = (isinstance(one, Duration) or one.unit for one in figures_in(words))
            return any(units) or bool(_LENGTH_WORD.search(lower))
        case "price" if COUNTED.match(after):
            return False
        case "number" | "price" if _IDENTIFIER.fullmatch(words):
            return False
        case "number" | "price":
            return bool(figures_in(words) or (_AMOUNT_WORD.search(lower) and not dates_in(words)))
        case "time":
            return bool(_TIME_WORD.search(lower)) or not MONTHS.keys().isdisjoint(re.findall(r"\w+", lower))
        case "name":
            telling = (word for word in words.split() if word not in ("The", "A", "An"))
            return len(words.split()) <= _LONGEST_NAME and any(
                word[0].isupper() or _ADDRESS.search(word) for word in telling
            )
    return True

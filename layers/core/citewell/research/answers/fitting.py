"""Whether some words are of the type that a question asks for."""

import re

from citewell.research.plans.plan import FactType
from citewell.text.dates import MONTHS, dates_in
from citewell.text.figures import Duration, figures_in

_TIME_WORD = re.compile(
    r"\d|day\b|\b(?:week|month|quarter|year|century|morning|evening|night|noon|midnight|tomorrow)"
    r"|\b(?:spring|summer|autumn|winter)|\b(?:after|before|when|during|once|until|if)\b"
)
_AMOUNT_WORD = re.compile(r"\d|\b(?:every|each|once|twice|half|third|no|none|all|free|few|\w+(?:ly|ions|reds|ands))\b")
_LENGTH_WORD = re.compile(
    r"\b(?:second|minute|hour|day|night|week|month|year|decade|centur|life|until|since|ever)|\d\D+(?:to|and|[-–]) ?\d"
)
_LONGEST_NAME = 10
COUNTED = re.compile(r" ((?:[a-z-]+ )?[a-z]{2,}s)\b")
"""What a number counts, where that follows it."""


def fits(wanted: FactType | None, words: str, sentence: str = "") -> bool:
    lower, after = words.lower(), sentence.partition(words)[2] if words.isdecimal() else ""
    match wanted:
        case "length":
            units = (isinstance(one, Duration) or one.unit for one in figures_in(words))
            return any(units) or bool(_LENGTH_WORD.search(lower))
        case "price" if COUNTED.match(after):
            return False
        case "number" | "price":
            return bool(figures_in(words) or (_AMOUNT_WORD.search(lower) and not dates_in(words)))
        case "time":
            return bool(_TIME_WORD.search(lower)) or not MONTHS.keys().isdisjoint(re.findall(r"\w+", lower))
        case "name":
            telling = (word for word in words.split() if word not in ("The", "A", "An"))
            return len(words.split()) <= _LONGEST_NAME and any(word[0].isupper() for word in telling)
    return True

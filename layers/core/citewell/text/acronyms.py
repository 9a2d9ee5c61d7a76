"""Acronyms and the words that they stand for."""

import re
from collections.abc import Iterator

from citewell.text.words import STOP_WORDS

_ACRONYM = re.compile(r"(?<![\w&-])[A-Z](?:&?[A-Z]|[a-z](?=[A-Z])){1,6}(?=s?(?![\w&]|-\d))")
_LINKING = r"(?:(?:of|and|for|to|the|in|on|&)\s+){0,2}"
_GAP = r"(?:,?\s{1,2}|[-/])"
# These may give a letter, as in "paid time off" and "single sign-on".
_PARTICLES = frozenset({"of", "off", "on", "in", "out", "up", "to", "and", "from", "over", "as", "a", "your", "before"})
_NEVER_LAST = frozenset({"of", "to", "and", "from", "as", "a", "your"})


def acronyms_in(text: str) -> list[str]:
    return list(dict.fromkeys(_ACRONYM.findall(text)))


def definition_of(acronym: str, text: str) -> str | None:
    """The words that the text gives for it, as in "paid time off (PTO)" or "PTO stands for paid time off"."""
    for found in re.finditer(rf"\b{re.escape(acronym)}s?\b", text):
        before, after = text[max(found.start() - 120, 0) : found.start()], text[found.end() : found.end() + 120]
        if opened := re.search(r"\s*\((?:the |or )?[\"“']?$", before):
            if words := _ending_with_letters(acronym, before[: opened.start()]):
                return words
        elif (lead := re.match(r"[\"”*]*\s*(?:[(:=–—|-]|stands for|means|is short for)\s*(?:the )?", after)) and (
            spelled := _initials(acronym).match(after, lead.end())
        ):
            return " ".join(spelled[0].split())
    return None


def spelled_out(acronym: str, text: str) -> Iterator[str]:
    """Each run of words in the text whose initials give the acronym."""
    for found in _initials(acronym).finditer(text):
        first, *others = re.findall(r"[^\W_]+", found[0].lower())
        small = [word for word in others if word in STOP_WORDS]
        is_phrase = (
            _PARTICLES.issuperset(small) and len(small) < len(others) and acronym.lower() not in (first, *others)
        )
        if is_phrase and first not in STOP_WORDS and "".join(others[-1:]) not in _NEVER_LAST:
            yield " ".join(found[0].split())


def _initials(acronym: str) -> re.Pattern[str]:
    words = (rf"{letter}[^\W\d_]*" for letter in acronym if letter.isalpha())
    return re.compile(r"(?<![\w'’-])" + f"{_GAP}{_LINKING}".join(words) + r"\b", re.IGNORECASE)


def _ending_with_letters(acronym: str, before: str) -> str | None:
    """The shortest end of the text that has the letters in order, the first at a word's start (Schwartz and Hearst)."""
    letters = [letter for letter in acronym.lower() if letter.isalpha()]
    # The last letter is in the last word, or the words go on to something else.
    pattern = re.compile("[^.;:()]*?".join(letters) + r"[\w'’*]*\s*$", re.IGNORECASE)
    starts = [word.start() for word in re.finditer(r"[^\W_]+", before)][-2 * len(letters) :]
    start = next((start for start in reversed(starts) if pattern.match(before, start)), None)
    return None if start is None else " ".join(before[start:].split())

"""The names that a text mentions, found with no model: capitalised names, identifiers and links to other files."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from citewell.text.folding import plain
from citewell.text.words import STOP_WORDS

MAX_NAME_CHARS = 100

_URL = re.compile(r"\b[a-z]{2,10}://[^\s<>)\]]+")
_LINK = re.compile(
    r"\]\(([^\s()#:]{1,300}\.\w{1,5})(?:#[^\s()]{0,200})?\)|\[\[([^\[\]|#\n]{2,100})[^\[\]\n]{0,200}\]\]"
)
_CODE = re.compile(r"`([^\s`]{3,100})`")
_TOKEN = re.compile(r"(?:[^\W\d_]\.){2,}|[\w\u0300-\u036f]+(?:[-'’.&/@][\w\u0300-\u036f]+)*|\S|\n")
_IDENTIFIER = re.compile(r"[^\W\d_].*(?:_\w|\d|[a-z][A-Z]|\w\w[.@]\w\w)|.*-.*-.*\d")
_POSSESSIVE = re.compile(r"['’](?:s|m|d|ll|ve|re)$")
_ABBREVIATION = re.compile(r"[^\W\d_]|Dr|Mr|Mrs|Ms|St|Mt|Jr|Sr|Prof")
_JOINERS = frozenset("of|the|de|del|della|der|den|di|da|do|dos|du|la|le|van|von|y|bin|ibn|al|upon|&".split("|"))  # noqa: SIM905
_CALENDAR = re.compile(
    r"(?:(?:january|february|march|april|may|june|july|august|september|october|november|december"
    r"|jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec|(?:mon|tues|wednes|thurs|fri|satur|sun)day|am|pm|utc) ?)+"
)
_SENTENCE_BREAKS = frozenset(".!?:\n#*-•|>")
# A sentence that opens with one capitalised word and goes on like this is about a name.
_INTRODUCES = frozenset({"(", "is", "was"})


def mentions_in(text: str) -> list[str]:
    """Each name once, as written, in the order met. Links come last, as the name of the file they lead to."""
    links = [PurePosixPath(path).stem if path else page.strip() for path, page in _LINK.findall(text)]
    prose = _LINK.sub("\n", text) if links else text
    prose = _URL.sub("\n", prose) if "://" in prose else prose
    names: dict[str, str] = {}
    for name in (*_names(prose), *_CODE.findall(prose), *links):
        key = plain(name)
        if 1 < len(key) <= MAX_NAME_CHARS and key not in STOP_WORDS and not _CALENDAR.fullmatch(key):
            names.setdefault(key, name)
    return list(names.values())


def _names(text: str) -> Iterator[str]:
    tokens = list(_TOKEN.finditer(text))
    words = [token[0] for token in tokens]
    last = -1
    # Most words are in small letters, and are neither a name nor a code.
    for first in [at for at, word in enumerate(words) if not (word.isalpha() and word.islower())]:
        if first <= last:
            continue
        word = words[first]
        opens = first == 0 or words[first - 1] in _SENTENCE_BREAKS
        if _is_code(word):
            yield _POSSESSIVE.sub("", word)
        elif word[0].isupper() and not (opens and word.lower() in STOP_WORDS):
            last = _last_word(tokens, first)
            introduced = not _INTRODUCES.isdisjoint(words[first + 1 : first + 2]) or _POSSESSIVE.search(word)
            if last > first or not opens or introduced or not word[1:].islower():
                yield _POSSESSIVE.sub("", text[tokens[first].start() : tokens[last].end()])


def _is_code(word: str) -> bool:
    """Such as ERR_POOL-42, db3 or pay.example.com. McDonald is a word of a name."""
    if not 2 < len(word) <= MAX_NAME_CHARS or (word.isalpha() and word[0].isupper()):
        return False
    return bool(_IDENTIFIER.match(word))


def _last_word(tokens: list[re.Match[str]], first: int) -> int:
    """Where the run of capitalised words ends. It may pass through "of" or "van", and the dot of an initial."""
    last = first
    for index in range(first + 1, min(len(tokens), first + 14)):
        word, previous = tokens[index][0], tokens[index - 1]
        # A wide gap parts the cells of a table.
        if _POSSESSIVE.search(previous[0]) or tokens[index].start() - previous.end() > 1:
            break
        if (
            word[0].isupper()
            and not _is_code(word)
            and not (previous[0] == "." and word.lower() in STOP_WORDS - {"a", "i", "s", "t"})
        ):
            last = index
        elif word not in _JOINERS and not (word == "." and _ABBREVIATION.fullmatch(previous[0])):
            break
    return last

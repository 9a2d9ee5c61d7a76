"""The names by which a question or another file may refer to a file."""

import re

from citewell.search.snapshot import IndexedFile
from citewell.text.folding import plain
from citewell.text.mentions import MAX_NAME_CHARS
from citewell.text.words import STOP_WORDS

MAX_SUBJECT_WORDS = 10

_QUALIFIER = re.compile(r"\s?\(|: |, | [-–—|] ")
_HEADINGS = re.compile(r"(?:\s*#.*\n)*\s*")
# "Ledger is…", "Ada King (born…", "Orion, our billing service,…"
_INTRODUCTION = re.compile(r"(.{2,120}?)(?:\s?\(| (?:is|was|are|were) |, [a-z])")


def subjects_of(file: IndexedFile) -> list[str]:
    """In plain form: its title, what its first sentence introduces, and its file name."""
    names = [file.title, _QUALIFIER.split(file.title)[0]]
    opening = _HEADINGS.sub("", file.texts[0], count=1) if file.texts else ""
    if (introduction := _INTRODUCTION.match(opening)) and not opening[0].islower():
        introduced = introduction[1]
        names += [introduced, *introduced.split(" or "), _QUALIFIER.split(introduced)[0]]
        words = plain(introduced).split()
        if not file.title and 2 < len(words) <= 5 and introduced.istitle():
            # People are mentioned without their middle names.
            names.append(f"{words[0]} {words[-1]}")
    own = file.attributes.path.rpartition("/")[2]
    names.append(own.rpartition(".")[0] or own)
    return [name for name in dict.fromkeys(map(plain, names)) if _is_a_name(name)]


def _is_a_name(name: str) -> bool:
    return 1 < len(name) <= MAX_NAME_CHARS and name.count(" ") < MAX_SUBJECT_WORDS and name not in STOP_WORDS

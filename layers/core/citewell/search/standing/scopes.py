"""Whom and what a statement is about. A later one for another office, party or product replaces nothing."""

import re
from collections.abc import Callable
from typing import NamedTuple

from citewell.text.changes import NUMBERED_PAPERS
from citewell.text.dates import MONTHS
from citewell.text.mentions import mentions_in
from citewell.text.words import key_terms

_NAME = r"[A-Z][\w&'’-]+(?: [A-Z][\w&'’-]+)*"
_GROUPS = re.compile(
    r"\b(?:contractors?|interns?|apprentices?|trainees?|volunteers?|freelancers?|temporary|seasonal|part(?=[- ]time)"
    r"|executives?|postgraduates?|juniors?|seniors?|international|overseas|resellers?)\b",
    re.IGNORECASE,
)
_SITES = r"office|depot|site|plant|branch|warehouse|campus|store|region|team|staff|employees|customers|plan|tier"
_ONLY_FOR = re.compile(
    rf"\b(?:[Ii]n|[Aa]t|[Ff]or) (?:the |our |all )?({_NAME})|(?<=[\w:-] )({_NAME}) (?i:{_SITES})\b"
    rf"|^({_NAME}) (?i:office|depot|plant|branch|campus)\b"
)
_APPLIES = re.compile(
    r"\bappl(?:ies|y|icable) (?:only to ([^.\n]{1,60})|to ([^.\n]{1,60}) only)|\bapplies to([^.\n]{1,80})",
    re.IGNORECASE,
)
PARTIES = re.compile(
    r"\b[Bb]etween:? (?=[A-Z]).{1,200}? and (?:(?!\. [A-Z]|\n).){1,120}"
    r"|^\W*(?i:tenant|landlord|customer|client|supplier|vendor|employee|product|site|project)\W*: .{1,80}",
    re.MULTILINE,
)
_LABELLED = re.compile(rf"\b(?!(?i:{NUMBERED_PAPERS})\b)([A-Z][A-Za-z]*)[ -]?(\d{{1,3}}[A-Z]?)\b(?![.,:]\d)")
_MADE_OF_A_WORD = re.compile(
    r"...(?:[ts]ion|ment|ing|[ae]nce|ity|ship|ness|age|ure|ed|[rsvw]al|book|letter|list)s?$", re.IGNORECASE
)
_TELL_NOTHING = frozenset(
    key_terms(
        f"""ltd limited inc llc plc gmbh corp co re fw fwd hr faq sop msa sla nda addendum bylaws {" ".join(MONTHS)}
        monday tuesday wednesday thursday friday saturday sunday company customer client supplier vendor provider tenant
        landlord employee employer party parties agreement lease premises services fee fees term"""
    )
)


class Reach(NamedTuple):
    """Each is a set of terms."""

    owners: frozenset[str] = frozenset()
    """Its parties, products and other names. Two texts that each have their own are about different things."""
    limits: frozenset[str] = frozenset()
    """The place or the group that it is only for."""

    parties: frozenset[str] = frozenset()
    """Of an agreement, which only a text that names it or one of them can change."""

    def joined(self, other: "Reach") -> "Reach":
        return Reach(*(ours | theirs for ours, theirs in zip(self, other, strict=True)))


def reach_of_file(title: str, stem: str, opening: str, is_ordinary: Callable[[str], bool]) -> Reach:
    """A title may give every word a capital, so there a name is a word that is not an ordinary one."""
    opening = re.sub(r"(?<=[^\n]{40}[^\n.:])\n(?!\n)", " ", opening)
    parties = [name for found in PARTIES.finditer(opening) for name in mentions_in(f"so {found[0].partition(' ')[2]}")]
    limits = [*_GROUPS.findall(title), *_rare(" ".join(_only_for(title)), is_ordinary)]
    for only, also_only, whom in _APPLIES.findall(opening):
        is_for_all = re.search(r"\ball\b|\bevery|\bincluding", whom)
        limits += [only, also_only, *([] if is_for_all else [*_GROUPS.findall(whom), *_only_for(whom)])]
    return Reach(
        _terms([*_rare(f"{title} {stem}", is_ordinary), *parties]) | labelled(title), _terms(limits), _terms(parties)
    )


def reach_of_sentence(sentence: str, heading: str, is_ordinary: Callable[[str], bool], *, has_a_figure: bool) -> Reach:
    """In a sentence with no figure a name may be the very thing that changes, unless the sentence opens with it."""
    about = sentence if has_a_figure else "".join(re.findall(r"^(?:In|At|For) [^,]{1,50},", sentence))
    limits = [*_GROUPS.findall(f"{heading} {sentence}"), *_only_for(about)]
    opens = re.findall(r"(?:^|[:\"“|])\W*([A-Z][a-z-]+)\b(?! [A-Z])", about)
    names = [name for name in mentions_in(about) if name not in opens or _rare(name, is_ordinary)]
    return Reach(_terms(names) | labelled(about), _terms(limits))


def _rare(text: str, is_ordinary: Callable[[str], bool]) -> list[str]:
    words = (word for word in re.findall(r"\b[A-Z][^\W\d_]{2,}", text) if not _MADE_OF_A_WORD.search(word))
    return [word for word in words if not (is_ordinary(word) or is_ordinary(word.removesuffix("s")))]


def labelled(text: str) -> frozenset[str]:
    """Such as "unit 4", as one term."""
    pairs = ((label.lower(), number.lower()) for label, number in _LABELLED.findall(text))
    return frozenset(f"{label} {number}" for label, number in pairs if key_terms(label) and label not in MONTHS)


def _only_for(text: str) -> list[str]:
    return ["".join(groups) for groups in _ONLY_FOR.findall(text)]


def _terms(names: list[str]) -> frozenset[str]:
    return frozenset(key_terms(" ".join(names))) - _TELL_NOTHING

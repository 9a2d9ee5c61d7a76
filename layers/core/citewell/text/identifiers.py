"""Identifiers and versions, however they are typed: PO-10431 is po10431, and 2.1.0 is neither 2.10.0 nor 2.1.10."""

import re
from itertools import pairwise, product

from citewell.text.folding import fold
from citewell.text.words import terms

_PIECE = re.compile(r"\d+|[^\W\d_]+")
_VERSION_MARK = re.compile(r"^v(?=\d)")
_MAX_JOINTS = 4


def identifier_pattern(identifier: str) -> re.Pattern[str]:
    """Finds it in any case, with or without the marks between letters and digits, and never in a longer one."""
    pieces = _pieces(identifier)
    if not pieces:
        return re.compile(re.escape(identifier))
    pattern = re.escape(pieces[0])
    for before, piece in pairwise(pieces):
        both_digits = before.isdecimal() and piece.isdecimal()
        pattern += (r"[-‐‑–._/:]" if both_digits else r"[-‐‑–._/:#@ ]?") + re.escape(piece)
    opening = r"(?<!\d[.,])v?" if pieces[0].isdecimal() else ""
    # Version 4.2 is 4.2.0.
    zero = r"(?:\.0)?" if re.search(r"\d\.\d+$", identifier) else ""
    closing = rf"{zero}(?![^\W_]|[.,]\d)" if pieces[-1].isdecimal() else r"s?(?![^\W_])"
    return re.compile(rf"(?<![^\W_]){opening}{pattern}{closing}", re.IGNORECASE)


def identifier_phrases(identifier: str) -> list[tuple[str, ...]]:
    """Each run of keyword terms that it may have been indexed as."""
    pieces = _pieces(identifier)
    joints = [("", " ") if one.isdecimal() != other.isdecimal() else (" ",) for one, other in pairwise(pieces)]
    forms = [identifier]
    if pieces and sum(len(joint) > 1 for joint in joints) <= _MAX_JOINTS:
        forms += ("".join(map(str.__add__, pieces, [*chosen, ""])) for chosen in product(*joints))
        forms += ["".join(pieces)] if identifier[0].isalpha() else [f"v{' '.join(pieces)}"]
    return [phrase for phrase in dict.fromkeys(tuple(terms(form)) for form in forms) if phrase]


def _pieces(identifier: str) -> list[str]:
    return _PIECE.findall(_VERSION_MARK.sub("", identifier.lower() if identifier.isascii() else fold(identifier)))

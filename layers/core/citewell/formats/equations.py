"""Equations on one line, from Office's math markup and from MathML: "1/12", "(a+b)/2", "x²", "√(n)"."""

import re

from citewell.formats.inline import lowered, raised
from citewell.formats.package import Element, attribute, local_name

_TERM = re.compile(r"[\w.,%√]*|\([^()]*\)")
_NO_TEXT = ("annotation", "annotation-xml", "mphantom", "del", "phant")
# What each child of an element is, in MathML's order. Office names them.
_ROLES = {
    "mfrac": ("num", "den"),
    "msup": ("e", "sup"),
    "msub": ("e", "sub"),
    "msubsup": ("e", "sub", "sup"),
    "mover": ("e", "sup"),
    "munder": ("e", "sub"),
    "munderover": ("e", "sub", "sup"),
    "mroot": ("e", "deg"),
}
_SEPARATORS = {"m": "; ", "mr": ", ", "eqArr": "; ", "mtable": "; ", "mtr": ", ", "func": " ", "oMathPara": "\n"}


def equation(element: Element) -> str:
    name = local_name(element)
    if name in _NO_TEXT or name.endswith("Pr"):
        return ""
    if not len(element):
        return (element.text or "").strip("\n") if name == "t" else (element.text or "").strip()
    parts = [(local_name(child), equation(child)) for child in element]
    texts = [text for _, text in parts if text]
    role = dict(zip(_ROLES[name], (text for _, text in parts), strict=False) if name in _ROLES else parts)
    scripts = "".join(mark(role[key]) for key, mark in (("sub", lowered), ("sup", raised)) if role.get(key))
    match name:
        case "f" | "mfrac":
            return f"{_term(role.get('num', ''))}/{_term(role.get('den', ''))}"
        case "rad" | "mroot" | "msqrt":
            return f"{raised(role.get('deg', ''))}√({role.get('e', ''.join(texts))})"
        case "d" | "mfenced":
            between = _option(element, "sepChr", ", ").join(texts)
            return _option(element, "begChr", "(") + between + _option(element, "endChr", ")")
        case "nary":
            return f"{_option(element, 'chr', '∫')}{scripts} {role.get('e', '')}"
        case "sPre":
            return scripts + role.get("e", "")
        case "limLow" | "limUpp":
            return role.get("e", "") + (lowered if name == "limLow" else raised)(role.get("lim", ""))
    if "e" in role and scripts:
        return _term(role["e"]) + scripts
    return _SEPARATORS[name].join(texts) if name in _SEPARATORS else _in_a_row(parts)


def _in_a_row(parts: list[tuple[str, str]]) -> str:
    """A fraction stands apart from the figures beside it, so that two and a half is not 21/2."""
    line, after_fraction = "", False
    for name, text in parts:
        is_fraction = name in ("f", "mfrac")
        if text:
            line += " " * ((is_fraction or after_fraction) and line[-1:].isalnum() and text[0].isalnum()) + text
            after_fraction = is_fraction
    return line


def _term(text: str) -> str:
    return text if _TERM.fullmatch(text) else f"({text})"


def _option(element: Element, name: str, default: str) -> str:
    found = element.find(f"{{*}}{local_name(element)}Pr/{{*}}{name}")
    return default if found is None else attribute(found, "val") or (found.text or "").strip()

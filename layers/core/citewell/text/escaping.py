"""Keeping a document's text as text, in a spreadsheet and in Markdown."""

import re
from typing import Any

_MARKUP = re.compile(r"[\\`*\[\]<>|~]|(?<!\w)_|_(?!\w)|&(?=#?\w+;)|^#", re.MULTILINE)


def inert(cell: Any) -> Any:
    """A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first."""
    is_formula = isinstance(cell, str) and (
        cell.startswith(("\t", "\r")) or cell.lstrip().startswith(("=", "+", "-", "@"))
    )
    return f"'{cell}" if is_formula else cell


def in_markdown(text: str) -> str:
    return _MARKUP.sub(lambda found: {"<": "&lt;", ">": "&gt;"}.get(found[0], "\\" + found[0]), text)


def from_markdown(text: str) -> str:
    """Undoes `in_markdown`."""
    return re.sub(r"\\(.)|&[lg]t;", lambda found: found[1] or {"&lt;": "<", "&gt;": ">"}[found[0]], text)

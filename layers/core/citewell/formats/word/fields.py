"""Word's fields, which DOCX, DOC and RTF spell alike: links, symbols, fractions and the boxes of a form."""

import re
from dataclasses import dataclass

from citewell.formats.symbols import from_symbol_font

_LINK = re.compile(r'\s*HYPERLINK\s+(?:"([^"]+)"|([^\s\\"]\S*))(?:.*?\\l\s+"([^"]*)")?')
_SYMBOL = re.compile(r'\s*SYMBOL\s+(\d{2,5})\b(?:.*?\\f\s*"([^"]*)")?')
_FRACTION = re.compile(r"\s*EQ\s+(\d*)\s*\\f\s*\(([\w.]+)[,;]([\w.]+)\)\s*", re.IGNORECASE)


@dataclass
class Field:
    instruction: str = ""
    """Never shown."""
    has_result: bool = False
    """The instruction is over, and the text that the field last showed has begun."""
    choice: str = ""
    """A form's box, or what is chosen in its drop-down."""

    @property
    def link(self) -> str:
        found = _LINK.match(self.instruction)
        return (found[1] or found[2]).replace("\\\\", "\\") + (f"#{found[3]}" if found[3] else "") if found else ""

    @property
    def drawn(self) -> str:
        """What it shows in the place of a result."""
        if symbol := _SYMBOL.match(self.instruction):
            return from_symbol_font(chr(int(symbol[1])), symbol[2] or "")
        if fraction := _FRACTION.fullmatch(self.instruction):
            return f"{fraction[1]} {fraction[2]}/{fraction[3]}".strip()
        return self.choice


def chosen(entries: list[str], index: int) -> str:
    return entries[index] if 0 <= index < len(entries) else ""

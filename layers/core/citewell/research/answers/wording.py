"""How a quote and its file read in an answer."""

import re
import textwrap

from citewell.text.evidence import Evidence
from citewell.text.speech import as_speech

_MAX_LABEL_CHARS = 200
_MARKDOWN_LINK = re.compile(r"!?\[([^\[\]]{0,300})\]\([^\s()]{1,500}\)")
# Plain text has headings that only a line end sets off.
OPENING_LABEL = re.compile(r"^(\w+(?: \w+){0,3}) *[\r\n]+(?=[A-Z])")
_BEFORE_A_FIELD = re.compile(r"(?<=\w)\r?\n(?=[\w-]{1,30}: )")


def in_one_line(text: str) -> str:
    """Without the addresses of its links. The source has the exact text."""
    text = _BEFORE_A_FIELD.sub("; ", _MARKDOWN_LINK.sub(r"\1", as_speech(text)))
    return " ".join(OPENING_LABEL.sub(r"\1: ", text).split())


def quoted(quote: Evidence, limit: int = 2000) -> str:
    text = in_one_line(quote.text)
    return f"“{text if len(text) <= limit else textwrap.wrap(text, limit)[0] + '…'}”"


def place(quote: Evidence) -> str:
    """What a reader of the quote would see above it in the file, to go before it."""
    labels = (quote.sheet, *quote.parents, quote.heading, quote.columns if quote.has_row() else None)
    shown = [" ".join(label.split()) for label in labels if label and label != quote.title and label not in quote.text]
    return "".join(f"{label.rstrip(':')}: " for label in dict.fromkeys(shown) if len(label) <= _MAX_LABEL_CHARS)


def source_name(quote: Evidence) -> str:
    """With its standing, unless it holds."""
    name = quote.path or quote.url or ""
    name += f" ({' '.join(quote.title.split())})" if quote.title else ""
    return f"{name}, {quote.standing_in_words}" if quote.is_out_of_force else name

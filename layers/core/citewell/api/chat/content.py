"""An answer as a chat message in Markdown, and back again when a client sends it as an earlier turn."""

import html
import re
from collections.abc import Callable
from urllib.parse import quote

from citewell import shapes
from citewell.api.sentences import MARKER, sentences_of
from citewell.text.escaping import in_markdown

_SOURCES = "\n\n**Sources**"
_NOTE = "\n\n> **Note:** "
_CITED_PATH = re.compile(r"^\[\d+\] \*\*(/(?:\\.|[^*\\])+)\*\*", re.MULTILINE)
_CITATION = re.compile(r" ?\[\d+\]")
# A model's emphasis and lists stay. A link or an image could carry a document's words to another host.
_LINKS_AND_HTML = re.compile(r"[\\\[\]<]")
_IN_A_URL = "%/:?#@!$&'*+,;="


def pieces_of(run: shapes.Run) -> list[str]:
    """The message, cut as a stream sends it: sentences, warnings, and then each citation's quote."""
    assert run.report
    escaped: Callable[[str], str] = _without_links if run.report.writer == "model" else _as_plain_text
    if run.report.sections:
        # A brief is Markdown, with the files' text escaped already.
        escaped = str
    numbers: dict[str, int] = {}

    def written(sentence: str) -> str:
        parts = MARKER.split(sentence)
        parts[::2] = map(escaped, parts[::2])
        parts[1::2] = (f"[{numbers.setdefault(name, len(numbers) + 1)}]" for name in parts[1::2])
        return "".join(parts)

    # `[1](…)` and `[1]: …` would be links.
    answer = re.sub(r"(?<=\d\]\])(?=[(:])", " ", run.answer or "")
    pieces = list(map(written, sentences_of(answer)))
    pieces += [_NOTE + _on_one_line(warning) for warning in run.report.warnings]
    quotes = [_quoted(number, (run.sources or {})[name]) for name, number in numbers.items()]
    return [*pieces, _SOURCES, *quotes] if quotes else pieces


def read_back(content: str) -> tuple[str, list[str]]:
    """An earlier message's own words, and the paths that it cited."""
    answer, _, sources = content.partition(_SOURCES)
    words = _unescaped(_CITATION.sub("", answer.partition(_NOTE)[0]))
    return words, list(dict.fromkeys(map(_unescaped, _CITED_PATH.findall(sources))))


def _quoted(number: int, source: shapes.Source) -> str:
    location = source.evidence.location.model_dump()
    places = "".join(f", {name} {location[name]}" for name in ("page", "slide", "sheet") if location[name] is not None)
    url = source.source_url or source.evidence.url or ""
    link = f" ([open]({quote(url, safe=_IN_A_URL)}))" if re.match("https?://", url) else ""
    name = in_markdown(source.path) if source.path else _on_one_line(source.evidence.title or url)
    return f"\n\n[{number}] **{name}**{in_markdown(places)}{link}\n> “{_on_one_line(source.evidence.text)}”"


def _without_links(text: str) -> str:
    return _LINKS_AND_HTML.sub(lambda found: in_markdown(found[0]), text)


def _as_plain_text(text: str) -> str:
    # Markdown joins two lines unless the first ends in two spaces.
    return re.sub(r"(?<!\n)\n(?!\n)", "  \n", in_markdown(text))


def _on_one_line(text: str) -> str:
    return in_markdown(" ".join(text.split()))


def _unescaped(text: str) -> str:
    return re.sub(r"\\(.)|&[lg]t;", lambda found: found[1] or html.unescape(found[0]), text)

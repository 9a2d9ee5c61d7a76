"""A finished run as Markdown or Word with footnotes, as CSV or as JSON. Documents' text stays text in each."""

import csv
import io
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any
from urllib.parse import quote

from citewell.research.runs.word import Note, Paragraph, Style, Words, word_document
from citewell.text.escaping import from_markdown, in_markdown, inert
from citewell.text.evidence import standing_in_words

_MARKER = re.compile(r" ?\[\[SRC:(\d+)\]\]")
_IN_A_URL = "%/:?#@!$&'()*+,;=[]"
_BOLD = re.compile(r"(?<!\\)\*\*")
_STYLES: dict[str, Style] = {"## ": "Heading1", "### ": "Heading2", "- ": "ListBullet"}
_PLACES = ("page", "slide", "sheet", "heading")

Json = Mapping[str, Any]


def export_run(run: Json, more_matches: Sequence[Json], form: str) -> str:
    """`run` is the API's run object with its `query`. `more_matches` are those that its `sources` had no room for."""
    sources = dict(run["sources"] or {})
    listed = len(sources)
    sources |= {f"[SRC:{n:04}]": {**match, "is_cited": False} for n, match in enumerate(more_matches, listed + 1)}
    if form == "json":
        return json.dumps({**run, "sources": sources or run["sources"]}, ensure_ascii=False, indent=2)
    return _table(sources) if form == "csv" else _markdown(run, sources, more_matches)


def as_word(run: Json, more_matches: Sequence[Json]) -> bytes:
    is_markdown, sources = bool(run["report"].get("sections")), run["sources"] or {}

    def pieces(line: str) -> Iterator[Words | Note]:
        for index, piece in enumerate(_MARKER.split(line)):
            if index % 2:
                source = sources[f"[SRC:{piece}]"]
                yield Note(f"{_described(source)} {source.get('source_url') or ''}".strip())
            elif is_markdown:
                yield from (Words(from_markdown(text), bool(n % 2)) for n, text in enumerate(_BOLD.split(piece)))
            else:
                yield Words(piece)

    paragraphs: list[Paragraph] = [("Title", [Words(" ".join(run["query"].split()))])]
    for line in filter(str.strip, run["answer"].split("\n")):
        mark = next((mark for mark in _STYLES if is_markdown and line.startswith(mark)), "")
        paragraphs.append((_STYLES.get(mark, "Normal"), list(pieces(line[len(mark) :]))))
    for title, matches in _appendices(run, more_matches):
        paragraphs.append(("Heading1", [Words(title)]))
        paragraphs += [("ListBullet", [Words(_described(match))]) for match in matches]
    paragraphs += [("Normal", [Words(f"Warning: {warning}")]) for warning in run["report"]["warnings"]]
    return word_document(paragraphs)


def _appendices(run: Json, more_matches: Sequence[Json]) -> Iterator[tuple[str, Sequence[Json]]]:
    """The files that the answer counts and does not quote, under their titles."""
    if not (sections := run["report"].get("sections")):
        yield from [("Further matches", more_matches)] if more_matches else []
        return
    quoted = {source["file_id"] for source in (run["sources"] or {}).values() if source["is_cited"]}
    themes = [section for section in sections if section["kind"] == "theme"]
    matches = {match["file_id"]: match for match in more_matches}
    for theme in themes:
        own = [matches[file_id] for file_id in theme["file_ids"] if file_id in matches]
        if any(match["file_id"] not in quoted for match in own):
            yield f"All the files of “{theme['title']}”", own


def _described(source: Json) -> str:
    return " ".join(f"{place_of(source)}: “{source['evidence']['text']}”".split())


def place_of(source: Json) -> str:
    """Such as `/report.pdf, page 2`, with its standing if it is not in force."""
    evidence = source["evidence"]
    location = evidence["location"]
    places = [f"{name} {location[name]}" for name in ("page", "slide", "sheet") if location.get(name) is not None]
    if (standing := source.get("standing")) not in (None, "current"):
        places.append(standing_in_words(standing, source.get("replaced_by")))
    return ", ".join([source["path"] or evidence["url"], *places])


def _table(sources: Json) -> str:
    # The byte-order mark makes Excel read it as UTF-8.
    out = io.StringIO("\ufeff")
    out.seek(1)
    writer = csv.writer(out)
    writer.writerow(
        [
            "source",
            "path",
            "file_id",
            "score",
            "is_cited",
            "char_start",
            "char_end",
            *_PLACES,
            "url",
            "quote",
            "source_url",
        ]
    )
    for name, source in sources.items():
        evidence = source["evidence"]
        head = [name, source["path"], source["file_id"], source["score"], str(source["is_cited"]).lower()]
        location = [evidence["location"].get(field) for field in ("char_start", "char_end", *_PLACES)]
        writer.writerow(map(inert, [*head, *location, evidence.get("url"), evidence["text"], source.get("source_url")]))
    return out.getvalue()


def _markdown(run: Json, sources: Json, more_matches: Sequence[Json]) -> str:
    def described(source: Json) -> str:
        home = f" <{quote(source['source_url'], safe=_IN_A_URL)}>" if source.get("source_url") else ""
        return in_markdown(_described(source)) + home

    pieces = _MARKER.split(run["answer"])
    # A brief is Markdown already.
    escaped = str if run["report"].get("sections") else in_markdown
    answer = "".join(f"[^{int(piece)}]" if index % 2 else escaped(piece) for index, piece in enumerate(pieces))
    blocks = [f"# {in_markdown(' '.join(run['query'].split()))}", answer]
    for title, matches in _appendices(run, more_matches):
        blocks += [f"## {in_markdown(title)}", "\n".join(f"- {described(match)}" for match in matches)]
    blocks += [f"> Warning: {in_markdown(warning)}" for warning in run["report"]["warnings"]]
    blocks += [f"[^{int(name[5:-1])}]: {described(source)}" for name, source in sources.items() if source["is_cited"]]
    return "\n\n".join(blocks) + "\n"

"""A finished run as Markdown with footnotes, as CSV or as JSON. Documents' text stays text in each."""

import csv
import io
import json
import re
from collections.abc import Mapping, Sequence
from typing import Any
from urllib.parse import quote

from citewell.text.escaping import in_markdown, inert
from citewell.text.evidence import standing_in_words

_MARKER = re.compile(r" ?\[\[SRC:(\d+)\]\]")
_IN_A_URL = "%/:?#@!$&'()*+,;=[]"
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
        return in_markdown(" ".join(f"{place_of(source)}: “{source['evidence']['text']}”".split())) + home

    pieces = _MARKER.split(run["answer"])
    answer = "".join(f"[^{int(piece)}]" if index % 2 else in_markdown(piece) for index, piece in enumerate(pieces))
    blocks = [f"# {in_markdown(' '.join(run['query'].split()))}", answer]
    if more_matches:
        blocks += ["## Further matches", "\n".join(f"- {described(match)}" for match in more_matches)]
    blocks += [f"> Warning: {in_markdown(warning)}" for warning in run["report"]["warnings"]]
    blocks += [f"[^{int(name[5:-1])}]: {described(source)}" for name, source in sources.items() if source["is_cited"]]
    return "\n\n".join(blocks) + "\n"

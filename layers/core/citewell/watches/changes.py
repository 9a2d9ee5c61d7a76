"""What a `watch.changed` event says: a run's cited files against the baseline."""

from collections.abc import Mapping, Sequence
from typing import Any

from pydantic_core import to_json

from citewell.watches.watch import Watch

Json = dict[str, Any]

_MAX_ANSWER_CHARS = 20_000
_SHORT_QUOTE_CHARS = 200
_MAX_BYTES = 300_000
"""An event, and the delivery that carries it, must each fit one item of the table."""


def cited_in(result: Mapping[str, Any]) -> dict[str, Json]:
    """Each cited file with its best quote, by path. A list that is too long for `sources` goes on beside them."""
    cited = [source for source in (result.get("sources") or {}).values() if source["is_cited"]]
    files: dict[str, Json] = {}
    for source in (*cited, *result.get("more_matches", ())):
        if source["file_id"]:
            file = {"file_id": source["file_id"], "path": source["path"], "quote": source["evidence"]["text"]}
            home = {"source_url": source["source_url"]} if source.get("source_url") else {}
            files.setdefault(source["path"], file | home)
    return files


def event_data(watch: Watch, answer: str, added: Sequence[Json], removed: Sequence[str]) -> Json:
    """Where it would be too large, quotes are cut first, and then the lists, which `omitted` then says."""
    if len(answer) > _MAX_ANSWER_CHARS:
        answer = f"{answer[:_MAX_ANSWER_CHARS].rpartition(' ')[0]} … The run has the rest."
    data: Json = {"watch_id": watch.id, "name": watch.name, "answer": answer, "added": added, "removed": removed}
    if not _fits(data):
        data["added"] = [file | {"quote": file["quote"][:_SHORT_QUOTE_CHARS]} for file in added]
    while not _fits(data):
        most = max(len(data["added"]), len(data["removed"])) * 4 // 5
        omitted = {"added": max(len(added) - most, 0), "removed": max(len(removed) - most, 0)}
        data |= {"added": data["added"][:most], "removed": data["removed"][:most], "omitted": omitted}
    return data


def _fits(data: Json) -> bool:
    # A delivery keeps its body as a string, where the escapes are escaped again.
    return len(to_json(to_json(data).decode())) <= _MAX_BYTES

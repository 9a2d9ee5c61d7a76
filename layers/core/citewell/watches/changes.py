"""What a `watch.changed` event says: a run's cited files against the baseline. Nothing here reads or writes."""

import hashlib
import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from pydantic_core import to_json

from citewell.library.files.file import File
from citewell.research.modes.catalog import MODES
from citewell.research.runs.run import Run
from citewell.search.filters import matcher
from citewell.watches.baseline import Baseline, Mark
from citewell.watches.watch import Watch

Json = dict[str, Any]

_MAX_ANSWER_CHARS = 20_000
_SHORT_QUOTE_CHARS = 200
_MOST_QUOTE_DIGESTS = 8
_MAX_BYTES = 300_000
"""An event, and the delivery that carries it, must each fit one item of the table."""


class News(NamedTuple):
    added: list[Json]
    changed: list[Json]
    removed: list[str]


class Said:
    """What a run's result says of each file that it cites."""

    def __init__(self, result: Mapping[str, Any], rows: Iterable[Json]) -> None:
        """`rows` are all those of its table. The result itself holds only the first."""
        sources, report = result.get("sources") or {}, result.get("report") or {}
        self.cited: dict[str, list[Json]] = defaultdict(list)
        """The sources of each path, best first."""
        # A list that is too long for `sources` goes on beside them.
        for source in (*(one for one in sources.values() if one["is_cited"]), *result.get("more_matches", ())):
            if source["file_id"]:
                self.cited[source["path"]].append(source)
        short, computed = report.get("short_answer") or {}, report.get("computed") or {}
        stated = [short.get("text"), report.get("yes_no"), *map(computed.get, ("value", "unit", "groups"))]
        self.answer = _digest(stated) if any(part is not None for part in stated) else ""
        self._deciding = [sources[key] for key in (short.get("source"), *computed.get("sources", ())) if key in sources]
        self.themes = [section for section in report.get("sections") or () if section["kind"] == "theme"]
        if report.get("sections"):
            # Which of a theme's files are quoted varies from run to run, and is no news.
            self.cited |= {match["path"]: [match] for match in result.get("more_matches", ())}
        self.held = set(self.cited)
        self.is_unfinished = bool((result.get("table") or {}).get("files_left"))
        self._rows: dict[str, str] = {}
        for row in rows:
            path, cells = row["path"], row["cells"].values()
            self._rows[path] = _digest([cell and (cell["value"], cell.get("unit")) for cell in cells])
            if path not in self.held and (quotes := [quote for cell in cells if cell for quote in cell["quotes"]]):
                self.cited[path] = [{"file_id": row["file_id"], "path": path, "evidence": quote} for quote in quotes]

    def mark(self, path: str, content: str) -> Mark:
        sources = self.cited[path]
        quotes = tuple(sorted(set(map(_quote_digest, sources))))
        quotes = quotes if len(quotes) <= _MOST_QUOTE_DIGESTS else (_digest(quotes),)
        return Mark(sources[0]["file_id"], content, self._rows.get(path, self.answer), quotes)

    def decides(self, path: str) -> bool:
        """Whether its mark's value comes from this file."""
        return path in self._rows or not self._deciding or any(one["path"] == path for one in self._deciding)

    def entry(self, path: str, known: tuple[str, ...] = ()) -> Json:
        """With a quote that is not among the `known`, if there is one."""
        source = min(self.cited[path], key=lambda one: (_quote_digest(one) in known, one not in self._deciding))
        home = {"source_url": source["source_url"]} if source.get("source_url") else {}
        return {"file_id": source["file_id"], "path": path, "quote": source["evidence"]["text"], **home}


def compare(
    watch: Watch, before: Baseline, said: Said, files: Mapping[str, File], run: Run | None
) -> tuple[News, Baseline]:
    """The news and the next baseline. `files` are those now at the paths of both.

    A file that is the same, and was only outranked, stays in the baseline: it is no news when it goes or comes back.
    """
    began_at, ranks = (run.created_at, not MODES[run.mode].covers_every_file) if run else (math.inf, False)
    unsettled = {path for path, file in files.items() if file.in_progress or file.updated_at >= began_at}
    missed = unsettled & (before.keys() - said.cited.keys())
    # What ranks best while a file is being indexed is a stand-in for it. The next run tells what still differs.
    if missed and ranks:
        return News([], [], []), before
    news, after, in_scope = News([], [], []), Baseline(), matcher(watch.request.get("filter"))
    # Such a baseline lacks the rows that the result did not hold.
    is_format_1 = before and not any(mark.quotes for mark in before.values())
    for path, sources in said.cited.items():
        was, file = before.get(path), files.get(path)
        is_as_read = file and file.id == sources[0]["file_id"] and path not in unsettled
        now = after[path] = said.mark(path, _content(file) if file and is_as_read else was.content if was else "")
        if was is None:
            news.added.extend([] if is_format_1 and path not in said.held else [said.entry(path)])
        elif _is_edited(was, now.file_id, now.content if is_as_read else ""):
            if (now.quotes, now.value if said.decides(path) else was.value) != (was.quotes, was.value):
                news.changed.append(said.entry(path, was.quotes))
        elif was.value and now.value and was.value != now.value and said.decides(path):
            news.changed.append(said.entry(path))
    for path, was in before.items():
        if path in said.cited:
            continue
        file = files.get(path)
        stands = file and file.status == "ready" and in_scope(file.attributes())
        is_same = file and not _is_edited(was, file.id, _content(file))
        is_overruled = ranks and was.value and (said.answer not in ("", was.value) or not said.cited)
        if path in missed or (stands and (said.is_unfinished or is_same) and not is_overruled):
            after[path] = was
        else:
            news.removed.append(path)
    return news, after


def _is_edited(was: Mark, file_id: str, content: str) -> bool:
    return was.content != content if was.content and content else was.file_id != file_id


def _content(file: File) -> str:
    return file.sha256[:8]


def _quote_digest(source: Json) -> str:
    return _digest(source["evidence"]["text"].split())


def _digest(value: Any) -> str:
    return hashlib.sha256(to_json(value)).hexdigest()[:8]


def event_data(watch: Watch, answer: str, news: News, themes: Iterable[Json] = ()) -> Json:
    """Where it would be too large, quotes are cut first, and then the lists, which `omitted` then says."""
    if len(answer) > _MAX_ANSWER_CHARS:
        answer = f"{answer[:_MAX_ANSWER_CHARS].rpartition(' ')[0]} … The run has the rest."
    lists = news._asdict()
    data: Json = {"watch_id": watch.id, "name": watch.name, "answer": answer, **lists}
    added = {file["file_id"] for file in news.added}
    if counts := [
        {
            "title": one["title"][:_SHORT_QUOTE_CHARS],
            "files": len(one["file_ids"]),
            "added": len(added.intersection(one["file_ids"])),
        }
        for one in themes
    ]:
        data["themes"] = counts
    if not _fits(data):
        for name in ("added", "changed"):
            data[name] = [file | {"quote": file["quote"][:_SHORT_QUOTE_CHARS]} for file in lists[name]]
    while not _fits(data):
        most = max(len(data[name]) for name in lists) * 4 // 5
        data |= {name: data[name][:most] for name in lists}
        data["omitted"] = {name: len(whole) - len(data[name]) for name, whole in lists.items()}
    return data


def _fits(data: Json) -> bool:
    # A delivery keeps its body as a string, where the escapes are escaped again.
    return len(to_json(to_json(data).decode())) <= _MAX_BYTES

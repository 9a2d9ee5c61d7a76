"""Events as messages for a Slack incoming webhook.

A message is one `text` in Slack's mrkdwn. Slack splits a long one, and cuts it off at 40,000 characters.
"""

import re
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate
from typing import Any
from urllib.parse import quote

from pydantic_core import to_json

PAUSE_SECONDS = 1
"""Slack allows one message a second."""

_MAX_CHARS = 39_000
_QUOTE_CHARS, _ANSWER_CHARS = 280, 600
_LISTS = {"added": "new", "changed": "changed", "removed": "no longer cited"}
_MARKER = re.compile(r" ?\[\[SRC:\d+\]\]")
# Slack makes links of bare addresses, and programs that imitate it take @name for a mention.
_IN_A_PATH = re.compile(r"(?<=@)(?=\w)|(?<=:)(?=//)|(?<=\bwww)(?=\.)", re.IGNORECASE)
_IN_PROSE = re.compile(rf"{_IN_A_PATH.pattern}|(?<=\w)(?=\.[^\W\d_]{{2}})|(?<=#)(?=[^\W\d])", re.IGNORECASE)

Json = Mapping[str, Any]


def message(events: Sequence[Json]) -> str:
    """A delivery has one event, unless it was opened before its webhook took this format."""
    text = "\n\n".join(_digest(event) if event["type"] == "watch.changed" else _notice(event) for event in events)
    return to_json({"text": text[:_MAX_CHARS], "unfurl_links": False, "unfurl_media": False}).decode()


def _inert(text: str, live: re.Pattern[str] = _IN_PROSE) -> str:
    """On one line, with a space of no width wherever Slack would see a link or a mention."""
    text = live.sub("\u200b", " ".join(text.splitlines()))
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def _short(text: str, most: int) -> str:
    text = " ".join(text.split())
    return _inert(text if len(text) <= most else f"{textwrap.wrap(text[: most + 1], most)[0]}…")


def _notice(event: Json) -> str:
    data = event["data"]
    if event["type"] == "webhook.test":
        return f"A test from {_inert(event['cluster'])}. This webhook works."
    subject = data.get("path") or event["research_id"] or f"{data.get('type')} {event['job_id']}"
    cause = f" ({data['error_code']})" if "error_code" in data else ""
    where = f"{event['namespace']}/{event['collection']}: " if event["collection"] else ""
    return _inert(f"{where}{subject}: {data.get('status') or data.get('label')}{cause}", _IN_A_PATH)


def _digest(event: Json) -> str:
    """Every path has its place first. Links and quotes then take the room that is left, best file first."""
    data = event["data"]
    totals = {what: len(data.get(name, ())) + data.get("omitted", {}).get(name, 0) for name, what in _LISTS.items()}
    counts = [f"{count:,} {what}" for what, count in totals.items() if count]
    quoted = [*(("", file) for file in data["added"]), *(("Changed: ", file) for file in data.get("changed", ()))]
    where = f"{event['namespace']}/{event['collection']}"
    head = [f"*{_inert(data['name'], _IN_A_PATH)}* in {where}: {', '.join(counts) or 'nothing new'}"]
    if themes := data.get("themes"):
        head += [f"{_short(one['title'], _QUOTE_CHARS)}: {one['files']:,}{_growth(one['added'])}" for one in themes]
    elif opening := _MARKER.sub("", data["answer"]).removeprefix("## Overview\n\n").partition("\n\n")[0]:
        head.append(_short(opening, _ANSWER_CHARS))
    room = _MAX_CHARS - _size(head) - 100
    lines = _fitting((f"• {lead}{_inert(file['path'], _IN_A_PATH)}" for lead, file in quoted), room)
    tail = _fitting((f"• No longer cited: {_inert(path, _IN_A_PATH)}" for path in data["removed"]), room - _size(lines))
    room -= _size(lines) + _size(tail)
    for number, (lead, file) in enumerate(quoted[: len(lines)]):
        full = f"• {lead}{_linked(file)}\n> {_short(file['quote'], _QUOTE_CHARS)}"
        if (room := room - len(full) + len(lines[number])) < 0:
            break
        lines[number] = full
    left_out = sum(totals.values()) - len(lines) - len(tail)
    return "\n".join([*head, *lines, *tail, *([f"… and {left_out:,} more."] if left_out else [])])


def _growth(added: int) -> str:
    return f" ({added:,} new)" if added else ""


def _linked(file: Json) -> str:
    name, url = _inert(file["path"], _IN_A_PATH), file.get("source_url") or ""
    if not url.startswith(("https://", "http://")):
        return name
    return f"<{quote(url, safe='%/:?#@!$&()*+,;=[]').replace('&', '&amp;')}|{name}>"


def _size(lines: Iterable[str]) -> int:
    return sum(len(line) + 1 for line in lines)


def _fitting(lines: Iterable[str], room: int) -> list[str]:
    wanted = list(lines)
    return [line for line, end in zip(wanted, accumulate(len(line) + 1 for line in wanted), strict=True) if end <= room]

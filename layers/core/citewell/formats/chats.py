"""Chat exports in JSON, such as Slack's, Teams', Discord's and Telegram's, as a line for each message."""

import html
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import accumulate
from typing import Any

from citewell.formats.draft import Draft, one_line
from citewell.formats.exchanges import exchanges
from citewell.text.speech import Turn

Record = dict[str, Any]

# Where exports keep each part of a message, best first.
_WORDS = ("text", "content", "body", "message")
_SPEAKERS = (
    *("user_profile", "author", "from", "sender", "creator", "sender_name", "user_name", "username", "speaker"),
    *("bot_profile", "user", "name", "role"),
)
_NAMES = ("real_name", "displayName", "display_name", "nickname", "name", "username", "user", "application")
_TIMES = ("ts", "timestamp", "timestamp_ms", "createdDateTime", "created_date", "created_at", "date", "time")
_THREADS = ("thread_ts", "replyToId", "reply_to_message_id", "topic_id", "thread_id")
_ENCLOSURES = ("subject", "attachments", "files", "embeds", "attached_files", "file_name")
_ENCLOSED = ("title", "pretext", "text", "description", "value", "name", "fileName", "original_name", "fields")
_MENTION = re.compile(r"<([@#!]?)((?<=[@#!])[^<>|\s]+|(?:https?|mailto):[^<>|\s]+)(?:\|([^<>]*))?>")


def is_chat(records: Any, key: str = "") -> bool:
    """Other records have an author, a text and a date too. These say that they are messages, or hold nothing else."""
    if not (isinstance(records, list) and records and all(isinstance(record, dict) for record in records)):
        return False
    said = [record for record in records if _first(record, _WORDS) and _first(record, _SPEAKERS)]
    if len(said) < len(records) / 2:
        return False
    parts = {*_WORDS, *_SPEAKERS, *_TIMES, *_THREADS}
    if all("message" in (each.get("type"), each.get("messageType")) or "client_msg_id" in each for each in said):
        return True
    is_bare = all(parts.issuperset(each) and not {"name", "body"} & set(each) for each in said)
    return is_bare or (key == "messages" and not any({"to", "subject"} & set(each) for each in said))


def write_chat(records: list[Record], draft: Draft) -> None:
    """Replies follow the message that began their thread, as they do on the screen."""
    names = {each["user"]: _speaker(each) for each in records if each.get("user_profile") and "user" in each}
    threads: dict[str, list[tuple[str, str, str]]] = {}
    for number, record in enumerate(records):
        thread = threads.get(parent := str(_first(record, _THREADS) or f"#{number}"), [])
        threads[parent] = threads[str(record.get("id") or record.get("ts") or parent)] = thread
        speaker = _speaker(record)
        if words := " ".join(filter(None, _said(record, names))):
            thread.append((names.get(speaker, speaker), _time(_first(record, _TIMES)), words))
    loose: list[tuple[str, str, str]] = []
    for thread in {id(thread): thread for thread in threads.values()}.values():
        if len(thread) > 1:
            _write(loose, draft)
            _write(thread, draft, is_thread=True)
            loose = []
        else:
            loose += thread
    _write(loose, draft)


def _write(messages: list[tuple[str, str, str]], draft: Draft, *, is_thread: bool = False) -> None:
    lines = [f"{speaker or 'Someone'}{time and f' ({time})'}: {words}" for speaker, time, words in messages]
    starts = accumulate((len(line) + 1 for line in lines), initial=0)
    turns = [Turn(at, at + len(line), who, line) for at, line, (who, _, _) in zip(starts, lines, messages)]  # noqa: B905
    for exchange in [turns] if is_thread else exchanges(turns):
        draft.paragraph("\n".join(turn.words for turn in exchange), whole=True)


def _first(record: Record, keys: tuple[str, ...]) -> Any:
    return next(filter(None, map(record.get, keys)), None)


def _speaker(record: Record) -> str:
    speaker = _first(record, _SPEAKERS)
    while isinstance(speaker, dict):
        speaker = _first(speaker, _NAMES)
    return one_line(str(speaker or ""))


def _time(value: Any) -> str:
    text = str(value or "")
    if re.fullmatch(r"\d{10}(\d{3}|\.\d+)?", text):
        return datetime.fromtimestamp(int(text[:10]), UTC).strftime("%Y-%m-%d %H:%M UTC")
    return re.sub(r"(?<=\d)T(\d\d:\d\d)[:.\d]*", r" \1", text).replace("Z", " UTC")


def _said(record: Record, names: dict[str, str]) -> Iterator[str]:
    def mention(found: re.Match[str]) -> str:
        if found[1]:
            return found[1].replace("!", "@") + (found[3] or names.get(found[2], found[2]))
        return f"{found[3]} ({found[2]})" if found[3] and found[3] not in found[2] else found[2]

    yield one_line(html.unescape(_MENTION.sub(mention, _flat(_first(record, _WORDS), _WORDS, ""))))
    for key in _ENCLOSURES:
        if enclosed := one_line(_flat(record.get(key), _ENCLOSED, " ")):
            yield f"[{enclosed}]"


def _flat(value: Any, keys: tuple[str, ...], gap: str) -> str:
    if isinstance(value, dict) and value.get("contentType") == "html":
        return re.sub(r"<[^<>]*>", "", re.sub(r"<(?=br|/p|/div|/li|/td)", " <", str(value.get("content") or "")))
    if isinstance(value, dict):
        value = [value.get(key) for key in keys]
    if isinstance(value, list):
        return gap.join(_flat(member, keys, gap) for member in value)
    return value if isinstance(value, str) else ""

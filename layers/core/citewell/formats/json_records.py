"""JSON and JSON Lines, written as `path: value` so that escapes are undone and each value keeps its name."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, groupby, islice
from typing import Any

from citewell.formats.catalog import LIMITS, require_within
from citewell.formats.chats import is_chat, write_chat
from citewell.formats.draft import Draft, one_line
from citewell.formats.passages import TARGET_CHARS
from citewell.formats.table_cells import KeptTable

_MAX_PATH_CHARS = 200
_MAX_COLUMNS = 60
_FEW = 3
_SPACE = re.compile(r"[\s\x1e]*")
_ENCODED = re.compile(
    r"(?=[^a-z]*+[a-z])(?=\D*+\d)(?=[^A-Z]*+[A-Z])(?:[A-Za-z0-9+/]{60,}+\r?\n?)++(?<=.{500})[A-Za-z0-9+/]*+=*\s*",
    re.DOTALL,
)
# Numbers stay as they were written.
_decoder = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str, strict=False)


def read(text: str, draft: Draft) -> None:
    """What is not valid JSON, such as a file with comments or a line cut short, is kept as text."""
    if len(text) > LIMITS["max_text_chars"] / 20:
        _require_within_limits(text)
    position, records = 0, _Records(draft)
    while (position := _skip_space(text, position)) < len(text):
        try:
            value, position = _decoder.raw_decode(text, position)
        except json.JSONDecodeError as error:
            draft.warnings.append(f"Line {error.lineno} is not valid JSON, so part of the file was read as text.")
            _read_by_line(text[position:], draft)
            return
        if isinstance(value, list) and all(map(_is_flat, value)) and not is_chat(value):
            for record in value:
                records.write(record)
        elif _is_flat(value):
            records.write(value)
        elif (
            isinstance(value, dict)
            and not any(is_chat(member, key) for key, member in value.items())
            and (lists := _lists_in(value))
        ):
            _write({key: member for key, member in value.items() if key not in lists}, draft)
            for key in lists:
                listed = _Records(draft, key)
                for record in value[key]:
                    listed.write(record)
        else:
            _write_value(value, draft)


class _Records:
    """Objects of plain values, one after another, are the rows of a table."""

    def __init__(self, draft: Draft, path: str = "") -> None:
        self._draft = draft
        self._path = path
        self._table: KeptTable | None = None

    def write(self, record: dict[str, Any]) -> None:
        self._table = self._table or self._draft.table([], self._path)
        span = self._draft.row(" | ".join(filter(None, _fields(record, self._path, 1))))
        self._table.add_named(
            {name: one_line(_shown(value)) for name, value in _leaves(record) if value is not None}, *span
        )


def _leaves(record: dict[str, Any], path: str = "") -> Iterator[tuple[str, Any]]:
    for key, member in record.items():
        if isinstance(member, dict):
            yield from _leaves(member, f"{path}{key}.")
        else:
            yield path + key, ", ".join(map(_shown, member)) if isinstance(member, list) else member


def _is_flat(value: Any, depth: int = 0) -> bool:
    """An object with no list of objects in it, that is no map of records either."""
    if not isinstance(value, dict) or depth > 2 or len(value) > _MAX_COLUMNS:
        return False
    inner = [member for member in value.values() if isinstance(member, dict | list)]
    return (bool(depth) or len(inner) < len(value)) and all(
        _is_flat(one, depth + 1) if isinstance(one, dict) else not any(isinstance(item, dict | list) for item in one)
        for one in inner
    )


def _lists_in(value: dict[str, Any]) -> list[str]:
    """The keys of its lists of records, as an API wraps them."""
    lists = ((key, member) for key, member in value.items() if isinstance(member, list) and len(member) > _FEW)
    return [key for key, member in lists if all(map(_is_flat, member))]


def _require_within_limits(text: str) -> None:
    """Measures a large file in a fraction of the time that writing it takes."""
    position = total = passages = 0
    with suppress(json.JSONDecodeError):
        while (position := _skip_space(text, position)) < len(text):
            value, position = _decoder.raw_decode(text, position)
            for record in (value if not is_chat(value) else ()) if isinstance(value, list) else [value]:
                size = _size(record, 0)
                total += size
                # No passage holds two such records.
                passages += size > TARGET_CHARS / 2 + len(" | ")
                require_within("max_text_chars", total)
                require_within("max_passages", passages)


def _size(value: Any, path: int) -> int:
    """No more than the characters of its fields, under a path of that length."""
    if isinstance(value, dict):
        members = (item for item in value.items() if not (type(item[1]) is list and is_chat(item[1], item[0])))
        return sum([_size(member, min(path + len(key) + bool(path), _MAX_PATH_CHARS)) for key, member in members])
    if isinstance(value, list):
        return sum([_size(member, path if isinstance(member, dict) else 0) for member in value])
    words = len(value) if isinstance(value, str) and not (len(value) > 500 and " " not in value[:500]) else 1
    return words and words + (path and path + len(": | "))


def _write_value(value: Any, draft: Draft) -> None:
    members = value if isinstance(value, dict) else {"": value}
    chats = {key: member for key, member in members.items() if is_chat(member, key)}
    _write({key: member for key, member in members.items() if key not in chats} if chats else value, draft)
    for messages in chats.values():
        write_chat(messages, draft)


def _skip_space(text: str, position: int) -> int:
    space = _SPACE.match(text, position)
    return space.end() if space else position


def _read_by_line(text: str, draft: Draft) -> None:
    for line in re.split(r"[\r\n]+", text):
        try:
            _write(_decoder.decode(line), draft)
        except json.JSONDecodeError:
            draft.paragraph(line, tight=True)


def _write(value: Any, draft: Draft) -> None:
    """A paragraph for each record. A small object is one record, whatever it holds."""
    fields = _fields(value, "", 0)
    head = list(islice(fields, TARGET_CHARS))
    if isinstance(value, dict) and sum(len(field or " ") for field in head) < TARGET_CHARS:
        head = list(filter(None, head))
    for is_record, record in groupby(chain(head, fields), bool):
        if is_record:
            draft.paragraph(" | ".join(filter(None, record)))


def _fields(value: Any, path: str, depth: int) -> Iterator[str | None]:
    """Each value with its path, and None between the records of a list or map."""
    require_within("max_nesting", depth)
    if isinstance(value, dict):
        is_map = all(isinstance(member, dict) for member in value.values())
        for key, member in value.items():
            yield from _fields(member, (f"{path}.{key}" if path else key)[-_MAX_PATH_CHARS:], depth + 1)
            if is_map and depth < 2:
                yield None
    elif isinstance(value, list) and any(isinstance(member, dict | list) for member in value):
        for member in value:
            # A list inside a record stays with it.
            if depth < 2:
                yield None
            yield from _fields(member, path, depth + 1)
    elif shown := ", ".join(map(_shown, value if isinstance(value, list) else [value])):
        yield f"{path}: {shown}" if path else shown


def _shown(value: str | bool | None) -> str:
    if isinstance(value, str):
        return "[encoded file]" if _ENCODED.fullmatch(value) else value
    return json.dumps(value)

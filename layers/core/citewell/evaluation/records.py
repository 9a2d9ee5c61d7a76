"""Reads the files that people label questions in."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from citewell.errors import InvalidRequest
from citewell.formats.encoding import decode

# Between objects: blank lines, comments, code fences, and the brackets and commas of a file that is one JSON array.
_BETWEEN = re.compile(r"(?:[\s,\[\]\ufeff\x1a]+|(?:#|//|```).*)*")


class Record(NamedTuple):
    """One JSON object. Its fields' names are matched in any letter case."""

    file: Path
    line: int
    fields: dict[str, Any]

    def problem(self, cause: str) -> InvalidRequest:
        return InvalidRequest(f"{self.file}, line {self.line}: {cause}")

    def get(self, *names: str) -> Any:
        return next((self.fields[name] for name in names if self.fields.get(name) is not None), None)

    def text(self, *names: str) -> str:
        value = self.get(*names)
        if not isinstance(value, str | int | float | None):
            raise self.problem(f"`{names[0]}` must be a string.")
        return _spelled(value)

    def texts(self, *names: str) -> list[str] | None:
        """One value counts as a list of one. None means that the field is missing."""
        value = self.get(*names)
        values = value if isinstance(value, list) else [value]
        if any(isinstance(one, list | dict) for one in values):
            raise self.problem(f"`{names[0]}` must be a string or a list of strings.")
        return None if value is None else [text for one in values if (text := _spelled(one).strip())]


def _spelled(value: str | float | None) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "" if value is None else str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def text_of(file: Path) -> str:
    if not file.is_file():
        raise InvalidRequest(f"{file} does not exist.")
    data = file.read_bytes()
    text = decode(data) if data else ""
    if text is None:
        raise InvalidRequest(f"{file} is not a text file. If it is compressed, unpack it first.")
    return re.sub(r"\r\n?", "\n", text)


def records_in(file: Path) -> Iterator[Record]:
    """JSON Lines, also when an editor has spread the objects over several lines."""
    text, decoder = text_of(file), json.JSONDecoder(strict=False)
    line, start, end = 1, 0, 0
    while (between := _BETWEEN.match(text, end)) and between.end() < len(text):
        line += text.count("\n", start, between.end())
        start = between.end()
        try:
            fields, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            raise Record(file, line, {}).problem(f"this is not valid JSON ({error}).") from None
        if not isinstance(fields, dict):
            raise Record(file, line, {}).problem('expected an object, such as {"query": "…", "files": ["a.md"]}.')
        yield Record(file, line, {name.strip().lower(): value for name, value in fields.items()})

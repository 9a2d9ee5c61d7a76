"""Putting users' text into a prompt as data, keeping a prompt inside the context window, and reading verdicts back."""

import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple, TypeVar

from citewell.text.evidence import Evidence
from citewell.text.speech import as_speech

_BYTES_PER_TOKEN = 3
_FENCE_OR_CONTROL_TOKEN = re.compile(r"<(?=\s*/?\s*(?:source|question|passage|searched)\b|\|)", re.IGNORECASE)
_MARKER = re.compile(r"\[+\s*(SRC\s*:[^\[\]\n]{0,80})\]+", re.IGNORECASE)

T = TypeVar("T")


def instructions(module_file: str, name: str) -> str:
    """The prompt in the text file `name`, beside the module that sends it."""
    return Path(module_file).with_name(name).read_text(encoding="utf-8")


def tokens(text: str) -> int:
    """An estimate that errs high for most text. Endpoints do not publish their tokenizers."""
    return len(text.encode()) // _BYTES_PER_TOKEN + 1


def as_data(text: str) -> str:
    """Text that can neither close its fence, nor pass for a citation marker or a chat template's control token."""
    return _MARKER.sub(r"(\1)", _FENCE_OR_CONTROL_TOKEN.sub("‹", text))


def fence(tag: str, text: str, label: str | int | None = None) -> str:
    opening = tag if label is None else f'{tag} id="{label}"'
    return f"<{opening}>\n{as_data(text)}\n</{tag}>\n"


def with_context(passage: Evidence) -> str:
    """A passage under the lines that say where it stands."""
    context = {
        "File": passage.path,
        "Web page": passage.url,
        "Title": passage.title,
        "Section": passage.section,
        "Sheet": passage.sheet,
        "Columns": passage.columns,
        "Standing": passage.standing_in_words,
    }
    return "".join(f"{name}: {value}\n" for name, value in context.items() if value) + "\n" + as_speech(passage.text)


def batches(items: Iterable[T], cost: Callable[[T], int], room: int, most: int) -> Iterator[list[T]]:
    """Runs of at most `most` items that fit `room`, in order. An item that is too large comes alone."""
    batch: list[T] = []
    used = 0
    for item in items:
        size = cost(item)
        if batch and (used + size > room or len(batch) == most):
            yield batch
            batch, used = [], 0
        batch.append(item)
        used += size
    if batch:
        yield batch


def pack(passages: Iterable[Evidence], room: int) -> list[Evidence]:
    """The first distinct passages that fit `room` once fenced. Those that the injection scan flagged stay out."""
    packed: dict[tuple[str, int, int], Evidence] = {}
    for passage in passages:
        key = passage.origin, passage.start, passage.end
        size = tokens(fence("source", with_context(passage), "[[SRC:0000]]"))
        if not passage.flagged and key not in packed and size <= room:
            packed[key] = passage
            room -= size
    return list(packed.values())


_LINE = re.compile(r"^[^\w\n]*(?:[a-z]+[^\w\n]+){0,2}(\d{1,4})[^\w\n]+(yes|no)\b(.*)$", re.IGNORECASE | re.MULTILINE)


class Verdict(NamedTuple):
    yes: bool
    quote: str


def verdicts(reply: str) -> dict[int, Verdict]:
    """By number. A text that the model skipped has no entry, so silence is never taken for a no."""
    return {
        int(number): Verdict(word.lower() == "yes", rest.strip(" \t\r|:,-–—*\"'“”"))
        for number, word, rest in _LINE.findall(reply)
    }

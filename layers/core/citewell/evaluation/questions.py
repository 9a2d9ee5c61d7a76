"""A labelled question, and a JSON Lines file of them."""

import unicodedata
from dataclasses import dataclass, field
from pathlib import Path

from citewell.evaluation.records import Record, records_in


@dataclass(frozen=True)
class Question:
    id: str
    query: str
    paths: list[str] | None
    """The files that answer it. Empty when none does, and None when that is not labelled."""
    answers: list[str] = field(default_factory=list)
    principals: list[str] | None = None
    is_phrase: bool = False
    """Its `answers` are words that the quote must have, and not a short answer."""
    pages: list[int] = field(default_factory=list)
    history: list[str] = field(default_factory=list)
    """The questions that were asked before it."""


def query_in(record: Record) -> str:
    if query := record.text("query", "question", "text").strip():
        return query
    raise record.problem(f"`query` is missing or empty. Its fields are: {', '.join(record.fields) or 'none'}.")


def answers_in(record: Record) -> list[str]:
    names = ("answers", "answer", "phrase")
    if isinstance(metadata := record.get("metadata"), dict) and record.get(*names) is None:
        record = record._replace(fields={name.lower(): value for name, value in metadata.items()})
    return record.texts(*names) or []


def read_questions(file: Path, *, labelled: bool) -> list[Question]:
    questions = []
    for record in records_in(file):
        query, answers = query_in(record), answers_in(record)
        paths = record.texts("files", "file", "paths", "path", "expected_files", "expected_paths", "expected")
        if labelled and paths is None and not answers:
            raise record.problem('there is neither `files` nor `answers`. If no file answers it, write "files": [].')
        pages = record.texts("pages", "page") or []
        if not all(page.isdecimal() for page in pages):
            raise record.problem("`pages` must be a list of page numbers.")
        questions.append(
            Question(
                id=record.text("id", "_id") or f"on line {record.line}",
                query=query,
                paths=paths and list(dict.fromkeys(map(_as_stored, paths))),
                answers=answers,
                principals=record.texts("principals"),
                is_phrase=record.get("phrase") is not None and record.get("answers", "answer") is None,
                pages=list(map(int, pages)),
                history=record.texts("history", "earlier") or [],
            )
        )
    return questions


def _as_stored(path: str) -> str:
    parts = unicodedata.normalize("NFC", path).replace("\\", "/").split("/")
    return "/" + "/".join(part for part in parts if part not in ("", "."))

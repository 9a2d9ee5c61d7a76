"""The public data sets, as {path: content} and questions."""

import json
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from tests.shared_data import shared


class Question(NamedTuple):
    text: str
    paths: set[str]
    phrase: str = ""
    answers: tuple[str, ...] = ()


def _rows(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def corpus(name, titles=True):
    return {
        f"/{row['_id']}.md": f"# {row['title']}\n\n{row['text']}" if titles else row["text"]
        for row in _rows(shared(name) / "corpus.jsonl")
    }


def questions(name):
    relevant = defaultdict(set)
    for line in (shared(name) / "qrels.tsv").read_text().splitlines()[1:]:
        query, document, _ = line.split("\t")
        relevant[query].add(f"/{document}.md")
    return [
        Question(row["text"], relevant[row["_id"]], answers=tuple(row.get("metadata", {}).get("answers", ())))
        for row in _rows(shared(name) / "queries.jsonl")
    ]


def chains():
    """Our model-labelled questions that need two to four of HotpotQA's paragraphs."""
    rows = _rows(Path(__file__).with_name("sets") / "chains/questions.jsonl")
    return [
        Question(row["query"], {f"/{path}" for path in row["files"]}, answers=tuple(row["answers"])) for row in rows
    ]


def incident_reports():
    root = shared("jupyterhub-incidents") / "files"
    return {f"/{path.relative_to(root)}": path.read_bytes() for path in sorted(root.rglob("*.*")) if path.is_file()}


def incident_questions(ours=False):
    """The set's own eight, or our model-labelled further ones."""
    own = shared("jupyterhub-incidents") / "questions.jsonl"
    rows = _rows(Path(__file__).with_name("incident_questions.jsonl") if ours else own)
    return [Question(row["query"], {f"/{path}" for path in row["files"]}, row["phrase"]) for row in rows]

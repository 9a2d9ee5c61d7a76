"""Collections with "find every…" questions, each split into those that weights are fitted on and those held out."""

import html
from pathlib import Path
from typing import NamedTuple

from tests.quality import causes, public_sets
from tests.quality.public_sets import Question

SETS = Path(__file__).with_name("sets") / "causes"


class Trial(NamedTuple):
    name: str
    files: dict[str, str | bytes]
    fitted: list[Question]
    held_out: list[Question]


def _trial(name, rows, questions, *, fitted):
    """Takes (labels, text) for each file, and {question: label}. `fitted` slices the questions."""
    files = {f"/{number}.md": text for number, (_, text) in enumerate(rows)}
    asked = [
        Question(text, {f"/{number}.md" for number, (labels, _) in enumerate(rows) if label in labels})
        for text, label in questions.items()
    ]
    return Trial(name, files, asked[fitted], [question for question in asked if question not in asked[fitted]])


ALL, NONE, EVERY_OTHER = slice(None), slice(0), slice(None, None, 2)


def _headed(path):
    """{heading: the lines under it}."""
    sections = (section.strip().splitlines() for section in path.read_text().split("\n## ")[1:])
    return {heading: lines for heading, *lines in sections}


def written(name):
    """Reports that were each written alone, with no title."""
    reports = _headed(SETS / f"{name}.txt")
    rows = [([question], text) for question, texts in reports.items() for text in texts]
    return _trial(name, rows, {question: question for question in reports}, fitted=ALL if name == "claims" else NONE)


def generated(name, total=300):
    rows = [([kind], text) for kind, text in causes.written(name, total)]
    questions = {text: kind for kind, (texts, *_) in causes.SETS[name][0].items() for text in texts}
    return _trial(name, rows, questions, fitted=ALL if name in ("outages", "parcels") else NONE)


def accidents():
    questions = public_sets.questions("osha-accidents")
    return Trial("osha-accidents", public_sets.corpus("osha-accidents"), questions[::2], questions[1::2])


def incidents():
    files = public_sets.incident_reports()
    questions = [
        Question(text, {path for path in files if any(part in path for part in parts)})
        for text, parts in _headed(SETS / "incidents.txt").items()
    ]
    return Trial("incidents", files, questions[::2], questions[1::2])


def reuters(folder):
    """`folder` has the ApteMod part of Reuters-21578, laid out as NLTK's `reuters` corpus is."""
    rows = []
    for name, *labels in map(str.split, (folder / "cats.txt").read_text().splitlines()):
        title, _, body = html.unescape((folder / name).read_text("latin-1")).partition("\n")
        rows.append((labels, f"# {title}\n\n{' '.join(body.split())}"))
    topics = (line.split(" ", 1) for line in _headed(SETS / "reuters.txt")["Topics"])
    return _trial("reuters", rows, {f"Find every story about {words}.": label for label, words in topics}, fitted=EVERY_OTHER)

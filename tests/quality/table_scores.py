"""Scores tables against labels: F1 over (file, column, value), where each member of a list is a value."""

import json
import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import yaml

from citewell.research.modes.table.cells import cell_of
from citewell.research.modes.table.reading.local import read_cell
from citewell.research.modes.table.reading.paper import Desk
from citewell.research.modes.table.values import comparable
from citewell.research.plans.columns import Column
from citewell.text.figures import figures_in
from citewell.text.folding import plain
from citewell.work.budget import Budget
from tests.quality import causes
from tests.shared_data import ROOT

HALVES = {"tuning": 0, "held out": 1}
_SPELLINGS = {"incorporated": "inc", "limited": "ltd", "corporation": "corp", "company": "co"}


class Labelled(NamedTuple):
    columns: list[dict]
    files: dict[str, str | bytes]
    expected: dict[str, dict[str, list]]


def _half(items, half):
    return list(items) if half is None else list(items)[HALVES[half] :: 2]


def _labelled(name, half, file_of):
    """`file_of` gives the path, the content and the expected values of one entry of the set's `files`."""
    listed = yaml.safe_load((Path(__file__).parent / "tables" / f"{name}.yaml").read_text())
    entries = listed["files"].items() if isinstance(listed["files"], dict) else enumerate(listed["files"])
    files = [file_of(*entry) for entry in _half(entries, half)]
    expected = {
        path: {name: value if isinstance(value, list) else [value] for name, value in values.items()}
        for path, _, values in files
    }
    return Labelled(listed["columns"], {path: content for path, content, _ in files}, expected)


def invented(name, half=None):
    return _labelled(name, half, lambda number, file: (f"/{number:02}.md", file["text"], file["expect"]))


def outages(half=None):
    folder = ROOT / "jupyterhub-incidents" / "files"
    return _labelled(
        "outages", half, lambda name, values: (f"/{Path(name).name}", (folder / name).read_bytes(), values)
    )


def narratives(half=None):
    texts = _narratives()
    return _labelled("narratives", half, lambda number, values: (f"/{number}.md", texts[number], values))


def kinds(half=None):
    """Short reports in many wordings, with a set's kinds as one-word options. The last kind is not among them."""
    asked = {"outages": "What caused the incident?", "parcels": "What is the complaint about?"}
    asked |= {"faults": "What caused the incident?", "tickets": "What is the problem?"}
    for name in asked if half is None else list(asked)[2 * HALVES[half] :][:2]:
        options = list(causes.SETS[name][0])[:-1]
        reports = {f"/{number:02}.md": report for number, report in enumerate(causes.written(name, 40))}
        yield Labelled(
            [{"name": "kind", "type": "choice", "question": asked[name], "options": options}],
            {path: text for path, (_, text) in reports.items()},
            {path: {"kind": [kind] if kind in options else []} for path, (kind, _) in reports.items()},
        )


def _narratives():
    rows = map(json.loads, (ROOT / "osha-accidents" / "corpus.jsonl").read_text().splitlines())
    return {row["_id"]: f"# {row['title']}\n\n{row['text']}" for row in rows}


def agreements(half=None):
    """In order of name, every second file is held out."""
    folder = ROOT / "agreements"
    rows = sorted(map(json.loads, (folder / "expected.jsonl").read_text().splitlines()), key=lambda row: row["file"])
    expected = {f"/{row.pop('file')}": row for row in _half(rows, half)}
    for row in expected.values():
        row["term"] = [next((one.iso for one in figures_in(term) if hasattr(one, "iso")), term) for term in row["term"]]
    files = {path: (folder / "files" / path[1:]).read_bytes() for path in expected}
    return Labelled(json.loads((folder / "columns.json").read_text()), files, expected)


def accidents(half=None, count=160):
    """Narratives from all over the set, with their kind as a choice."""
    folder = ROOT / "osha-accidents"
    queries = map(json.loads, (folder / "queries.jsonl").read_text().splitlines())
    kinds = {query["_id"]: query["metadata"]["label"] for query in queries}
    judged = (line.split("\t") for line in (folder / "qrels.tsv").read_text().splitlines()[1:])
    labels = {document: kinds[query] for query, document, _ in judged}
    texts = [(number, text) for number, text in _narratives().items() if number in labels]
    texts = dict(_half(texts[:: len(texts) // count][:count], half))
    column = {
        "name": "kind",
        "type": "choice",
        "question": "What kind of accident was it?",
        "options": [*kinds.values()],
    }
    expected = {f"/{number}.md": {"kind": [labels[number]]} for number in texts}
    return Labelled([column], dict(zip(expected, texts.values(), strict=True)), expected)


def held_out(*, public):
    """Each set's name with its held-out half. The public ones need their data."""
    half = "held out"
    if public:
        yield from ((made.__name__, made(half)) for made in (agreements, outages, narratives, accidents))
    else:
        yield from ((name, invented(name, half)) for name in ("incidents", "invoices", "offers"))
        yield from zip(("faults", "tickets"), kinds(half), strict=True)


def rows_of(labelled, view, read=read_cell):
    """Each path's cells, with no server. Every quote is checked on the way."""
    desk, rows = Desk(view, view.models, Budget()), {}
    for path in labelled.expected:
        paper, rows[path] = desk.open(path), {}
        for column in (Column(**column) for column in labelled.columns):
            found = read(paper, column)
            rows[path][column.name] = cell = found and cell_of(found, column, dict(enumerate(paper.passages)))
            assert not cell or cell["text"] in cell["quotes"][0]["text"]
    return rows


def normal(kind, value):
    """Without case, punctuation, an article, "State of" or the difference between Inc. and Incorporated."""
    if kind not in ("text", "list", "place", "parties"):
        return comparable(kind, str(value) if kind == "date" else value)
    words = plain(re.sub(r"[.'’]", "", str(value)).replace("&", " and "))
    words = re.sub(r"^(?:(?:the|an?|state of) )+", "", words)
    return " ".join(_SPELLINGS.get(word, word) for word in words.split())


def judged(labelled, rows):
    """For each value that was found or expected: its path and column, the value, its confidence, and if it is expected.

    The confidence is `None` for a value that was missed. `rows` has each path's cells.
    """
    for path, expected in labelled.expected.items():
        for column in labelled.columns:
            cell, kind = rows[path][column["name"]], column["type"]
            values = [] if cell is None else cell["value"] if kind == "list" else [cell["value"]]
            found, wanted = ({normal(kind, one) for one in some} for some in (values, expected.get(column["name"], ())))
            for value in found | wanted:
                yield path, column, value, cell["confidence"] if value in found else None, value in wanted


def by_status(labelled, rows):
    """How many cells of each status are right, and how many are not. A list must be right and whole."""
    wrong = {(path, c["name"]) for path, c, _, found, wanted in judged(labelled, rows) if found is None or not wanted}
    cells = ((path, name, cell) for path, row in rows.items() for name, cell in row.items() if cell)
    return Counter((cell["status"], (path, name) not in wrong) for path, name, cell in cells)


def scores(verdicts):
    """Precision, recall and F1, in percent."""
    counts = Counter((confidence is not None, wanted) for *_, confidence, wanted in verdicts)
    right, wrong, missed = counts[True, True], counts[True, False], counts[False, True]
    return tuple(100 * right / max(whole, 1) for whole in (right + wrong, right + missed, right + (wrong + missed) / 2))

"""Right and wrong answers to questions on tables, in `standard` with no language model, printed as Markdown rows.

python -m benchmarks.computing [--tuning] [--show OUTCOMES] [SET ...]

Each public set is split in two by file, and `sheets` by position. Without --tuning it scores the held-out half.
"""

import argparse
import json
import tempfile
import zlib
from collections import Counter, defaultdict
from itertools import chain, islice
from pathlib import Path

import numpy as np

from citewell.models.catalog import Models
from citewell.settings import Settings
from tests.quality import ledgers, odd_tables, unseen_workbooks, workbooks
from tests.quality.figures import is_right, leading_value
from tests.quality.labelled import SETS, files_in
from tests.research.asking import ask
from tests.search.indexing import Index
from tests.shared_data import ROOT

SHEETS_TUNED_ON = 32


def questions_of(name, tuning):
    folder = SETS / name if name == "sheets" else ROOT / name
    rows = [json.loads(line) for line in (folder / "questions.jsonl").read_text().splitlines()]
    if name == "sheets":
        return rows[:SHEETS_TUNED_ON] if tuning else rows[SHEETS_TUNED_ON:]
    number = (lambda file: int(file[:3])) if name == "statements" else (lambda file: zlib.crc32(file.encode()))
    return [row for row in rows if number(row["files"][0]) % 2 != tuning]


def asked(index, name, tuning):
    """Each question with the view that it is asked of. Sheets stand among prose, and other files alone."""
    prose = files_in(Path(__file__).parents[1] / "examples/incidents")
    if name == "ledgers":
        view = index.view_of(prose | ledgers.FILES)
        yield from (({"query": query, "answer": answer}, view) for query, answer in ledgers.QUESTIONS.items())
    elif name == "workbooks":
        view = index.view_of(prose | workbooks.FILES | ({} if tuning else unseen_workbooks.FILES))
        questions = (workbooks if tuning else unseen_workbooks).QUESTIONS
        yield from (({"query": query, "answer": answer}, view) for query, answer in questions.items())
    elif name == "odd-tables":
        for case in odd_tables.TUNING if tuning else odd_tables.HELD_OUT:
            yield {"query": case.query, "answer": case.answer}, index.view_of({case.path: case.data})
    elif name == "sheets":
        view = index.view_of(prose | files_in(SETS / "sheets/files"))
        yield from ((question, view) for question in questions_of(name, tuning))
    else:
        by_file = defaultdict(list)
        for question in questions_of(name, tuning):
            by_file[question["files"][0]].append(question)
        for file, questions in by_file.items():
            view = index.view_of({f"/{file}": (ROOT / name / "files" / file).read_bytes()})
            yield from ((question, view) for question in questions)


def calibration_error(stated):
    """The mean gap between confidence and the share that is right, over bands of ten points."""
    bands = defaultdict(float)
    for confidence, right in stated:
        bands[int(10 * confidence)] += confidence - right
    return sum(map(abs, bands.values())) / len(stated)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=["sheets", "workbooks", "odd-tables", "statements", "wiki-tables"])
    parser.add_argument("--tuning", action="store_true")
    parser.add_argument("--show", default="", help="such as wrong,declined")
    parser.add_argument("--first", type=int, help="only so many questions of each set")
    options = parser.parse_args()
    print("| Set | Questions | Right | Wrong | Declined |\n|---|---|---|---|---|")
    stated = defaultdict(list)
    with tempfile.TemporaryDirectory() as folder:
        index = Index(Path(folder), Models(Settings()))
        for name in options.sets:
            counts = defaultdict(Counter)
            for question, view in islice(asked(index, name, options.tuning), options.first):
                reply = ask(view, question["query"])
                value = leading_value(reply)
                right = is_right(value, question["answer"], loosely=name == "statements")
                outcome = "right" if right else "declined" if value is None else "wrong"
                counts[f"{name} {question.get('kind', '')}".strip()][outcome] += 1
                if (computed := reply.findings.computed) and value is not None:
                    stated[name].append((computed.confidence, right))
                if outcome in options.show:
                    by = "tables" if reply.findings.computed else "reader"
                    print(outcome, by, question["query"], "=", question["answer"], "→", repr(reply.answer[:200]))
            for label, own in counts.items():
                shares = " | ".join(f"{100 * own[each] / own.total():.1f}" for each in ("right", "wrong", "declined"))
                print(f"| {label} | {own.total()} | {shares} |", flush=True)
    print(f"\n| Set | Computed | Confidence | Right | Calibration error | That of a constant 0.9 |\n{'|---' * 6}|")
    stated["All"] = list(chain(*stated.values()))
    for name, own in stated.items():
        constant = [(0.9, right) for _, right in own]
        figures = (*np.mean(own, axis=0), calibration_error(own), calibration_error(constant))
        print(f"| {name} | {len(own)} | {' | '.join(f'{100 * figure:.1f}' for figure in figures)} |")


if __name__ == "__main__":
    main()

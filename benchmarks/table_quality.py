"""Tables with no language model, on the halves that were not used to choose the method, as Markdown rows.

python -m benchmarks.table_quality

The baseline is the same reader model alone: its best span in the three likeliest passages and the first, among the
values of the column's type. Each column gets the cut-off that the labels say is best. It has no yes, no or choice.
"""

import tempfile
from collections import Counter
from pathlib import Path

from citewell.models.catalog import Models
from citewell.research.modes.table.cells import Found
from citewell.research.modes.table.reading.typed import PARSED, Context, Typed, values_in
from citewell.settings import Settings
from tests.quality.table_scores import by_status, held_out, judged, rows_of, scores
from tests.search.indexing import Index


def reader_alone(paper, column):
    """The confidence is the reader's margin."""
    numbers = list(dict.fromkeys([*paper.ranked(column)[:3], 0]))
    readings = paper.models.reader.read([(column.question, paper.passages[n].text) for n in numbers], paper.budget)
    spans = []
    for number, reading in zip(numbers, readings, strict=True):
        if column.type in PARSED:
            typed = (one for one in values_in(column, reading.text, Context()) if one.value is not None)
            spans += [(reading.margin(one.start, one.end), number, one) for one in typed]
        else:
            spans += [(margin, number, Typed(start, end, None)) for start, end, margin in reading.spans(2)]
    if not (best := sorted(spans, key=lambda span: -span[0])[: 2 if column.type == "list" else 1]):
        return None
    marks = sorted(paper.mark(number, one[:2]) for _, number, one in best)
    return Found(marks=marks, confidence=best[0][0], value=best[0][2].value)


def at_best(verdicts):
    def cut(least):
        kept = ((*one[:3], one[3] if one[3] is not None and one[3] >= least else None, one[4]) for one in verdicts)
        return [one for one in kept if one[3] is not None or one[4]]

    return max(
        (cut(one[3]) for one in verdicts if one[3] is not None), key=lambda kept: scores(kept)[2], default=verdicts
    )


def of(verdicts, column):
    return [one for one in verdicts if one[1] is column]


def report(name, labelled, view):
    rows = rows_of(labelled, view)
    ours = list(judged(labelled, rows))
    spanned = labelled._replace(columns=[c for c in labelled.columns if c["type"] not in ("boolean", "choice")])
    plain = list(judged(spanned, rows_of(spanned, view, reader_alone)))
    plain = [one for column in spanned.columns for one in at_best(of(plain, column))]
    same = [one for column in spanned.columns for one in of(ours, column)]
    lines = [(f"{name}, {len(labelled.expected)} files", ours, same, plain)]
    if name == "agreements":
        lines += [(c["name"], of(ours, c), of(ours, c), of(plain, c)) for c in labelled.columns]
    for label, own, comparable, other in lines:
        beside = f"{scores(comparable)[2]:.0f}, {scores(other)[2]:.0f}" if other else ""
        print(f"| {label} | {' | '.join(f'{score:.0f}' for score in scores(own))} | {beside} |", flush=True)
    return by_status(labelled, rows)


def main():
    print("| Set | Precision | Recall | F1 | F1 of the other types: ours, the reader alone |\n|---|---|---|---|---|")
    statuses = {}
    with tempfile.TemporaryDirectory() as folder:
        index = Index(Path(folder), Models(Settings()))
        for name, labelled in (*held_out(public=True), *held_out(public=False)):
            statuses[name] = report(name, labelled, index.view_of(labelled.files))
    for name, counts in (*statuses.items(), ("All", sum(statuses.values(), Counter()))):
        right = (
            f"{counts[one, True]} of {counts[one, True] + counts[one, False]} {one}" for one in ("read", "doubtful")
        )
        print(f"{name}: {' and '.join(right)} cells are right.")


if __name__ == "__main__":
    main()

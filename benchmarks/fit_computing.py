"""Fits OF_RECORDS and OF_STATEMENTS in `fitted.json` on the tuning halves of the computing sets, in about four minutes.

python -m benchmarks.fit_computing
"""

import tempfile
from collections import defaultdict
from contextlib import suppress
from datetime import date
from pathlib import Path

from benchmarks.computing import asked
from benchmarks.fit_weights import fit, save
from citewell.compute.linking.choosing import Declined, compute, is_calculation
from citewell.compute.values import as_json
from citewell.models.catalog import Models
from citewell.research.modes.standard.computing import weights_for
from citewell.search.tables import Tables
from citewell.settings import Settings
from tests.quality.figures import is_right
from tests.search.indexing import Index

# The linker was mended until it got its tuning sheets right, so they count for less than tables that it was not.
WEIGHTS = {"sheets": 0.3, "workbooks": 0.3, "statements": 1, "wiki-tables": 1}


def fitted_on(index):
    examples = defaultdict(list)
    for name, weight in WEIGHTS.items():
        for question, view in asked(index, name, tuning=True):
            text, tables = question["query"], Tables(view, question["query"])
            with suppress(Declined):
                if found := compute(
                    text, tables.sources(), tables.prose() if is_calculation(text) else [], date(2026, 1, 15)
                ):
                    right = is_right(as_json(found.result.value), question["answer"], loosely=name == "statements")
                    examples[weights_for(found.reading)].append((found.reading.doubts, right, weight))
    return {name: fit(own) for name, own in examples.items()}


def main():
    with tempfile.TemporaryDirectory() as folder:
        save(fitted_on(Index(Path(folder), Models(Settings()))))


if __name__ == "__main__":
    main()

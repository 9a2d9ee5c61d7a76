"""How often an answer leads with the rule that is in force: python -m benchmarks.in_force [development|held-out]"""

import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from unittest.mock import patch

from citewell.models.catalog import Models
from citewell.search.standing.standings import Standings
from citewell.settings import Settings
from tests.quality.in_force import drives
from tests.research.asking import ask
from tests.search.indexing import Index


def timed(view, question):
    started = time.perf_counter()
    return ask(view, question), time.perf_counter() - started


def main(half: str = "held-out") -> None:
    asked, right, confident = Counter[str](), Counter[str](), 0
    seconds = bare_seconds = 0.0
    with tempfile.TemporaryDirectory() as folder:
        index = Index(Path(folder), Models(Settings()))
        for _, contents, cases in drives(half):
            view = index.view_of(contents)
            ask(view, cases[0].question)
            for case in cases:
                reply, taken = timed(view, case.question)
                seconds += taken
                with patch.object(Standings, "claims_of", return_value=[]):
                    bare_seconds += timed(view, case.question)[1]
                is_met = case.is_met_by(reply)
                asked.update([case.kind, "all"])
                right.update([case.kind, "all"] * is_met)
                confident += not is_met and bool(reply.cited) and (reply.draft.confidence or 0) >= 0.8
    for kind, count in sorted(asked.items()):
        print(f"{kind:6} {right[kind]:3} of {count:3}  {right[kind] / count:.0%}")
    print(f"Wrong at a confidence of 0.8 or more: {confident}")
    print(f"Time, against the same answers with no statement compared: {seconds / bare_seconds:.2f}")


if __name__ == "__main__":
    main(*sys.argv[1:])

"""How often an answer leads with the rule that is in force: python -m benchmarks.in_force [development|held-out]"""

import sys
import tempfile
from collections import Counter
from pathlib import Path

from citewell.models.catalog import Models
from citewell.settings import Settings
from tests.quality.in_force import drives
from tests.research.asking import ask
from tests.search.indexing import Index


def main(half: str = "held-out") -> None:
    asked, right, confident = Counter[str](), Counter[str](), 0
    with tempfile.TemporaryDirectory() as folder:
        index = Index(Path(folder), Models(Settings()))
        for _, contents, cases in drives(half):
            view = index.view_of(contents)
            for case in cases:
                reply = ask(view, case.question)
                is_met = case.is_met_by(reply)
                asked.update([case.kind, "all"])
                right.update([case.kind, "all"] * is_met)
                confident += not is_met and bool(reply.cited) and (reply.draft.confidence or 0) >= 0.8
    for kind, count in sorted(asked.items()):
        print(f"{kind:6} {right[kind]:3} of {count:3}  {right[kind] / count:.0%}")
    print(f"Wrong at a confidence of 0.8 or more: {confident}")


if __name__ == "__main__":
    main(*sys.argv[1:])

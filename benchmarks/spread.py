"""What narrowing costs in answers: the same questions in one function, and spread over four groups.

    python -m benchmarks.spread [FOLDER]

HotpotQA's paragraphs are shuffled, so the two that a question needs are mostly in different groups.
"""

import random
import sys
import tempfile
from itertools import islice
from pathlib import Path
from unittest import mock

from benchmarks.harness import row
from citewell.library.index import merge_policy
from citewell.store.records import batched
from tests.quality import public_sets
from tests.servers import cited, serving

FILES, QUESTIONS, NAME = 4000, 40, "acme/spread"
MODES = ("standard", "ultra")


def build(folder, questions):
    corpus = public_sets.corpus("hotpotqa")
    paths = list(islice(dict.fromkeys([*(path for one in questions for path in sorted(one.paths)), *corpus]), FILES))
    random.Random(0).shuffle(paths)
    with mock.patch.object(merge_policy, "MAX_SEGMENT_PASSAGES", FILES // 16), serving(folder) as api:
        collection = api.collection(name=NAME)
        for some in batched(paths, FILES // 16):
            collection.add({path: corpus[path] for path in some})


def answers(folder, questions, env=None):
    with serving(folder, env) as api:
        return {mode: [api.at(NAME).research(one.text, mode=mode) for one in questions] for mode in MODES}


def main(folder):
    questions = public_sets.questions("hotpotqa")[-QUESTIONS:]
    if not folder.exists():
        build(folder, questions)
    whole = answers(folder, questions)
    spread = answers(folder, questions, {"CITEWELL_MAX_FUNCTION_PASSAGES": str(FILES * 3 // 5)})
    print(f"Of {QUESTIONS} questions:\n")
    print("| Mode | Run | Has the answer | Cites both paragraphs | Same quotes |\n|---|---|--:|--:|--:|")
    for mode in MODES:
        for name, runs in (("one function", whole[mode]), ("spread", spread[mode])):
            trios = list(zip(questions, runs, whole[mode], strict=True))
            has = sum(any(one.lower() in run["answer"].lower() for one in asked.answers) for asked, run, _ in trios)
            both = sum(asked.paths <= set(cited(run)) for asked, run, _ in trios)
            same = sum(cited(run) == cited(other) and _text(run) == _text(other) for _, run, other in trios)
            row(f"`{mode}`", name, str(has), str(both), str(same))


def _text(run):
    return [source["evidence"]["text"] for source in run["sources"].values() if source["is_cited"]]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1] if sys.argv[1:] else f"{scratch}/data"))

"""Replays replies of capable models through a scripted endpoint, and counts what reaches the user.

`python -m tests.quality.replies` prints the held-out figures. The endpoint only replays, so the second look is no help.

The replies in `sets/replies` are model-written and model-labelled, on `examples`. `{{words}}` stands for the
id of the source that has those words, and `&&` joins several. `right` must reach the user, and `wrong` must be removed
or marked. Every second reply of `written.jsonl` is held out. `harder.jsonl` was used in development.
"""

import json
import re
import tempfile
from pathlib import Path

from citewell.models.catalog import Models
from citewell.research.answers import model
from citewell.research.answers.findings import Findings
from citewell.settings import Settings
from citewell.text.evidence import Evidence
from citewell.text.sentences import sentence_spans
from citewell.text.words import key_terms
from citewell.work.budget import Budget
from tests.model_endpoint import ModelEndpoint
from tests.quality.labelled import SETS, files_in
from tests.research.asking import ask
from tests.search.indexing import Index, with_rows
from tests.shared_data import ROOT

EXAMPLES = Path(__file__).parents[2] / "examples"


def lines_of(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def written(name="written"):
    return lines_of(SETS / f"replies/{name}.jsonl")


def rated(held_out):
    """Split by conversation, since a conversation's replies share their passages."""
    rows = lines_of(ROOT / "model-replies/rated.jsonl")
    conversations = sorted({row["id"].partition("<")[0] for row in rows})[not held_out :: 2]
    return [row for row in rows if row["id"].partition("<")[0] in conversations]


def examples_view(models, folder):
    index = Index(folder, models)
    files = {path: content for path, content in files_in(EXAMPLES).items() if path.count("/") > 1}
    return index.view(index.write(index.prepared(files)))


def replaying(reply):
    def replay(request):
        def source_with(found):
            shown = ((name, " ".join(text.split())) for name, text in request.fenced().items())
            return next((name for name, text in shown if all(one in text for one in found[1].split("&&"))), "")

        return re.sub(r"\{\{(.*?)\}\}", source_with, reply)

    return replay


def replayed(case, view, endpoint, models):
    endpoint.default = replaying(case["reply"])
    return ask(view, case["query"], models=models)


def fate(case, reply):
    """`checked`, `marked` or `removed`: that of the sentences with the words that matter."""
    words = case.get("right") or case["wrong"]
    statuses = [claim.status for claim in reply.draft.claims or () if words in claim.text]
    return "removed" if not statuses else "marked" if "unverified" in statuses else "checked"


def has_a_wrong_headline(case, reply):
    return bool(reply.short and case["right"] not in reply.short and reply.short not in case["right"])


def replay_rated(row, endpoint, models):
    """The replies have no markers, so each sentence cites the two sources that share most words with it."""

    def replay(request):
        shown, text = {name: set(key_terms(text)) for name, text in request.fenced().items()}, row["reply"]
        for start, end in reversed(sentence_spans(text)):
            words = set(key_terms(text[start:end]))
            closest = sorted(shown, key=lambda name: -len(words & shown[name]))[:2]
            at = start + len(text[start:end].rstrip(".!?:"))
            text = f"{text[:at]} {' '.join(closest)}{text[at:]}"
        return text

    endpoint.default = replay
    sources = [
        with_rows(Evidence(text=text, score=1, file_id=f"fil_{n}", path=f"/{n}.md"))
        for n, text in enumerate(row["passages"])
    ]
    return model.write(row["query"], Findings(evidence=sources), models, Budget())


def rated_shares(rows, endpoint, models):
    """Sentences of faithful replies: all, kept and checked. Unfaithful replies: all, and those with a sign of it."""
    total = kept = checked = unfaithful = flagged = 0
    for row in rows:
        draft = replay_rated(row, endpoint, models)
        statuses = [claim.status for claim in draft.claims or ()]
        count = sum(any(map(str.isalpha, row["reply"][slice(*span)])) for span in sentence_spans(row["reply"]))
        removed = sum(warning.startswith("Removed a") for warning in draft.warnings) if draft.cited else count
        if row["faithful"]:
            total, kept = total + count, kept + count - removed
            checked += len(statuses) - statuses.count("unverified")
        else:
            unfaithful, flagged = unfaithful + 1, flagged + bool(removed or "unverified" in statuses)
    return total, kept, checked, unfaithful, flagged


def main():
    with ModelEndpoint() as endpoint, tempfile.TemporaryDirectory() as folder:
        models, view = endpoint.models(), examples_view(Models(Settings()), Path(folder))
        replies = [(case, replayed(case, view, endpoint, models)) for case in written()[1::2]]
        for side in ("right", "wrong"):
            fates = [fate(*one) for one in replies if side in one[0]]
            print(f"{len(fates)} {side} replies:", {name: fates.count(name) for name in sorted(set(fates))})
        print("Wrong headlines:", sum(has_a_wrong_headline(*one) for one in replies if "right" in one[0]))
        line = "Of {} faithful sentences {} are kept and {} checked. Of {} unfaithful replies {} are flagged."
        print(line.format(*rated_shares(rated(held_out=True), endpoint, models)))


if __name__ == "__main__":
    main()

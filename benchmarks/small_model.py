"""Answers with a small language model on llama.cpp, beside the same questions with none: `make bench-model`.

The questions are the last 40 of the near-misses set. So that one core can run it, the context has room for one or two
passages, and there is no second look.
"""

import tempfile
from collections import Counter
from pathlib import Path
from unittest.mock import patch

from benchmarks.harness import row
from citewell.evaluation.questions import Question
from citewell.models.catalog import Models
from citewell.search.view import View
from citewell.settings import ModelSettings, Settings
from citewell.text.folding import plain
from tests.models.llama import llama_server
from tests.quality.labelled import files_of, held_out
from tests.research.asking import Reply, ask
from tests.search.indexing import Index

QUESTIONS = 40
SETTINGS = {"openai_model": "small", "openai_temperature": 0, "openai_max_context": 860, "openai_max_tokens": 90}
SERVER = '--threads 1 --jinja --chat-template-kwargs {"enable_thinking":false}'


def measures(question: Question, reply: Reply) -> Counter[str]:
    draft, is_answerable = reply.draft, bool(question.answers)
    has_it = any(plain(answer) in plain(reply.answer) for answer in question.answers)
    is_answered = draft.outcome == "answered"
    found = {
        "Answerable": is_answerable,
        "The answer has the expected words": is_answered and has_it,
        "Answered without them": is_answerable and is_answered and not has_it,
        "Answerable, and declined": is_answerable and not is_answered,
        "Near misses declined": not is_answerable and not is_answered,
        "Near misses answered, with a sentence marked": not is_answerable and is_answered and not draft.is_checked,
        "Written by the model": draft.writer == "model",
        "Sentences removed": sum(warning.startswith("Removed a") for warning in draft.warnings),
    }
    return Counter({name: int(count) for name, count in found.items()} | Counter(c.status for c in draft.claims or ()))


def compare(view: View, url: str) -> None:
    without, helped = Counter[str](), Counter[str]()
    with patch("citewell.research.answers.model.look_again"):
        models = Models(Settings(models=ModelSettings(**SETTINGS, openai_base_url=url)))
        for question in held_out("near-misses")[-QUESTIONS:]:
            without.update(measures(question, ask(view, question.query)))
            helped.update(measures(question, reply := ask(view, question.query, models=models)))
            print(question.query, question.answers, repr(reply.answer[:300]), *reply.draft.warnings, flush=True)
    print("| Measure | No model | With the model |\n|---|--:|--:|")
    for name in helped:
        row(name, str(without[name]), str(helped[name]))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, llama_server(SERVER) as url:
        index = Index(Path(folder), Models(Settings()))
        compare(index.view(index.write(index.prepared(files_of("near-misses")))), url)

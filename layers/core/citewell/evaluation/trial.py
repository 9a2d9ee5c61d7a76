"""One evaluation: index the documents, ask each question of the API and of BM25, and score both."""

import hashlib
import os
import time
from collections.abc import Callable, Generator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from difflib import get_close_matches
from itertools import islice
from pathlib import Path
from typing import TypeVar

from citewell.client.client import Client
from citewell.client.collection import Collection
from citewell.client.waiting import OnProgress, report
from citewell.errors import CitewellError, Forbidden, InvalidRequest, NotFound, Unauthorized
from citewell.evaluation.baseline import Bm25, best_cut_off
from citewell.evaluation.inputs import Documents, Inputs
from citewell.evaluation.questions import Question
from citewell.evaluation.scores import Outcome, Report, judge, summarize, unanswered
from citewell.shapes import File

Item = TypeVar("Item")
Result = TypeVar("Result")

_FIRST_FAILURES = 5
"""When a trial opens with this many failures, the fault is in the set-up, and going on only costs time and tokens."""


def run_trial(
    client: Client,
    inputs: Inputs,
    mode: str,
    chosen: slice,
    concurrency: int,
    show: OnProgress,
    warn: Callable[[str], None],
) -> Report:
    def each(label: str, work: Callable[[Item], Result], items: Sequence[Item]) -> Generator[Result, None, None]:
        pool = ThreadPoolExecutor(concurrency)
        try:
            report(show, label, label, 0, len(items))
            for done, result in enumerate(pool.map(work, items), 1):
                report(show, label, label, done, len(items))
                yield result
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    questions = inputs.questions[chosen]
    if not questions:
        raise InvalidRequest(f"--skip leaves none of the {len(inputs.questions)} questions.")
    collection = _indexed(client, inputs.documents, show)
    files = list(collection.files())
    if not inputs.is_beir:
        _require_labelled_files(questions, [file.path for file in files])
    ready = [file for file in files if file.status == "ready"]
    if not ready:
        raise InvalidRequest(f"{collection.name} has no file that could be read.")
    if failed := [file for file in files if file.error]:
        warn(f"Warning: {len(failed)} of {len(files)} files could not be read, such as {failed[0].path}.")
    if isinstance(inputs.documents, dict):
        texts = {path: text.removeprefix("\ufeff") for path, text in inputs.documents.items()}
    else:
        texts = dict(each("Fetching text for BM25", lambda file: (file.path, collection.text(file.id)), ready))

    baseline = Bm25(texts)
    plain = [_look_up(baseline, question, ready) for question in questions]
    cut_off = best_cut_off([(one.ranked, set(one.expected)) for one in plain if one.expected])
    plain = [one.model_copy(update={"cited": one.ranked[:cut_off]}) for one in plain]
    with closing(each("Asking", lambda question: _ask(collection, question, mode, texts), questions)) as asked:
        outcomes = list(islice(asked, _FIRST_FAILURES))
        if len(questions) > len(outcomes) and all(outcome.error for outcome in outcomes):
            raise CitewellError(f"Stopped, because the first {len(outcomes)} questions failed. {outcomes[-1].error}")
        outcomes += asked
    if warned := [outcome for outcome in outcomes if outcome.warnings]:
        warn(f"Warning: {len(warned)} of {len(outcomes)} answers have warnings, such as: {warned[0].warnings[0]}")
    return Report(
        collection=collection.name,
        mode=mode,
        writer=" and ".join(sorted({outcome.writer for outcome in outcomes if outcome.writer})) or "no answer",
        files=len(ready),
        questions=len(questions),
        citewell=summarize(outcomes),
        bm25=summarize(plain),
        bm25_cut_off=cut_off,
        outcomes=outcomes,
    )


def _indexed(client: Client, documents: Documents, show: OnProgress) -> Collection:
    """The same documents get the same collection, so a second run indexes only what is missing."""
    if isinstance(documents, str):
        collection = client.collection(documents)
    elif isinstance(documents, Path):
        collection = client.collection(f"eval/{hashlib.sha256(os.fsencode(documents.resolve())).hexdigest()[:16]}")
        collection.sync(documents, delete=True, wait=False, on_progress=show)
    else:
        digest = hashlib.sha256()
        for path in sorted(documents):
            digest.update(f"{path}\0{documents[path]}\0".encode())
        collection = client.collection(f"eval/{digest.hexdigest()[:16]}").create()
        stored = {file.path for file in collection.files() if not (file.error and file.error.retryable)}
        if missing := {path: text for path, text in documents.items() if path not in stored}:
            report(show, "uploading", "Uploading", 0, 0)
            collection.add_texts(missing)
    collection.wait(on_progress=show)
    return collection


def _require_labelled_files(questions: Sequence[Question], paths: list[str]) -> None:
    known = set(paths)
    for question in questions:
        for path in set(question.paths or ()) - known:
            folded = {stored.casefold(): stored for stored in paths}
            guess = "".join(f" Did you mean {folded[one]}?" for one in get_close_matches(path.casefold(), folded, 1))
            raise InvalidRequest(f"Question {question.id} expects {path}, which is not among the documents.{guess}")


def _look_up(baseline: Bm25, question: Question, files: Sequence[File]) -> Outcome:
    within = None
    if question.principals:
        within = {file.path for file in files if not set(file.principals).isdisjoint(question.principals)}
    began = time.monotonic()
    best = baseline.best(question.query, within)
    seconds = time.monotonic() - began
    return Outcome(id=question.id, query=question.query, expected=question.paths, ranked=best, seconds=seconds)


def _ask(collection: Collection, question: Question, mode: str, texts: Mapping[str, str]) -> Outcome:
    began = time.monotonic()
    try:
        answer = collection.answer(question.query, mode=mode, principals=question.principals)
    except CitewellError as error:
        # These would be the same for every question.
        if isinstance(error, Unauthorized | Forbidden | NotFound) or error.code == "unreachable":
            raise
        return unanswered(question, time.monotonic() - began, error.message)
    return judge(question, answer, time.monotonic() - began, texts)

"""What `citewell ask` does: brings a private collection in step with the named files, then runs one research."""

import hashlib
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path
from pydantic import ValidationError

from citewell import shapes
from citewell.access.keys import ApiKey
from citewell.app.services import Services
from citewell.cli.options import Form
from citewell.cli.terminal import counted, note, print_answer, print_data, print_json, progress
from citewell.client.folders import cause_of, find_files, may_work_now, sha256_of
from citewell.client.waiting import report
from citewell.clock import new_id
from citewell.errors import CitewellError, InvalidRequest, Unavailable
from citewell.library.files.file import MAX_BATCH_FILES, File
from citewell.library.files.intake import Incoming, check_size
from citewell.library.files.jobs import ReindexJob
from citewell.library.files.outdated import start_reprocessing
from citewell.library.files.store import FileStore
from citewell.local.home import open_local
from citewell.local.platforms import require_supported_platform
from citewell.models.catalog import Models
from citewell.models.download import fetch_all
from citewell.research.modes.auto import Auto
from citewell.research.modes.catalog import MODES
from citewell.research.plans.planner import make_plan
from citewell.research.runs.export import export_run
from citewell.research.runs.query import Query
from citewell.research.runs.run import STOPPED, Run
from citewell.research.runs.service import Idempotency
from citewell.settings import load_settings
from citewell.shapes import Progress
from citewell.store.collection import EVERYONE, Collection

_USER = ApiKey(id="ask", name="citewell ask", sha256="", key_prefix="", permissions=["admin"], created_by="ask")
# A job works on ten groups of files at once. In a larger one, some would be read only when others had been embedded.
_BATCH_BYTES = 4 * 2**20
_PASSAGES_WORTH_THE_WAIT = 300


def ask_locally(
    question: str,
    named: Sequence[Path],
    mode: str,
    exclude: Sequence[str],
    form: Form,
    data_dir: Path | None,
    *,
    wait: bool,
) -> None:
    query = query_of({"query": question, "mode": mode, "early": True})
    # What the question alone shows. The run plans again, with a look at the files.
    plan = make_plan(question, lists_files=None)
    likely = Auto.pick(plan, list(MODES.values())) if mode == Auto.name else MODES[mode]
    early, judges = not (wait or likely.covers_every_file), likely.is_deep or plan.ask.kind == "yes_no"
    with indexed(named, exclude, data_dir, entailment=judges, early=early) as (services, collection, files):
        run = run_to_its_end(services, collection, query)
        result = services.run_store.result(run)
    shown = shapes.as_json(run.shown(shapes.Run, result)) | {"query": run.query}
    if form == "json":
        print_json(shown)
    elif form == "csv":
        print_data(export_run(shown, result.get("more_matches", []), "csv"))
    else:
        print_answer(shown, partial(shown_path, files))


def shown_path(files: dict[str, Path], path: str) -> str:
    return os.fsencode(files[path]).decode(errors="replace")


def query_of(body: dict[str, Any]) -> Query:
    try:
        return Query.model_validate(body)
    except ValidationError as error:
        problem = error.errors()[0]
        place = str(problem["loc"][0]).replace("query", "QUESTION")
        raise InvalidRequest(f"{place}: {problem['msg'].removeprefix('Value error, ')}.") from None


@contextmanager
def indexed(
    named: Sequence[Path], exclude: Sequence[str], data_dir: Path | None, *, entailment: bool, early: bool = False
) -> Iterator[tuple[Services, Collection, dict[str, Path]]]:
    """A collection that holds exactly the named files, and where each of its paths is on this machine."""
    # One collection for each set of paths, so that no answer comes from a folder that was not named.
    name = hashlib.sha256(b"\0".join(sorted({os.fsencode(path.resolve()) for path in named}))).hexdigest()[:24]
    data_dir = data_dir or user_cache_path("citewell") / "ask" / name
    own = data_dir.resolve()
    found = find_files(named, exclude)
    for file, cause in found.unreadable.items():
        note(f"Could not read {file}: {cause}.")
    files = {path: file for path, file in found.files.items() if not file.resolve().is_relative_to(own)}
    if not files:
        raise InvalidRequest(
            f"There are no files in {', '.join(map(str, named))}. Hidden and excluded ones are skipped."
        )
    require_supported_platform()
    settings = load_settings()
    fetch_all(settings, entailment=entailment or bool(settings.models.openai_model))
    # The models take as long to load as the rest takes to start, and there is a second core.
    # Not a daemon: onnxruntime aborts the process if it ends while a model is loading.
    (loading := threading.Thread(target=_load, args=(Models(settings),))).start()
    with ExitStack() as stack:
        try:
            services = stack.enter_context(open_local(data_dir, settings, keywords_first=early))
        except CitewellError:
            # Its imports would fail, with a traceback, once the interpreter has begun to shut down.
            loading.join()
            raise
        collection = services.collections.find(f"ask/{name}") or services.collections.put("ask", name, {})[0]
        yield services, collection, _index(services, collection, files, early=early)


def _load(models: Models) -> None:
    """Whoever needs a model that fails here reports it."""
    with suppress(Unavailable):
        _ = models.english_embedder, models.reranker, models.reader


def _index(services: Services, collection: Collection, found: dict[str, Path], *, early: bool) -> dict[str, Path]:
    """Sends what changed, removes what is gone, and waits. Returns the files that could be opened."""
    store = FileStore(services.ports.table, collection, EVERYONE)
    stored = {file.path: file for file in store.in_id_order()}
    files, changed = {}, []
    for path, file in found.items():
        try:
            check_size(file.name, file.stat().st_size)
            digest = sha256_of(file)
        except (OSError, CitewellError) as error:
            note(f"Could not read {file}: {cause_of(error)}")
            continue
        files[path] = file
        known = stored.get(path)
        if known is None or known.sha256 != digest or (known.error and may_work_now(known.error)):
            changed.append(path)
    services.intake.delete(store, [file.id for path, file in stored.items() if path not in files])
    outdated = {path for path in files.keys() - changed if stored[path].is_outdated}
    with progress() as show:
        label = f"Indexing {len(changed):,} of {counted(len(files), 'file')}" if changed else "Indexing"
        if changed:
            report(show, "indexing", label, 0, len(changed))
        for batch in _batches(changed, files):
            services.intake.accept(collection, EVERYONE, batch)
        if early:
            _wait(store, lambda file: file.searchable, partial(report, show, "indexing", label))
        unembedded = sum(file.derived.passages for file in store.in_id_order() if file.in_progress and file.derived)
        if not early or unembedded <= _PASSAGES_WORTH_THE_WAIT:
            _wait(store, lambda file: False, partial(report, show, "indexing", label))
        if outdated:
            started = start_reprocessing(store)
            while (job := services.jobs.find(started.id)) and job.is_open:
                report(show, "rereading", f"Reading {counted(len(outdated), 'file')} again", job.done, len(outdated))
                time.sleep(0.05)
        services.index.pin(collection)
        while any(isinstance(job, ReindexJob) for job in services.jobs.open()):
            report(show, "reindexing", "Indexing again, with another model", 0, 0)
            time.sleep(0.2)
    records = list(store.in_path_order())
    for record in records:
        if record.error:
            note(f"Could not read {files[record.path]}: {record.error['message']}")
        for warning in record.warnings if record.path in changed or record.path in outdated else ():
            note(f"Warning: {files[record.path]}: {warning}")
    if not any(record.searchable for record in records):
        raise CitewellError("None of the files could be read.")
    if any(record.in_progress for record in records):
        note("Answering before indexing is done. It goes on at the next question; --wait finishes it first.")
    return files


def _wait(store: FileStore, is_enough: Callable[[File], bool], show: Callable[[int, int], None]) -> None:
    """Waits until each file is ready, has failed, or has come far enough."""
    waiting = [file.id for file in store.in_id_order() if file.in_progress]
    for done, file_id in enumerate(waiting):
        while (file := store.by_ids([file_id])[0]) and file.in_progress and not is_enough(file):
            show(done, len(waiting))
            time.sleep(0.05)


def _batches(paths: Sequence[str], files: dict[str, Path]) -> Iterator[list[Incoming]]:
    batch: list[Incoming] = []
    size = 0
    for path in paths:
        batch.append(Incoming(path, files[path].read_bytes()))
        size += len(batch[-1].data)
        if size >= _BATCH_BYTES or len(batch) == MAX_BATCH_FILES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def run_to_its_end(services: Services, collection: Collection, query: Query) -> Run:
    run = services.runs.start(_USER, collection, query, Idempotency(new_id("ask"), None))
    try:
        with progress() as show:
            while not run.is_final:
                time.sleep(0.02)
                run = services.runs.get(_USER, collection, run.id)
                if run.progress and sys.stderr.isatty():
                    show(Progress.model_validate(run.progress))
    except KeyboardInterrupt:
        services.runs.cancel(run)
        raise
    if run.status != "succeeded":
        raise CitewellError(**run.error or STOPPED)
    return run

"""What `citewell ask` does: reads the named files that a question needs, then runs one research."""

import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from citewell import shapes
from citewell.access.keys import ApiKey
from citewell.cli.options import Form
from citewell.cli.own_index import OwnIndex, own_index
from citewell.cli.subjects import named_by_path, off_subject
from citewell.cli.terminal import note, print_answer, print_data, print_json, progress
from citewell.clock import new_id
from citewell.errors import CitewellError, InvalidRequest
from citewell.research.modes.auto import Auto
from citewell.research.modes.catalog import MODES
from citewell.research.plans.planner import make_plan
from citewell.research.runs.export import export_run
from citewell.research.runs.query import Query
from citewell.research.runs.run import STOPPED, Run
from citewell.research.runs.service import Idempotency
from citewell.shapes import Progress
from citewell.text.language import ENGLISH

_USER = ApiKey(id="ask", name="citewell ask", sha256="", key_prefix="", permissions=["admin"], created_by="ask")
STANDS_FROM = 0.6


def ask_locally(
    body: dict[str, Any],
    named: Sequence[Path],
    exclude: Sequence[str],
    form: Form,
    data_dir: Path | None,
    *,
    wait: bool,
) -> None:
    query = query_of(body | {"early": True})
    # What the question alone shows. The run plans again, with a look at the files.
    plan = make_plan(body["query"], lists_files=None)
    likely = Auto.pick(plan, list(MODES.values())) if query.mode == Auto.name else MODES[query.mode]
    early, judges = not (wait or likely.covers_every_file), likely.is_deep or plan.ask.kind == "yes_no"
    reads = plan.language == ENGLISH and not likely.covers_every_file
    with own_index(named, exclude, data_dir, entailment=judges, reader=reads) as index:
        later: set[str] = set()
        if early and not likely.is_deep and plan.language == ENGLISH and index.unread:
            index.send(named_by_path(plan.scope.specifics, index.unread))
            later = index.unread & off_subject(plan.scope.specifics, index.files, index.services.parser.skim)
        index.update(early=early, without=later)
        run = None if index.is_empty else run_to_its_end(index, query)
        if run is None or (later and not _stands(run.mode, index.services.run_store.result(run)["report"])):
            index.update(early=early)
            run = run_to_its_end(index, query)
        _print(index, run, form)


def _stands(mode: str, report: dict[str, Any]) -> bool:
    """Whether an answer from some of the files will do. Only all of them can show that none has a better one."""
    is_likely = report["outcome"] == "answered" and (report.get("confidence") or 0) >= STANDS_FROM
    return is_likely and not (MODES[mode].is_deep or report["unmatched"])


def _print(index: OwnIndex, run: Run, form: Form) -> None:
    result = index.services.run_store.result(run)
    shown: dict[str, Any] = shapes.as_json(run.shown(shapes.Run, result)) | {"query": run.query}
    if index.unread:
        shown["report"]["warnings"].append(
            f"Long PDFs that were not read, because a skim found none of the question's names in them: "
            f"{len(index.unread):,}."
        )
    if index.unread or index.is_in_progress:
        note("Answered before indexing was done. It goes on at later questions; --wait finishes it first.")
    if form == "json":
        print_json(shown)
    elif form == "csv":
        print_data(export_run(shown, result.get("more_matches", []), "csv"))
    else:
        print_answer(shown, index.shown_path)


def query_of(body: dict[str, Any]) -> Query:
    try:
        return Query.model_validate(body)
    except ValidationError as error:
        problem = error.errors()[0]
        place = str(problem["loc"][0]).replace("query", "QUESTION").replace("as_of", "--as-of")
        raise InvalidRequest(f"{place}: {problem['msg'].removeprefix('Value error, ')}.") from None


def run_to_its_end(index: OwnIndex, query: Query) -> Run:
    services, collection = index.services, index.collection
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

"""`citewell eval`."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated

import typer

from citewell.cli.exits import Exit
from citewell.cli.options import AsJson, ModeOption, connect
from citewell.cli.terminal import counted, note, print_json, print_table, progress
from citewell.research.modes.catalog import DEFAULT_MODE

if TYPE_CHECKING:
    from citewell import Client
    from citewell.evaluation.scores import Report

_SHARES = {
    "recall_at_5": "Recall@5",
    "right_file_first": "Right file first",
    "right_page_in_5": "A right page among five sources",
    "set_f1": "Set F1",
    "short_answer_f1": "Short-answer F1",
    "answer_match": "Answer match",
    "quote_match": "Answer in a cited quote",
    "first_quote_match": "Answer in the first quote",
    "citation_support": "Citation support",
    "exact_quotes": "Exact quotes",
    "not_found_answerable": "Not found, though answerable",
    "not_found_unanswerable": "Near misses declined",
    "calibration_error": "Calibration error",
}


def evaluate(
    questions: Annotated[
        Path, typer.Argument(metavar="QUESTIONS", help="A JSON Lines file, or a folder in the BEIR layout.")
    ],
    files: Annotated[
        Path | None,
        typer.Option(
            metavar="FOLDER",
            help="The documents: a folder of files, or a BEIR folder. Default: QUESTIONS' own corpus, or the folder "
            "`files` beside it.",
        ),
    ] = None,
    collection: Annotated[
        str | None, typer.Option(metavar="NAME", help="Ask this collection as it is, and upload nothing.")
    ] = None,
    mode: ModeOption = DEFAULT_MODE,
    limit: Annotated[int | None, typer.Option(min=1, metavar="N", help="Ask only the first N questions.")] = None,
    skip: Annotated[
        int, typer.Option(min=0, metavar="N", help="Leave out the first N questions, such as those you tuned on.")
    ] = 0,
    titles: Annotated[bool, typer.Option(help="Whether a BEIR corpus keeps its titles.")] = True,
    split: Annotated[str, typer.Option(metavar="NAME", help="Which file of a BEIR `qrels` folder to use.")] = "test",
    unanswerable: Annotated[
        bool, typer.Option("--unanswerable", help="Expect “not found” for all, as for another corpus's questions.")
    ] = False,
    concurrency: Annotated[int, typer.Option(min=1, max=64, metavar="N", help="Questions at once.")] = 3,
    data_dir: Annotated[
        Path | None,
        typer.Option(file_okay=False, help="Use a local server on this folder, and keep the index for the next run."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Measure answers to your own questions, beside plain BM25.

    It uses the server at CITEWELL_URL. Without that, or with --data-dir, it starts a local one for the run.
    """
    from citewell.evaluation.inputs import read_inputs
    from citewell.evaluation.trial import run_trial

    inputs = read_inputs(questions, files, collection, titles=titles, split=split, unanswerable=unanswerable, warn=note)
    with _server(data_dir) as client, progress() as show:
        report = run_trial(client, inputs, mode, slice(skip, limit and skip + limit), concurrency, show, note)
    failed = [outcome for outcome in report.outcomes if outcome.error]
    for outcome in failed[:5]:
        note(f"Question {outcome.id} failed: {outcome.error}")
    if as_json:
        print_json(report.model_dump())
    else:
        _print_report(report)
    if failed:
        note(f"{counted(len(failed), 'question')} failed, and scored nothing.")
        raise typer.Exit(Exit.IN_PART)


@contextmanager
def _server(data_dir: Path | None) -> Iterator["Client"]:
    with ExitStack() as stack:
        if os.environ.get("CITEWELL_URL") and not data_dir:
            yield stack.enter_context(connect())
            return
        from citewell import Client
        from citewell.local.platforms import require_supported_platform

        require_supported_platform()
        from citewell.cli.server import private_server

        folder = data_dir or Path(stack.enter_context(TemporaryDirectory(prefix="citewell-eval-")))
        yield stack.enter_context(Client(*stack.enter_context(private_server(folder))))


def _print_report(report: "Report") -> None:
    print(f"{counted(report.questions, 'question')} to {counted(report.files, 'file')} in {report.collection}\n")
    ours, plain = report.citewell.model_dump(), report.bm25.model_dump()
    forms = {name: (f"{label} (%)", "{:.1f}") for name, label in _SHARES.items()} | {
        "median_seconds": ("Median seconds", "{:.3f}"),
        "p95_seconds": ("95th percentile seconds", "{:.3f}"),
        "input_tokens": ("Input tokens", "{:,}"),
        "output_tokens": ("Output tokens", "{:,}"),
    }
    rows = [
        (label, form.format(ours[name]), None if plain[name] is None else form.format(plain[name]))
        for name, (label, form) in forms.items()
        if ours[name] is not None
    ]
    print_table([("", f"{report.mode}, {report.writer}", "BM25"), *rows])
    if report.citewell.set_f1 is not None:
        print(f"\nFor set F1, BM25 lists {counted(report.bm25_cut_off, 'file')}: the cut-off that suits it best.")
    if bands := report.citewell.reliability:
        print()
        table = [(f"{b.lowest} to {b.highest}", b.answers, f"{b.confidence:.1f}", f"{b.right:.1f}") for b in bands]
        print_table([("Confidence (%)", "Answers", "Mean confidence (%)", "Right (%)"), *table])

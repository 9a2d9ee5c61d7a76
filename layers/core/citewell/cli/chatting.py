"""What `citewell chat` does, with a server or on this machine. The conversation is kept here, in memory."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any

from citewell import shapes
from citewell.cli.options import connect, names_a_collection, taken_for_a_collection
from citewell.cli.research import canceled_if_interrupted
from citewell.cli.terminal import note, print_answer, progress
from citewell.client.connection import given
from citewell.client.queries import following
from citewell.errors import CitewellError

Json = dict[str, Any]


def converse(targets: Sequence[str], options: Json, exclude: Sequence[str], data_dir: Path | None) -> None:
    if names_a_collection(targets, has_folder_options=bool(exclude or data_dir)):
        _on_a_server(targets[0], given(**options))
    else:
        _on_this_machine(list(map(Path, targets)), given(**options), exclude, data_dir)


def _on_a_server(name: str, options: Json) -> None:
    with taken_for_a_collection(name):
        collection = connect().collection(name)
        collection.info()

    def ask(body: Json) -> shapes.Run:
        research = collection.research(**body)
        with canceled_if_interrupted(research), progress() as show:
            return research.wait(on_progress=show if sys.stderr.isatty() else None)

    _take_turns(ask, options, str)


def _on_this_machine(named: Sequence[Path], options: Json, exclude: Sequence[str], data_dir: Path | None) -> None:
    from citewell.cli.asking import query_of, run_to_its_end
    from citewell.cli.own_index import own_index

    with own_index(named, exclude, data_dir, entailment=options["mode"] != "standard") as index:
        index.update()

        def ask(body: Json) -> shapes.Run:
            run = run_to_its_end(index, query_of(body))
            return run.shown(shapes.Run, index.services.run_store.result(run))

        _take_turns(ask, options, index.shown_path)


def _take_turns(ask: Callable[[Json], shapes.Run], first: Json, shown_path: Callable[[str], str]) -> None:
    """At a terminal, a question that fails or is interrupted costs only itself."""
    options = first
    for question in _questions():
        if question == "/new":
            options = first
            continue
        body = options | {"query": question}
        try:
            run = ask(body)
        except (CitewellError, KeyboardInterrupt) as error:
            if not sys.stdin.isatty():
                raise
            note(error.message if isinstance(error, CitewellError) else "Canceled.")
            continue
        print_answer(run.model_dump(), shown_path)
        print(flush=True)
        options = following(body, run)


def _questions() -> Iterator[str]:
    if not sys.stdin.isatty():
        yield from filter(None, map(str.strip, sys.stdin))
        return
    with suppress(ImportError):
        # It gives `input` line editing and the earlier lines.
        import_module("readline")
    note("Ask a question. /new starts afresh, and Ctrl-D ends.")
    with suppress(EOFError):
        while True:
            yield from filter(None, [input("> ").strip()])
    print()

"""Signs that a reading is not what was asked. Weighed together, they give an answer's confidence."""

from collections.abc import Iterator, Sequence

from citewell.compute.linking.finding import IDLE
from citewell.compute.linking.lines import Figure, label_words, table_figures
from citewell.compute.linking.linked import Linked
from citewell.compute.linking.readings import Source
from citewell.compute.linking.words import CUES, MOVES
from citewell.compute.programs import Aggregate, Arithmetic, Cell, Choice, Program, Quoted, Select

CAUSES = {
    "unmatched": "some of its words are in no label of the figures",
    "unasked": "the figures' labels say more than it does",
    "nameless": "the table has no name that says what it is about",
    "inexact": "its words are only like the table's, or part of a cell",
    "unreadable": "many of the cells are empty or cannot be read",
    "untidy": "the cells hold more than one thing each",
    "by_position": "it goes by the order of the rows",
}
"""What each says of a question and its table."""

_LONG_CELL_WORDS = 4
_MOST_COUNTED = 3


def of_records(linked: Linked, program: Program, inexact: int) -> dict[str, float]:
    """`inexact` counts the columns that were named by a word of like meaning."""
    roles = linked.roles
    places = {said.column for said in linked.said}
    if isinstance(program, Select | Aggregate) and isinstance(program.column, int):
        places.add(program.column)
    columns = [roles.columns[at] for at in places]
    cells = [text for column in columns for text in column.sample]
    return {
        "nameless": roles.is_nameless,
        "inexact": min(inexact + sum(not said.is_exact for said in linked.said), _MOST_COUNTED),
        "unreadable": max((1 - float(column.known.mean()) for column in columns), default=0),
        "untidy": sum(len(text.split()) > _LONG_CELL_WORDS or "(" in text for text in cells) / max(len(cells), 1),
        "by_position": isinstance(program, Select)
        and bool(program.shift or (program.limit and program.order_by is None)),
    }


def of_statements(question: str, program: Program, sources: Sequence[Source]) -> dict[str, float]:
    cells = set(inputs_of(program))
    keys = {cell.table for cell in cells if isinstance(cell, Cell)}
    figures: list[Figure] = [
        one for source in sources if source.key in keys for one in table_figures(source) if one.program in cells
    ]
    said = label_words(question)
    labelled = frozenset[str]().union(*(one.words | one.above for one in figures))
    unmatched = {word for word in said if not word.isdigit()} - labelled - IDLE - CUES - MOVES if figures else set()
    unasked = max((len((one.row.core | one.column.core) - set(said) - {"total"}) for one in figures), default=0)
    return {"unmatched": min(len(unmatched), _MOST_COUNTED), "unasked": min(unasked, _MOST_COUNTED)}


def inputs_of(program: Program) -> Iterator[Cell | Quoted]:
    if isinstance(program, Cell | Quoted):
        yield program
    elif isinstance(program, Arithmetic | Choice):
        for part in program.of if isinstance(program, Arithmetic) else program.among.values():
            yield from inputs_of(part)

"""What a list of records is about, and which part each of its columns can play, whatever the question."""

from citewell.compute.linking.mentions import columns_meaning, name_stems
from citewell.compute.linking.readings import Source
from citewell.compute.linking.words import GRAMMAR, IDENTIFIERS, RANKS, ROW_NAMES, THINGS, alike, meaning, stem, stems

_EACH_OWN = 0.9
_ROWS_ADDED = 20
_AMOUNTS = frozenset(stems("amount value"))


class Roles:
    """Columns go by their places, and words by their stems."""

    def __init__(self, source: Source) -> None:
        self.frame = frame = source.frame
        self.columns = columns = frame.columns
        table = frame.table
        title = frozenset(stems(f"{table.title} {table.sheet or ''}") if table else ())
        self.about = (source.subject | title | frozenset(stems(table.notes) if table else ())) - GRAMMAR
        """The words of its file's name, its title and its notes."""
        self.titles = source.subject | title
        """Those of them that hold for every row, which a verb in a note need not."""
        named = title | source.subject if source.is_whole else title
        self.is_nameless = not any(word.isalpha() and len(word) > 2 for word in named)
        self.first_words = self.name(0) - IDENTIFIERS
        is_named_by_first = (self.is_key(0) and columns[0].kind == "text") or self.name(0) & IDENTIFIERS
        own = (named | self.first_words if is_named_by_first else named) - GRAMMAR
        self.row_words = own.union(*(line for line in ROW_NAMES if line & own))
        """What a row may be called."""
        self.texts = [at for at, column in enumerate(columns) if column.kind == "text"]
        self.dates = [at for at, column in enumerate(columns) if column.kind == "date"]
        self.times = [at for at, column in enumerate(columns) if column.kind == "date" or column.is_years]
        self.figures = [at for at, column in enumerate(columns) if column.kind == "number" and not column.is_years]
        self.ranks = [at for at in self.figures if self.name(at) & RANKS]
        self.quantities = self.meaning("quantity", "number")
        self.name_column = next((at for at in self.texts[:2] if self.is_key(at)), None)

    def name(self, at: int) -> frozenset[str]:
        return name_stems(self.columns[at].name)[1]

    def listed(self, columns: list[int], joiner: str = " or ") -> str:
        return joiner.join(self.columns[at].name for at in columns)

    def meaning(self, word: str, kind: str | None = None) -> list[int]:
        return columns_meaning(self.frame, meaning(word), kind)

    def main_of(self, columns: list[int], *, is_general: bool) -> list[int]:
        """The one that is the sum of the others. For a general word such as "size", also the one that is an amount."""
        columns = [at for at in columns if at in self.figures]
        rows = [
            [self.columns[at].value(row) or 0 for at in columns] for row in range(min(self.frame.size, _ROWS_ADDED))
        ]
        for place, at in enumerate(columns) if len(columns) > 2 else ():
            if all(2 * row[place] == sum(row) for row in rows):  # type: ignore[arg-type, operator]
                return [at]
        amounts = [at for at in columns if is_general and self.name(at) & _AMOUNTS]
        return amounts if len(amounts) == 1 else []

    def names_rows(self, word: str) -> bool:
        return word in self.row_words or word in THINGS

    def is_key(self, at: int) -> bool:
        """Nearly each row has a value of its own."""
        return len(self.columns[at].texts) >= _EACH_OWN * self.frame.size

    def is_ordinal(self, at: int) -> bool:
        """Its numbers rank or name the rows, and measure nothing."""
        name = self.name(at)
        is_label = name <= RANKS | IDENTIFIERS | self.row_words and not name <= self.row_words
        return is_label or "id" in name or self.columns[at].name == "#"

    @property
    def people_words(self) -> frozenset[str]:
        """They may mean its rows, unless a column counts people, as an attendance or a population does."""
        return frozenset() if columns_meaning(self.frame, alike(stem("people")), "number") else meaning("name")

    @property
    def foreign_words(self) -> frozenset[str]:
        """They mean none of its columns: the Amount of what was bought is no revenue."""
        is_sold = self.meaning("customer") or self.row_words & frozenset(stems("order sale"))
        return frozenset() if is_sold else frozenset(stems("revenue sales turnover"))

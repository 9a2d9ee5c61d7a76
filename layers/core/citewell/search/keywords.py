"""One segment's tantivy index, scored as if it held the whole collection.

BM25 takes two statistics from the index: how rare a term is, and the average length of a passage. A boost on each
term swaps the first for the collection's. The second is made the same in every segment, by entries that match nothing.

The forms of a file that is not in English have a field of their own, so that they add nothing to its length. A form
scores as one occurrence in a passage of average length.
"""

import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import NDArray
from tantivy import Document, Index, Occur, Query, SchemaBuilder

from citewell.text.folding import count_words
from citewell.text.forms import FORM, forms_in
from citewell.text.words import ANALYZER, spaced, with_parts

Phrase = tuple[str, ...]
"""Consecutive terms, or a single one."""
Rows = NDArray[np.intp]
Mask = NDArray[np.bool_]

_AVERAGE_TERMS = 120
_FILLER = "ǂ"
# Up to this many visible passages are named in the query. With more, it is cheaper to fetch extra hits and drop some.
_MAX_NAMED_ROWS = 1000
# Tantivy's thread is quicker than ours. Given one passage at a time, it would have to be woken for each.
_HANDED_OVER_AT_ONCE = 256
_SCHEMA = (
    SchemaBuilder()
    .add_text_field("text", tokenizer_name="words")
    .add_integer_field("row", indexed=True, fast=True)
    .add_text_field("forms", tokenizer_name="whitespace", index_option="basic")
    .build()
)


def rarity(passages_with: float, passages: int) -> float:
    """BM25's inverse document frequency."""
    return math.log(1 + (passages - passages_with + 0.5) / (passages_with + 0.5))


class AddPassage(Protocol):
    def __call__(self, row: int, text: str, language: str | None) -> None: ...


@contextmanager
def keyword_writer(folder: Path) -> Iterator[AddPassage]:
    folder.mkdir()
    index = Index(_SCHEMA, str(folder))
    index.config_reader("manual")
    index.register_tokenizer("words", ANALYZER)
    writer = index.writer(num_threads=1)
    surplus, waiting = 0, list[Document]()

    def hand_over() -> None:
        for document in waiting:
            writer.add_document(document)
        waiting.clear()

    def add(row: int, text: str, language: str | None) -> None:
        nonlocal surplus
        words = spaced(with_parts(text)).replace(_FILLER, " ")
        surplus += count_words(words) - _AVERAGE_TERMS
        waiting.append(Document(text=words, row=row, forms=" ".join(sorted(forms_in(text, language)))))
        if len(waiting) == _HANDED_OVER_AT_ONCE:
            hand_over()

    try:
        yield add
        hand_over()
        while surplus:
            length = min(max(_AVERAGE_TERMS - surplus, 0), 100_000)
            writer.add_document(Document(text=f"{_FILLER} " * length))
            surplus += length - _AVERAGE_TERMS
        writer.commit()
    finally:
        writer.wait_merging_threads()


class KeywordIndex:
    def __init__(self, folder: Path) -> None:
        index = Index.open(str(folder))
        index.config_reader("manual")
        self._searcher = index.searcher()
        # Segment format 1 has no such field.
        self._has_forms = b'"forms"' in (folder / "meta.json").read_bytes()

    def frequency(self, term: str) -> int:
        if term.startswith(FORM):
            return self._searcher.doc_freq("forms", term) if self._has_forms else 0
        return 0 if term == _FILLER else self._searcher.doc_freq("text", term)

    def search(self, weights: Mapping[Phrase, float], visible: Mask, limit: int) -> tuple[Rows, NDArray[np.float32]]:
        """The best visible rows and their BM25 scores, with each phrase's weight in place of its rarity."""
        clauses = [(Occur.Should, query) for item in weights.items() if (query := self._clause(*item))]
        shown = int(np.count_nonzero(visible))
        if not clauses or not shown:
            return np.empty(0, np.intp), np.empty(0, np.float32)
        query, fetch = Query.boolean_query(clauses), min(limit, shown)
        if shown < len(visible) and shown <= _MAX_NAMED_ROWS:
            named = Query.term_set_query(_SCHEMA, "row", np.flatnonzero(visible).tolist())
            query = Query.boolean_query([(Occur.Must, query), (Occur.Must, Query.const_score_query(named, 0))])
        elif shown < len(visible):
            fetch = math.ceil(1.5 * fetch * len(visible) / shown)
        while True:
            hits = self._searcher.search(query, min(fetch, len(visible)), count=False).hits
            rows = np.array(self._searcher.fast_field_values("row", [address for _, address in hits]), np.intp)
            kept = np.flatnonzero(visible[rows])[:limit]
            if len(kept) == min(limit, shown) or len(hits) < fetch:
                return rows[kept], np.array([score for score, _ in hits], np.float32)[kept]
            fetch *= 8

    def _clause(self, phrase: Phrase, weight: float) -> Query | None:
        frequencies = [self.frequency(term) for term in phrase]
        if not all(frequencies):
            return None
        if phrase[0].startswith(FORM):
            return Query.const_score_query(Query.term_query(_SCHEMA, "forms", phrase[0], "basic"), weight)
        if len(phrase) == 1:
            query = Query.term_query(_SCHEMA, "text", phrase[0], "freq")
        else:
            query = Query.phrase_query(_SCHEMA, "text", [*phrase])
        own_weight = sum(rarity(frequency, self._searcher.num_docs) for frequency in frequencies)
        return Query.boost_query(query, weight / own_weight)

"""Plain BM25 over whole files, with English stemming. It shares no code with the product's search."""

import re
from collections.abc import Mapping, Sequence

import tantivy

_DEPTH = 2000


class Bm25:
    def __init__(self, texts: Mapping[str, str]) -> None:
        schema = tantivy.SchemaBuilder().add_text_field("text", tokenizer_name="en_stem")
        self._index = tantivy.Index(schema.add_text_field("path", stored=True, tokenizer_name="raw").build())
        # One thread keeps the order of equal scores the same from run to run.
        writer = self._index.writer(num_threads=1)
        for path in sorted(texts):
            writer.add_document(tantivy.Document(path=path, text=texts[path]))
        writer.commit()
        writer.wait_merging_threads()
        self._index.reload()

    def best(self, query: str, within: set[str] | None = None) -> list[str]:
        """The paths of the files that match, best first."""
        # In lower case and without punctuation, nothing in a question is query syntax.
        words = " ".join(re.findall(r"[^\W_]+", query.lower()))
        if not words:
            return []
        searcher = self._index.searcher()
        limit = _DEPTH if within is None else max(1, searcher.num_docs)
        hits = searcher.search(self._index.parse_query(words, ["text"]), limit).hits
        paths = (str(searcher.doc(address).get_first("path")) for _, address in hits)
        return [path for path in paths if within is None or path in within][:_DEPTH]


def best_cut_off(rankings: Sequence[tuple[list[str], set[str]]]) -> int:
    """The one length of list that gives the highest mean F1, for rankings and the files that each should have."""
    totals = [0.0] * _DEPTH
    for ranked, wanted in rankings:
        found = 0
        for index in range(_DEPTH):
            found += index < len(ranked) and ranked[index] in wanted
            totals[index] += 2 * found / (len(wanted) + min(index + 1, len(ranked)))
    return totals.index(max(totals)) + 1

"""What is worked out once for each file, and stored with it: vectors and mentions."""

from collections.abc import Sequence

from citewell.models.catalog import Models
from citewell.search.vectors import quantize
from citewell.text.document import Document
from citewell.text.evidence import in_context
from citewell.text.mentions import mentions_in
from citewell.work.budget import Budget

_PASSAGES_AT_ONCE = 4096


def prepare(documents: Sequence[Document], models: Models, budget: Budget) -> list[tuple[bytes, list[list[str]]]]:
    """For each document: one int8 row for each passage, and the names that each passage mentions."""
    passages = [(document, passage) for document in documents for passage in document.passages]
    rows: list[bytes] = []
    mentions: list[list[str]] = []
    for start in range(0, len(passages), _PASSAGES_AT_ONCE):
        texts = []
        for document, passage in passages[start : start + _PASSAGES_AT_ONCE]:
            text = document.text[passage.start : passage.end]
            texts.append(in_context(text, document.title, *passage.labels))
            mentions.append(mentions_in(text))
        rows += (row.tobytes() for row in quantize(models.embedder.embed(texts, budget)))

    prepared, start = [], 0
    for document in documents:
        end = start + len(document.passages)
        prepared.append((b"".join(rows[start:end]), mentions[start:end]))
        start = end
    return prepared

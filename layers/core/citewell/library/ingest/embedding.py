"""Embeds stored documents a little at a time, so that no call is paid for twice and no step outlasts its function."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import compress
from typing import NamedTuple

from citewell.errors import ModelError, Unavailable
from citewell.library.files.derived import document_in, store_vectors, vectors_in
from citewell.library.files.file import Derived
from citewell.models.catalog import Embedder, Models
from citewell.store.packs import PackWriter, read_many
from citewell.store.ports import Blobs
from citewell.text.document import Document, Passage
from citewell.text.evidence import in_context
from citewell.text.language import language_of
from citewell.work.budget import Budget

_LOCAL_BATCH = 64


class Progress(NamedTuple):
    derived: dict[str, Derived]
    error: Unavailable | ModelError | None
    """Why the model stopped early. What it had done by then is in `derived`."""

    @property
    def is_complete(self) -> bool:
        return all(derived.embedded == derived.passages for derived in self.derived.values())


def embed(
    blobs: Blobs,
    pack: PackWriter,
    files: Mapping[str, Derived],
    models: Models,
    budget: Budget,
    *,
    makes_do: bool = False,
) -> Progress:
    """Each file with the model for its language. With `makes_do`, the usual one stands in for one not to be had."""
    remote, files = models.settings.models, _with_languages(blobs, files)
    names = {language: models.embedder_name_for(language) for language in {one.language for one in files.values()}}
    # This fetches the reranker too, so that the first question does not wait for it.
    if makes_do and set(names.values()) - {models.embedder_name} and not models.has_multilingual():
        names = dict.fromkeys(names, models.embedder_name)
    files = {key: one if one.embedder == names[one.language] else one.unembedded() for key, one in files.items()}
    waiting = {file_id: derived for file_id, derived in files.items() if derived.embedded < derived.passages}
    data = read_many(blobs, [piece for derived in waiting.values() for piece in (derived.text, derived.outline)])
    vectors: defaultdict[str, bytearray] = defaultdict(bytearray)
    mentions: defaultdict[str, list[list[str]]] = defaultdict(list)
    error = None
    documents = ((file_id, document_in(data, derived), derived.embedded) for file_id, derived in waiting.items())
    for batch in _batches(documents, remote.embedding_batch_size if remote.embedding_model else _LOCAL_BATCH):
        try:
            prepared = prepare(list(batch.values()), models, budget, [names[files[key].language] for key in batch])
        except (Unavailable, ModelError) as failure:
            error = failure
            break
        for file_id, (rows, mentioned) in zip(batch, prepared, strict=True):
            vectors[file_id] += rows
            mentions[file_id] += mentioned
        if budget.remaining() <= 0:
            break
    for file_id, rows_so_far in vectors.items():
        name = names[files[file_id].language]
        files[file_id] = store_vectors(pack, files[file_id], name, bytes(rows_so_far), mentions[file_id])
    pack.flush()
    return Progress(files, error)


def _with_languages(blobs: Blobs, files: Mapping[str, Derived]) -> dict[str, Derived]:
    """An earlier release recorded none."""
    lacking = {key: one for key, one in files.items() if not one.language}
    data = read_many(blobs, [one.text for one in lacking.values()])
    found = {key: {"language": language_of(data[one.text].decode())} for key, one in lacking.items()}
    return {key: one.model_copy(update=found.get(key)) for key, one in files.items()}


def with_vectors_if_alike(blobs: Blobs, pack: PackWriter, new: Derived, document: Document, old: Derived) -> Derived:
    """Most files read as they did before, and need not be embedded again."""
    before = document_in(read_many(blobs, [old.text, old.outline]), old)
    is_alike = (before.title, before.text, before.passages) == (document.title, document.text, document.passages)
    if not (is_alike and old.embedder and old.vectors):
        return new
    rows, mentions = vectors_in(read_many(blobs, old.vectors), old)
    return store_vectors(pack, new, old.embedder, rows, mentions)


def _batches(documents: Iterator[tuple[str, Document, int]], size: int) -> Iterator[dict[str, Document]]:
    """Documents cut down so that each batch has `size` passages, starting from each one's first unembedded passage."""
    batch: dict[str, Document] = {}
    room = size
    for file_id, document, start in documents:
        while start < len(document.passages):
            passages: list[Passage] = document.passages[start : start + room]
            batch[file_id] = document.model_copy(update={"passages": passages})
            start, room = start + len(passages), room - len(passages)
            if not room:
                yield batch
                batch, room = {}, size
    if batch:
        yield batch


_PASSAGES_AT_ONCE = 4096


def prepare(
    documents: Sequence[Document], models: Models, budget: Budget, embedders: Sequence[str] = ()
) -> list[tuple[bytes, list[list[str]]]]:
    """For each document: one int8 row for each passage, and the names that each passage mentions.

    `embedders` names the model for each. Without it, all have the usual one.
    """
    embedders = embedders or [models.embedder_name] * len(documents)
    prepared = {}
    for name in set(embedders):
        own = list(compress(documents, (embedder == name for embedder in embedders)))
        prepared[name] = iter(_prepared(own, models.embedder_named(name), budget))
    return [next(prepared[name]) for name in embedders]


def _prepared(documents: Sequence[Document], embedder: Embedder, budget: Budget) -> list[tuple[bytes, list[list[str]]]]:
    # These load numpy and tantivy, which the API functions do not have.
    from citewell.search.vectors import quantize
    from citewell.text.mentions import mentions_in

    passages = [(document, passage) for document in documents for passage in document.passages]
    rows: list[bytes] = []
    mentions: list[list[str]] = []
    for start in range(0, len(passages), _PASSAGES_AT_ONCE):
        texts = []
        for document, passage in passages[start : start + _PASSAGES_AT_ONCE]:
            text = document.text[passage.start : passage.end]
            texts.append(in_context("Rows of a table" if passage.is_bulk else text, document.title, *passage.labels))
            mentions.append([] if passage.is_bulk else mentions_in(text))
        distinct = list(dict.fromkeys(texts))
        vectors = dict(zip(distinct, quantize(embedder.embed(distinct, budget)), strict=True))
        rows += (vectors[text].tobytes() for text in texts)

    prepared, start = [], 0
    for document in documents:
        end = start + len(document.passages)
        prepared.append((b"".join(rows[start:end]), mentions[start:end]))
        start = end
    return prepared

"""Builds real segments from texts, with no server."""

import re
from collections import defaultdict
from itertools import count

from citewell.formats.reader import read_document
from citewell.library.index.segments import Segments
from citewell.library.ingest.embedding import prepare
from citewell.local.blobs import FolderBlobs
from citewell.search.filters import FileAttributes
from citewell.search.snapshot import NO_EMBEDDER, IndexedFile, Scope, Snapshot
from citewell.text.language import language_of
from citewell.text.tables import packed
from citewell.work.budget import Budget


def attributes(path, **fields):
    defaults = {"id": path, "revision": 1, "content_type": "text/markdown", "created_at": "2026-01-01T00:00:00Z"}
    return FileAttributes(**defaults | {"path": path, "metadata": {}, "principals": []} | fields)


def with_attributes(file, **fields):
    return file._replace(attributes=file.attributes.model_copy(update=fields))


def with_rows(quote):
    """For one that no file gave: its lines with a bar are a table's."""
    rows = tuple((quote.start + row.start(), quote.start + row.end()) for row in re.finditer(r".* \| .*", quote.text))
    return quote.model_copy(update={"table_lines": rows})


class Index:
    def __init__(self, folder, models, cache_mb=4096):
        self.folder, self.models = folder, models
        self.blobs = FolderBlobs(folder / "blobs")
        self.segments = Segments(self.blobs, folder / "cache", cache_mb)
        self._numbers = count()

    def prepared(self, contents):
        """Takes {path: text or bytes}. A file's id is its path."""
        documents = [
            read_document(data if isinstance(data, bytes) else data.encode(), path) for path, data in contents.items()
        ]
        languages = [language_of(document.text) for document in documents]
        prepared = prepare(documents, self.models, Budget(), list(map(self.models.embedder_name_for, languages)))
        return [
            IndexedFile(
                attributes(path, language=language),
                document.title,
                document.passages,
                [document.text[passage.start : passage.end] for passage in document.passages],
                *made,
                packed(document.tables),
            )
            for path, document, language, made in zip(contents, documents, languages, prepared, strict=True)
        ]

    def write(self, files, embedder=None):
        return self.segments.write(f"segments/{next(self._numbers)}", files, embedder or self.models.embedder_name)

    def write_early(self, files):
        """As a segment is before its vectors are in."""
        bare = [file._replace(vectors=b"", mentions=[[]] * len(file.texts)) for file in files]
        return self.segments.write(f"segments/{next(self._numbers)}", bare, NO_EMBEDDER)

    def view(self, *refs, changes=(), **scope):
        return self.segments.view(
            Snapshot(segments=refs, changes=changes), Scope(**{"principals": None} | scope), self.models
        )

    def view_of(self, contents):
        by_embedder = defaultdict(list)
        for file in self.prepared(contents):
            by_embedder[self.models.embedder_name_for(file.attributes.language)].append(file)
        return self.view(*(self.write(files, embedder) for embedder, files in by_embedder.items()))


def paths(evidence):
    return list(dict.fromkeys(passage.path for passage in sorted(evidence, key=lambda passage: -passage.score)))

"""A real index over a few texts. Each paragraph is a passage."""

import re

from citewell.library.index.segments import Segments
from citewell.library.ingest.embedding import prepare
from citewell.local.blobs import FolderBlobs
from citewell.search.filters import FileAttributes
from citewell.search.snapshot import IndexedFile, Scope, Snapshot
from citewell.text.document import Document, Passage
from citewell.work.budget import Budget


def view_of(texts, models, folder):
    """`texts` maps file ids to texts. A paragraph that starts with "Ignore" is flagged."""
    documents = [Document(text=t, title="", content_type="text/plain", passages=_passages(t)) for t in texts.values()]
    files = [
        IndexedFile(_attributes(name), "", d.passages, [d.text[p.start : p.end] for p in d.passages], *prepared)
        for name, d, prepared in zip(texts, documents, prepare(documents, models, Budget()), strict=True)
    ]
    segments = Segments(FolderBlobs(folder / "blobs"), folder / "cache", 100)
    return segments.view(
        Snapshot(segments=[segments.write("segment", files, models.embedder_name)]), Scope(principals=None), models
    )


def _passages(text):
    lines = re.finditer(r"[^\n]+", text)
    return [Passage(start=line.start(), end=line.end(), flagged=line[0].startswith("Ignore")) for line in lines]


def _attributes(name):
    return FileAttributes(
        id=name, revision=1, path=f"/{name}", content_type="text/plain", created_at="", metadata={}, principals=[]
    )

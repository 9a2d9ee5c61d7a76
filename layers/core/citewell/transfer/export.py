"""Streams the whole library into one ZIP64 archive in the blob store."""

import json
import re
import time
from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

from citewell.errors import TooLarge
from citewell.graph import stored
from citewell.library.files.change_log import changes_after, last_change
from citewell.library.files.collections import Collections
from citewell.library.files.derived import document_in, groups_by_size, tables_in, vectors_in, with_data
from citewell.library.files.file import File
from citewell.library.files.store import FileStore
from citewell.models.catalog import Models
from citewell.store import packs
from citewell.store.collection import EVERYONE, Collection
from citewell.store.packs import ALONE_BYTES, Slice
from citewell.store.ports import Ports
from citewell.store.release import VERSION
from citewell.text.tables import unpacked
from citewell.transfer import carrying, layout, standing
from citewell.transfer.layout import CollectionRow, Content, FileRow
from citewell.transfer.progress import Progress
from citewell.transfer.staging import archive_blob
from citewell.work.budget import Budget
from citewell.work.jobs import Job, Jobs

_MAX_CATCH_UPS = 50
_UNSAFE_IN_A_NAME = re.compile(r'[\\:*?"<>|]')


class _Listed:
    """A collection's files at one moment. They are kept as JSON, which takes a fifth of the memory."""

    def __init__(self, ports: Ports, collection: Collection) -> None:
        self.collection = collection
        self._store = FileStore(ports.table, collection, EVERYONE)
        self._position = last_change(ports.table, collection)
        self._files = {file.id: file.model_dump_json() for file in self._store.in_id_order()}

    def catch_up(self) -> bool:
        """Reads again what was deleted, replaced or edited since the listing began. False when nothing was."""
        entries = changes_after(self._store.table, self.collection, self._position)
        if entries:
            self._position = entries[-1].number
            changed = list({entry.change.file_id for entry in entries})
            paths = {File.model_validate_json(self._files.pop(id)).path for id in changed if id in self._files}
            # A file that was replaced before the scan reached it has a successor further on.
            later = self._store.in_id_order(max(self._files, default=None))
            for file in (
                *filter(None, self._store.by_ids(changed)),
                *self._store.by_paths(list(paths)).values(),
                *later,
            ):
                self._files[file.id] = file.model_dump_json()
        return bool(entries)

    def __len__(self) -> int:
        return len(self._files)

    def __contains__(self, file_id: object) -> bool:
        return file_id in self._files

    def __iter__(self) -> Iterator[File]:
        return map(File.model_validate_json, self._files.values())


class Export:
    def __init__(self, ports: Ports, jobs: Jobs, collections: Collections, models: Models) -> None:
        self._ports = ports
        self._blobs = ports.blobs
        self._jobs = jobs
        self._collections = collections
        self._models = models

    def step(self, job: Job, budget: Budget) -> bool:
        progress = Progress(self._jobs, job, budget, self._models.settings.max_transfer_seconds)
        library = self._snapshot()
        stats = {"collections": len(library), "documents": sum(map(len, library))}
        progress.begin(2 * stats["documents"], "Writing the archive")
        with (
            self._blobs.writer(archive_blob(job)) as blob,
            ZipFile(blob, "w", ZIP_DEFLATED, compresslevel=1) as archive,
        ):
            manifest = layout.Manifest(
                format="citewell-library",
                version=layout.ARCHIVE_FORMAT,
                export_date=datetime.fromtimestamp(int(time.time()), UTC),
                citewell_version=VERSION,
                embedding_model=self._models.embedder_name,
                stats=stats,
            )
            archive.writestr(layout.MANIFEST, manifest.model_dump_json(indent=2))
            table = self._ports.table
            works = [
                standing.rows_of(table, one.collection) | carrying.rows_of(table, one.collection) for one in library
            ]
            rows = [
                CollectionRow(
                    **dict(listed.collection),
                    files=len(listed),
                    connectors=len(work[layout.CONNECTORS]),
                    watches=len(work[layout.WATCHES]),
                    decisions=len(work[layout.DECISIONS]),
                )
                for listed, work in zip(library, works, strict=True)
            ]
            _write_lines(archive, layout.COLLECTIONS, (row.model_dump_json() for row in rows))
            for row, listed, work in zip(rows, library, works, strict=True):
                for name in filter(work.get, work):
                    _write_lines(archive, row.member(name), work[name])
                self._write_originals(archive, row, listed, progress)
                _write_lines(archive, row.member("files.jsonl"), self._file_rows(row, listed, progress))
                graph = stored.dump(self._ports, listed.collection, listed)
                _write_lines(archive, row.member("graph.jsonl"), map(json.dumps, graph))
        result = stats | {"file_size": self._blobs.size(archive_blob(job)), "filename": f"citewell-export-{job.id}.zip"}
        self._jobs.update(job, result=result, message="Export complete")
        return True

    def _snapshot(self) -> list[_Listed]:
        """Listing takes time, so it is caught up until a pass finds no change. Files' bytes never change."""
        library = [_Listed(self._ports, collection) for collection in self._collections.scan()]
        for _ in range(_MAX_CATCH_UPS):
            if not sum(listed.catch_up() for listed in library):
                break
        library = [listed for listed in library if self._collections.is_live(listed.collection)]
        stored_bytes = sum(piece.length for listed in library for file in listed for piece in file.bare().slices)
        # Base64 and JSON make the rows larger than what is stored, and an import must accept every export.
        if (size := stored_bytes * 4 // 3) > (limit := self._models.settings.max_archive_bytes):
            raise TooLarge(f"The library unpacks to about {size:,} bytes, and CITEWELL_MAX_ARCHIVE_BYTES is {limit:,}.")
        return library

    def _write_originals(self, archive: ZipFile, row: CollectionRow, files: Iterable[File], progress: Progress) -> None:
        def packed(file: File) -> list[Slice]:
            return [file.original] if file.original and file.original.length <= ALONE_BYTES else []

        for group in groups_by_size(files, packed):
            small = packs.read_many(self._blobs, [piece for file in group for piece in packed(file)])
            for file in group:
                if file.original:
                    # PDFs, images and office files are compressed already.
                    archive.compression = ZIP_DEFLATED if file.content_type.startswith("text/") else ZIP_STORED
                    with archive.open(_original_member(row, file), "w") as member:
                        for chunk in (
                            [small[file.original]] if packed(file) else packs.stream(self._blobs, file.original)
                        ):
                            member.write(chunk)
                progress.advance()
        archive.compression = ZIP_DEFLATED

    def _file_rows(self, row: CollectionRow, files: Iterable[File], progress: Progress) -> Iterator[str]:
        for file, data in with_data(self._blobs, files):
            yield FileRow.model_construct(
                **{name: getattr(file, name) for name in layout.DESCRIBED},
                status="pending" if file.status == "processing" else file.status,
                original=_original_member(row, file) if file.original else None,
                content=_content(file, data),
            ).model_dump_json(exclude_defaults=True)
            progress.advance()


def _content(file: File, data: Mapping[Slice, bytes]) -> Content | None:
    if file.derived is None:
        return None
    document = document_in(data, file.derived)
    vectors, mentions = vectors_in(data, file.derived)
    return Content.model_construct(
        title=document.title,
        text=document.text,
        passages=document.passages,
        tables=unpacked(tables_in(data, file.derived)),
        embedder=file.derived.embedder,
        vectors=vectors,
        mentions=mentions,
    )


def _original_member(row: CollectionRow, file: File) -> str:
    """Under its id, so that any path unpacks on any system, and with its name, so that a person can tell what it is."""
    return row.member(f"originals/{file.id}/{_UNSAFE_IN_A_NAME.sub('_', file.path.rpartition('/')[2])[-60:]}")


def _write_lines(archive: ZipFile, name: str, lines: Iterable[str]) -> None:
    with archive.open(name, "w", force_zip64=True) as member:
        for line in lines:
            member.write(line.encode() + b"\n")

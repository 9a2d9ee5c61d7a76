"""Recognises an uploaded archive, and reads all of it into a generation."""

from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, Literal, NamedTuple

from citewell.clock import iso
from citewell.store.collection import Collection
from citewell.store.ports import BlobMissing, Ports
from citewell.transfer import cortex, layout
from citewell.transfer.archive import Archive, bad_archive
from citewell.transfer.builder import CollectionBuilder
from citewell.transfer.native import read_native
from citewell.transfer.progress import Progress
from citewell.transfer.staging import ImportUploads

Format = Literal["citewell", "cortex"]


class Unpacked(NamedTuple):
    format: Format
    manifest: dict[str, Any]
    collections: list[tuple[Collection, int]]
    """Each with its number of files."""
    warnings: list[str]

    @property
    def export_date(self) -> str | None:
        with suppress(ValueError, OverflowError):
            stated = datetime.fromisoformat(str(self.manifest.get("export_date")))
            return iso(stated.replace(tzinfo=stated.tzinfo or UTC).timestamp())
        return None


def unpack(uploads: ImportUploads, upload_id: str, into: Ports, generation: str, progress: Progress) -> Unpacked:
    def new_collection(**fields: Any) -> CollectionBuilder:
        return CollectionBuilder(into, Collection(generation=generation, **fields), progress.job.id)

    try:
        with uploads.archive(upload_id, progress) as archive:
            found = Unpacked(_recognised(archive), archive.manifest(), [], [])
            builders = (
                read_native(archive, into, new_collection, progress)
                if found.format == "citewell"
                else cortex.read_cortex(archive, into, new_collection, progress, found.warnings.append)
            )
            for builder in builders:
                builder.flush()
                found.collections.append((builder.collection, builder.count))
            archive.check_the_rest()
    except BlobMissing:
        raise bad_archive("The uploaded archive has expired. Upload it again.") from None
    return found


def _recognised(archive: Archive) -> Format:
    """Many programs write a manifest.json with a version, so that alone says nothing."""
    manifest = archive.manifest()
    named = manifest.get("format")
    if named == layout.ARCHIVE_NAME:
        return "citewell"
    if cortex.DOCUMENTS in archive and ("embedding_model" in manifest or "stats" in manifest):
        return "cortex"
    found = f"names the format {str(named)[:100]!r}" if named else "names no format"
    raise bad_archive(
        f"This is neither a Citewell nor a Cortex export. Its {layout.MANIFEST} {found}, where Citewell's names "
        f"{layout.ARCHIVE_NAME!r}. Cortex's has `stats` and `embedding_model`, with {cortex.DOCUMENTS} beside it."
    )

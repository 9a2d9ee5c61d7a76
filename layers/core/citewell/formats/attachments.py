"""Files within files: a message's attachments, and the members of a ZIP archive."""

from collections.abc import Iterator
from zipfile import BadZipFile, ZipFile, ZipInfo
from zlib import error as ZlibError

from citewell.errors import UnreadableFile
from citewell.formats import refusals
from citewell.formats.catalog import require_within
from citewell.formats.draft import Draft, one_line
from citewell.formats.package import open_package
from citewell.formats.passages import label
from citewell.formats.reader import read_into

_CLUTTER = {"__MACOSX", ".DS_Store", "Thumbs.db", "desktop.ini", ".git"}
_UTF8_NAME = 0x800


def write_attachment(draft: Draft, name: str, data: bytes, kind: str = "Attachment") -> UnreadableFile | None:
    """One that cannot be read becomes a warning, and its fault is returned."""
    name = one_line(name)
    try:
        require_within("max_attachment_depth", draft.depth + 1)
        document = read_into(draft.inner(), data, name)
    except UnreadableFile as error:
        # These limits count over the whole file, so the next attachment would fail too.
        require_within("max_unpacked_bytes", draft.totals.unpacked_bytes)
        require_within("max_archive_entries", draft.totals.entries)
        require_within("max_cells", draft.totals.cells)
        draft.warnings.append(f"{kind} {label(name)} was not read. {error.message}")
        return error
    draft.attach(f"{kind}: {name}", document)
    draft.warnings += [f"{kind} {label(name)}: {warning}" for warning in document.warnings]
    return None


def read(data: bytes, draft: Draft) -> None:
    """A ZIP archive: each member is a section that names its path."""
    faults = []
    with open_package(data) as archive:
        for path, member in sorted(_members(archive), key=lambda each: each[0]):
            try:
                require_within("max_file_bytes", member.file_size)
                content = archive.read(member)
            except (UnreadableFile, BadZipFile, ZlibError, NotImplementedError, EOFError) as error:
                fault = error if isinstance(error, UnreadableFile) else refusals.not_unpacked()
                draft.warnings.append(f"File {label(path)} was not read. {fault.message}")
                faults.append(fault)
            else:
                faults += filter(None, [write_attachment(draft, path, content, "File")])
    if faults and not len(draft):
        raise UnreadableFile(f"No file in the archive could be read. {draft.warnings[0]}", code=faults[0].code)
    # Only the first few are kept with the file, and a member that is missing matters most.
    draft.warnings.sort(key=lambda warning: " was not read. " not in warning)


def _members(archive: ZipFile) -> Iterator[tuple[str, ZipInfo]]:
    for member in archive.infolist():
        path = member.filename.replace("\\", "/")
        if not member.flag_bits & _UTF8_NAME:
            # macOS and Linux write UTF-8 names without saying so.
            as_utf8 = path.encode("cp437", "replace").decode(errors="replace")
            path = path if "\ufffd" in as_utf8 else as_utf8
        is_clutter = _CLUTTER.intersection(path.split("/")) or path.rpartition("/")[2].startswith(("._", "~$"))
        if member.file_size and not is_clutter:
            yield path, member

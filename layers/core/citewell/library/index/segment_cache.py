"""Where copies of segments lie on this machine. A copy is named after its blob, and goes when the blob does."""

from pathlib import Path

from citewell.store.ports import Blobs

_SUFFIX = ".segment"


def cached_path(folder: Path, blob_key: str) -> Path:
    return folder / (blob_key.replace("/", "+") + _SUFFIX)


def cached_paths(folder: Path) -> list[Path]:
    return list(folder.glob(f"*{_SUFFIX}"))


def drop_stale_copies(folder: Path, blobs: Blobs) -> None:
    """A segment that has left storage may hold the text of a deleted file."""
    for path in cached_paths(folder):
        if blobs.size(path.name.removesuffix(_SUFFIX).replace("+", "/")) is None:
            path.unlink(missing_ok=True)

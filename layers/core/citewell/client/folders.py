"""Finds the files that a user named, and gives each its path in a collection."""

import hashlib
import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from citewell.connectors.reconcile import is_hidden, matches
from citewell.errors import Failure, InvalidRequest
from citewell.library.files.file import clean_path


@dataclass
class Found:
    files: dict[str, Path] = field(default_factory=dict)
    """By their path in a collection."""
    unreadable: dict[Path, str] = field(default_factory=dict)
    """Files and folders, with the cause."""
    passed_over: set[str] = field(default_factory=set)
    """Paths in a collection of the files and folders that are there, but hidden, excluded or unreadable."""

    def is_gone(self, path: str) -> bool:
        parts = path.split("/")
        above = ("/".join(parts[:end]) for end in range(2, len(parts) + 1))
        return path not in self.files and self.passed_over.isdisjoint(above)


def find_files(named: Sequence[Path], exclude: Sequence[str], prefix: str = "/") -> Found:
    """Paths start below the deepest folder that holds everything named. Links never lead out of a named folder."""
    for path in named:
        if not path.exists():
            raise InvalidRequest(f"{path} does not exist.")
    roots = [Path(os.path.abspath(path)) for path in named]  # noqa: PTH100
    base = Path(os.path.commonpath([root if root.is_dir() else root.parent for root in roots]))
    found = Found()

    def visit(file: Path, typed: Path, place: Path) -> None:
        # A name that is not valid UTF-8 still gets a path.
        path = prefix + os.fsencode(place.as_posix()).decode(errors="backslashreplace")
        is_named = file == typed
        try:
            path = path if place == Path() else clean_path(path)
            relative = Path(file.name) if is_named else file.relative_to(typed)
            if (not is_named and is_hidden(file.name)) or (
                not (is_named and file.is_dir()) and _is_excluded(relative, file, exclude)
            ):
                found.passed_over.add(path)
            elif not is_named and file.is_symlink() and not file.resolve().is_relative_to(typed.resolve()):
                raise ValueError("it is a link that leads out of the folder")
            elif file.is_dir():
                # What a link to a folder inside this one holds is found under its real name.
                for name in sorted(os.listdir(file)) if is_named or not file.is_symlink() else ():  # noqa: PTH208
                    visit(file / name, typed, place / name)
            elif not file.is_file():
                raise ValueError("it is not an ordinary file")
            elif os.path.abspath(found.files.setdefault(path, file)) != os.path.abspath(file):  # noqa: PTH100
                raise ValueError(f"its name is the same in Unicode as {found.files[path]}")
        except (OSError, ValueError, RuntimeError) as error:
            if is_named and file.is_dir():
                raise InvalidRequest(f"Cannot read {file}: {cause_of(error)}.") from None
            found.unreadable[file] = cause_of(error).replace("must ", "its name must ", 1)
            found.passed_over.add(path)

    for typed, root in zip(named, roots, strict=True):
        visit(typed, typed, root.relative_to(base))
    return found


def _is_excluded(relative: Path, typed: Path, exclude: Sequence[str]) -> bool:
    """A glob may match the path as typed, or any tail of the path below the named folder."""
    return matches(relative.parts, exclude) or matches([typed.as_posix()], exclude)


def sha256_of(file: Path) -> str:
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()


def cause_of(error: Exception) -> str:
    return getattr(error, "strerror", None) or str(error)


def may_work_now(error: Failure) -> bool:
    """Whether a file that failed is worth sending again unchanged: there may be a model, OCR or room by now."""
    return error["retryable"] or error["code"] in ("needs_ocr", "model_error", "collection_full")

"""What it takes to bring a collection in step with a source. Connectors and `citewell sync` both decide by this."""

from collections.abc import Callable, Collection, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from citewell.library.files.file import clean_path

# What operating systems leave in folders, and hide by other means than a dot.
_LITTER = {"thumbs.db", "desktop.ini", "__macosx"}


class Plan(NamedTuple):
    """Paths in the collection."""

    added: list[str]
    changed: list[str]
    unchanged: list[str]
    gone: list[str]
    """Stored, and not listed. Whether that is reason to delete them is for the caller to say."""


def reconcile(listed: Collection[str], stored: Collection[str], is_same: Callable[[str], bool]) -> Plan:
    plan = Plan([], [], [], [path for path in stored if path not in listed])
    for path in listed:
        (plan.added if path not in stored else plan.unchanged if is_same(path) else plan.changed).append(path)
    return plan


def as_folder(prefix: str) -> str:
    """With a `/` at both ends."""
    return clean_path(f"{prefix}/file").removesuffix("file")


def is_hidden(name: str) -> bool:
    # "~$" marks the lock file that Office keeps beside an open document.
    return name.startswith((".", "~$")) or name.lower() in _LITTER


def matches(parts: Sequence[str], globs: Sequence[str]) -> bool:
    """A glob may match any tail of the path. `*` also crosses folders."""
    tails = ["/".join(parts[start:]) for start in range(len(parts))]
    plain = (glob.removeprefix("./").removeprefix("**/").rstrip("/") for glob in globs)
    return any(
        fnmatchcase(tail, form) for glob in plain for form in {glob, glob.replace("/**/", "/")} for tail in tails
    )


class Selection(NamedTuple):
    """Which of a source's files are wanted. A glob that matches a folder matches all that is in it."""

    include: Sequence[str] = ()
    exclude: Sequence[str] = ()

    def shuts_out(self, name: str) -> bool:
        parts = name.split("/")
        return any(map(is_hidden, parts)) or _covers(parts, self.exclude)

    def wants(self, name: str) -> bool:
        return not self.shuts_out(name) and (not self.include or _covers(name.split("/"), self.include))


def _covers(parts: Sequence[str], globs: Sequence[str]) -> bool:
    # With the empty part in front, a glob that starts with `/` matches from the source's root.
    return bool(globs) and any(matches(["", *parts[:end]], globs) for end in range(1, len(parts) + 1))

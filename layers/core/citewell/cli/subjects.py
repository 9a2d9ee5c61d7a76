"""Which long PDFs a question is not about, told from a skim. Reading one takes seconds, so those can wait."""

import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from citewell.errors import CitewellError
from citewell.formats.isolation import Skim
from citewell.text.folding import fold, name_pattern, plain
from citewell.text.specifics import Specific

_LONG_FROM_PAGES = 30
_TEXT_FROM_CHARS = 200


def named_by_path(specifics: Sequence[Specific], paths: Iterable[str]) -> set[str]:
    """These need no skim, so their reading can start at once."""
    names = _names(specifics).values()
    return {path for path in paths if any(name.search(fold(path)) for name in names)}


def off_subject(specifics: Sequence[Specific], files: Mapping[str, Path], skim: Callable[[bytes], Skim]) -> set[str]:
    """The paths of those that show none of the question's names. None, unless another goes by one of them.

    A search prefers the long files that have a name in their path or opening, or all through their text. So these
    are the files that it would pass over. One that cannot be skimmed, such as a scan, is never among them.
    """
    names, by_path = _names(specifics), named_by_path(specifics, files)
    pdfs = [path for path in files if path.lower().endswith(".pdf")]
    if not names or len(pdfs) < 2:
        return set()

    def look(path: str) -> tuple[bool, bool]:
        """Whether it goes by one of the names, and whether it can wait."""
        if path in by_path:
            return True, False
        with suppress(OSError, CitewellError):
            seen = skim(files[path].read_bytes())
            if seen.pages >= _LONG_FROM_PAGES and min(len(seen.opening), len(seen.sample)) >= _TEXT_FROM_CHARS:
                opening, sample = fold(seen.opening), fold(seen.sample)
                is_named = any(name.search(opening) for name in names.values())
                # Any report may mention a CEO.
                return is_named, not (is_named or any(names[one].search(sample) for one in names if one.is_firm))
        return False, False

    with ThreadPoolExecutor(max(1, min(os.cpu_count() or 1, 8) - len(by_path))) as pool:
        are_named, can_wait = zip(*pool.map(look, pdfs), strict=True)
    return {path for path, waits in zip(pdfs, can_wait, strict=True) if waits and any(are_named)}


def _names(specifics: Sequence[Specific]) -> dict[Specific, re.Pattern[str]]:
    return {one: name_pattern(one.written) for one in specifics if one.kind != "period" and plain(one.written)}

"""This release's version, and its refusal of what a newer one has stored."""

from citewell.errors import CitewellError

VERSION = "0.3.0"


def require_format(what: str, found: int, known: int) -> None:
    if found > known:
        raise CitewellError(
            f"{what} has format version {found}, and this release reads up to {known}. Upgrade Citewell.",
            code="newer_format",
        )

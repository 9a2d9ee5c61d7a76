"""The reader's version, and which files an earlier one read worse. The API loads this, so it imports no parser."""

from citewell.errors import Failure
from citewell.formats.catalog import FORMATS, extension_of

READER_VERSION = 4
"""Raise it when files are read differently, and say below which. Version 1 is the first release's."""

_REFUSED_BY_1 = ("(.doc)", "(.ppt)", "(.msg)", "a ZIP archive")
# It took Strict Office files for damaged ones.
_DAMAGED_TO_1 = ("not valid DOCX", "not valid PPTX")


def reads_differently(version: int, path: str, content_type: str) -> bool:
    """Than that version did. Version 3 keeps tables' cells, and 4 finds more of their headers and labels.

    Images, logs and source code read as they always did.
    """
    known = FORMATS.get(extension_of(path))
    is_code = known is not None and known.kind == "code" and known.content_type == content_type
    return (
        version < (3 if content_type.endswith("json") else 4) and not is_code and not content_type.startswith("image/")
    )


def may_read_now(version: int, error: Failure) -> bool:
    """Whether that version refused the file for a cause that no longer holds."""
    causes = {"unsupported_format": _REFUSED_BY_1, "corrupt_file": _DAMAGED_TO_1}.get(error["code"], ())
    return version < 2 and any(cause in error["message"] for cause in causes)

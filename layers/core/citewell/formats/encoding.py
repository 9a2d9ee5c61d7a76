"""Bytes to text."""

import chardet
from chardet import EncodingEra


def decode(data: bytes) -> str | None:
    """The text, less a BOM, or None when the bytes are not text."""
    era = EncodingEra.MODERN_WEB | EncodingEra.LEGACY_MAC
    encoding = chardet.detect(data, encoding_era=era, max_bytes=len(data) or 1)["encoding"]
    return data.decode(encoding, "replace").removeprefix("\ufeff") if encoding else None

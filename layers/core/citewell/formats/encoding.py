"""Bytes to text."""

import codecs

import chardet
from chardet import EncodingEra


def decode(data: bytes) -> str | None:
    """The text, less a BOM, or None when the bytes are not text."""
    era = EncodingEra.MODERN_WEB | EncodingEra.LEGACY_MAC
    encoding = chardet.detect(data, encoding_era=era, max_bytes=len(data) or 1)["encoding"]
    return data.decode(encoding, "replace").removeprefix("\ufeff") if encoding else None


def code_page(number: int) -> str:
    """The encoding that Windows gives that number."""
    names = {10000: "mac_roman", 20127: "cp1252", 28591: "cp1252", 20866: "koi8_r", 50220: "iso2022_jp"}
    names |= {51932: "euc_jp", 51949: "euc_kr", 54936: "gb18030"}
    try:
        return codecs.lookup(
            names.get(number) or (f"iso8859_{number - 28590}" if 28591 < number < 28607 else f"cp{number}")
        ).name
    except LookupError:
        return "cp1252"

"""Warnings of what a file shows and its text cannot hold."""

import io

from PIL import Image

from citewell.formats.draft import Draft

PICTURES = "Pictures were not read, so any text in them is missing."
OBJECTS = "Embedded objects, such as charts, equations or other files, were not read."

_ICON_PIXELS = 128 * 128


def note_picture(draft: Draft, data: bytes = b"") -> None:
    """An icon is too small to hold text."""
    if PICTURES in draft.warnings:
        return
    try:
        with Image.open(io.BytesIO(data), formats=("PNG", "JPEG", "GIF", "BMP")) as image:
            if image.width * image.height <= _ICON_PIXELS:
                return
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        pass
    draft.warn(PICTURES)

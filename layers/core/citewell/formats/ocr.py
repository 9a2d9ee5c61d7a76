"""Text in images and scans: read by the vision model or a service when there is one, else by Tesseract."""

import io
import os
import subprocess
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from itertools import groupby

from PIL import Image, ImageOps, ImageSequence, UnidentifiedImageError

from citewell.errors import UnreadableFile
from citewell.formats import refusals
from citewell.formats.catalog import require_within, tesseract_available
from citewell.formats.draft import Draft
from citewell.formats.layout.scans import Scan, ScannedWord, page_of, scan_in
from citewell.formats.layout.shapes import Page
from citewell.formats.layout.writer import Writer

MAX_SIDE = 5000
_VISION_SIDE = 2048
_SMALL_SIDE = 1000
_MAX_LANGUAGES = 4
_MAX_LISTED = 30
_FORMATS = ("PNG", "JPEG", "TIFF", "WEBP", "GIF", "BMP")

# `max_pixels` takes its place.
Image.MAX_IMAGE_PIXELS = None


def read(data: bytes, draft: Draft) -> None:
    """An image file. A TIFF file can have many pages."""
    with Image.open(io.BytesIO(data), formats=_FORMATS) as image:
        require_within("max_pixels", image.width * image.height)
        if not is_available(draft):
            raise refusals.needs_ocr()
        pages = getattr(image, "n_frames", 1) if image.format == "TIFF" else 1
        require_within("max_pages", pages)
        read_pages = [
            _recognize_image(page, draft) for page in (ImageSequence.Iterator(image) if pages > 1 else [image])
        ]
    Writer(draft, read_pages).write(numbered=pages > 1)


def is_available(draft: Draft) -> bool:
    return draft.read_image is not None or tesseract_available()


def write_pictures(draft: Draft, pictures: list[bytes]) -> bool:
    """For a slide or document with pictures and no text. Returns false if they need OCR and there is none."""
    if pictures and not is_available(draft):
        return False
    for picture in pictures:
        # Vector drawings are not opened.
        with suppress(UnidentifiedImageError), Image.open(io.BytesIO(picture), formats=_FORMATS) as image:
            inner = draft.inner()
            Writer(inner, [_recognize_image(image, draft)]).write(numbered=False)
            draft.paragraphs(inner.finish("text/plain").text)
    return True


def report_unread(draft: Draft, unit: str, numbers: list[int]) -> None:
    """Warns of the pages or slides that need OCR, and fails if there is nothing else."""
    if numbers and not len(draft):
        raise refusals.needs_ocr()
    if numbers:
        draft.warnings.append(f"{listed(unit, numbers)} not read: scanned text needs OCR. {refusals.HOW_TO_GET_OCR}")


def listed(unit: str, numbers: list[int]) -> str:
    """Such as "Pages 2, 5-9 were"."""
    return f"{numbered(unit, numbers)} {'were' if len(numbers) > 1 else 'was'}"


def numbered(unit: str, numbers: list[int]) -> str:
    runs = ([number for _, number in run] for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]))
    ranges = [f"{run[0]}-{run[-1]}" if len(run) > 2 else ", ".join(map(str, run)) for run in runs]
    shown = ", ".join(ranges[:_MAX_LISTED]) + (" and others" if ranges[_MAX_LISTED:] else "")
    return f"{unit}s {shown}" if len(numbers) > 1 else f"{unit} {shown}"


def _recognize_image(image: Image.Image, draft: Draft) -> Page:
    require_within("max_pixels", image.width * image.height)
    return recognize(lambda: image, draft)


def recognize(draw: Callable[[], Image.Image], draft: Draft) -> Page:
    def for_the_model() -> bytes:
        picture = _upright_on_white(draw())
        picture.thumbnail((_VISION_SIDE, _VISION_SIDE))
        return _encoded(picture, "JPEG", quality=90)

    if draft.read_image:
        reply = draft.read_image(for_the_model).strip()
        return page_of(scan) if (scan := scan_in(reply)) else Page(asides=[reply] if reply else [])
    picture = _upright_on_white(draw())
    picture.thumbnail((MAX_SIDE, MAX_SIDE))
    if max(picture.size) < _SMALL_SIDE:
        # Screenshots have smaller letters than Tesseract was trained on.
        picture = ImageOps.scale(picture, 2)
    table = _tesseract(["stdin", "stdout", *_options()], _encoded(picture, "PNG", compress_level=1))
    return page_of(_scan_from(table, picture.size))


def _upright_on_white(image: Image.Image) -> Image.Image:
    picture = ImageOps.exif_transpose(image)
    if picture.mode.startswith("I;16"):
        picture = picture.convert("I").point(lambda value: value / 256)
    if picture.has_transparency_data:
        picture = Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture.convert("RGBA"))
    return picture.convert("RGB")


def _encoded(picture: Image.Image, image_format: str, **options: int) -> bytes:
    buffer = io.BytesIO()
    picture.save(buffer, image_format, **options)
    return buffer.getvalue()


@cache
def _options() -> list[str]:
    """The installed languages, unless there are so many that reading would crawl. `osd` turns a page upright."""
    installed = _tesseract(["--list-langs"], b"").splitlines()[1:]
    languages = sorted(set(installed) - {"osd", "equ"}, key=lambda name: (name != "eng", name))
    chosen = languages if len(languages) <= _MAX_LANGUAGES else languages[:1]
    return ["-l", "+".join(chosen), "--psm", "1" if "osd" in installed else "3", "-c", "tessedit_create_tsv=1"]


def _tesseract(arguments: list[str], image: bytes) -> str:
    # Its threads slow it down when several files are read at once.
    environment = os.environ | {"OMP_THREAD_LIMIT": "1"}
    done = subprocess.run(["tesseract", *arguments], input=image, capture_output=True, env=environment, check=False)
    if done.returncode:
        raise UnreadableFile(
            f"OCR failed: Tesseract ended with status {done.returncode}. "
            "Check that its language data is installed, or set VISION_MODEL.",
            code="ocr_failed",
        )
    return done.stdout.decode(errors="replace")


def _scan_from(table: str, size: tuple[int, int]) -> Scan:
    """Tesseract's table has a row for each word, after the numbers of its page, block, paragraph and line."""
    rows = [row for line in table.splitlines()[1:] if len(row := line.split("\t")) == 12 and row[11].strip()]
    lines = groupby(rows, lambda row: row[1:5])
    return Scan(*size, [[ScannedWord(row[11], *map(float, row[6:10])) for row in line] for _, line in lines])

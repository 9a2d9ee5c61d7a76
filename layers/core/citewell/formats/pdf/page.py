"""Looking at one page."""

from contextlib import ExitStack, closing
from dataclasses import replace

import pypdfium2 as pdfium
from pypdfium2 import raw

from citewell.formats.layout import direction
from citewell.formats.layout.gaps import lines_with_cells_parted, place
from citewell.formats.layout.shapes import Box, Page, Rules, Run, as_one
from citewell.formats.pdf.annotations import Annotations
from citewell.formats.pdf.drawing import Drawing
from citewell.formats.pdf.forms import drawn_ticks, fill_in
from citewell.formats.pdf.runs import runs_of
from citewell.formats.pdf.spelling import UNNAMED, name_letters
from citewell.formats.pdf.strokes import Strokes
from citewell.formats.pdf.unseen import unseen_words
from citewell.formats.pdf.words import SLANTING, Letters, Word, closed_over

_STAMP_CHARS = 200
"""A scan may carry this much real text, such as a page number or a scanner's stamp."""
_OUTLINED_LETTERS = 100
_MAX_GROUNDS = 20
_MAX_NAME_CHARS = 40


def look_at(pdf: pdfium.PdfDocument, index: int) -> tuple[Page, bool]:
    """Also returns whether it needs OCR: its text is in an image, in outlines, or in a font that names no letters."""
    with ExitStack() as stack:
        source = stack.enter_context(closing(pdf[index]))
        annotations = Annotations(source)
        if annotations.has_print and raw.FPDFPage_Flatten(source, raw.FLAT_NORMALDISPLAY) == raw.FLATTEN_SUCCESS:
            source.close()
            source = stack.enter_context(closing(pdf[index]))
        stack.callback(source.set_rotation, source.get_rotation())
        letters = Letters(source)
        turn = letters.main_turn()
        if source.get_rotation() != 90 * turn:
            # PDFium orders the words of a line as the page is shown.
            source.set_rotation(90 * turn)
            letters = Letters(source)
        drawing = Drawing(source, turn)
        page = Page(Box.of(source.get_bbox(), turn), ruling=drawing.ruling())
        page.pictures = [picture.box for picture in drawing.pictures]
        words = letters.words()
        unseen = unseen_words(source, letters, words, drawing, turn)
        has_hidden = bool(unseen) and any(any(map(str.isalnum, word.text)) for word in words if word.start in unseen)
        for word in (word for word in words if word.start in unseen) if unseen else ():
            word.text = ""
        strokes = Strokes(letters, words, turn)
        kept = strokes.apply(page.ruling, annotations.crossed_out(turn))
    kept = closed_over(kept) if unseen or strokes.has_struck else kept
    name_letters(kept)
    text = "".join(word.text for word in kept)
    is_unnamed = text.count(UNNAMED) > len(text) / 2
    kept = [] if is_unnamed else kept
    annotations.link(kept, turn)
    page.asides = annotations.comments(kept, turn)
    causes = {
        "Hidden text": has_hidden,
        "Struck-out text": strokes.has_struck,
        f"A letter that its font does not name, marked {UNNAMED},": UNNAMED in text and not is_unnamed,
        "An attached file": annotations.has_attachment,
    }
    page.left_out = {cause for cause, applies in causes.items() if applies}
    leftward = direction.reads_leftward(text)
    runs = _runs(page, kept, turn, leftward)
    runs = fill_in(runs, annotations.fields(turn) or [*drawn_ticks(drawing.shapes)])
    place(page, runs, leftward=leftward)
    covered = sum(box.width * box.height for box in page.pictures)
    if len(page.pictures) < _MAX_GROUNDS:
        # One with the page's text on it is a background, or a scan that has been through OCR.
        on_top = (sum(len(run.text) for run in runs if box.holds(run.centre, run.middle)) for box in page.pictures)
        page.pictures = [box for box, length in zip(page.pictures, on_top, strict=True) if length <= _STAMP_CHARS]
    if not kept:
        return page, is_unnamed or bool(page.pictures) or len(drawing.shapes) > _OUTLINED_LETTERS
    return page, len(text) <= _STAMP_CHARS and covered > 0.5 * page.box.width * page.box.height


def _runs(page: Page, words: list[Word], turn: int, leftward: bool) -> list[Run]:
    """Text that runs another way is an aside, unless it is a row of names, as above a table's narrow columns."""
    runs = runs_of([word for word in words if word.style.turn == turn], page.ruling.upright, leftward=leftward)
    for other in sorted({word.style.turn for word in words} - {turn}):
        turned = runs_of([word for word in words if word.style.turn == other], Rules(), leftward=leftward)
        boxes = [run.box.turned(turn - other) for run in turned]
        is_row = len(turned) > 1 and max(box.top for box in boxes) < min(box.bottom for box in boxes)
        if is_row and other != SLANTING and (other - turn) % 2 and all(len(r.text) < _MAX_NAME_CHARS for r in turned):
            foot = max(box.bottom for box in boxes)
            beside = [run.base for run in runs if min(box.top for box in boxes) < run.middle < foot]
            for run, box in zip(turned, boxes, strict=True):
                runs.append(replace(run, left=box.left, right=box.right, base=max(beside, default=foot), gaps=()))
        elif turned:
            page.asides.append("\n".join(as_one(line).text for line in lines_with_cells_parted(turned)))
    return runs

"""What lies on top of a page: form fields, comments and links."""

import ctypes
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import pypdfium2 as pdfium
from pypdfium2 import raw

from citewell.formats.inline import linked
from citewell.formats.layout.shapes import Box, Rule, Sorted
from citewell.formats.pdf.words import Word

_PRINTED = (raw.FPDF_ANNOT_FREETEXT, raw.FPDF_ANNOT_STAMP, raw.FPDF_ANNOT_WATERMARK)
_ON_WORDS = (raw.FPDF_ANNOT_HIGHLIGHT, raw.FPDF_ANNOT_UNDERLINE, raw.FPDF_ANNOT_SQUIGGLY)
_TICKED = (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON)
_CHOSEN = (raw.FPDF_FORMFIELD_COMBOBOX, raw.FPDF_FORMFIELD_LISTBOX)
_NOT_SHOWN = raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW
_PASSWORD = 1 << 13
_MAX_QUOTED_CHARS = 200


class Field(NamedTuple):
    box: Box
    value: str | bool
    """A tick box's is whether it is ticked."""
    name: str = ""


class _Comment(NamedTuple):
    text: str
    author: str
    on: list[Box]


class Annotations:
    """Reading them leaves only those shown whose look is text for the page, such as typed-on words and stamps."""

    def __init__(self, page: pdfium.PdfPage) -> None:
        self._form = page.formenv
        self._fields: list[Field] = []
        self._comments: list[_Comment] = []
        self._links: list[tuple[str, list[Box]]] = []
        self._struck: list[Box] = []
        self.has_print = self.has_attachment = False
        for index in range(raw.FPDFPage_GetAnnotCount(page)):
            if annotation := raw.FPDFPage_GetAnnot(page, index):
                if not raw.FPDFAnnot_GetFlags(annotation) & _NOT_SHOWN and self._read(page, annotation):
                    self.has_print = True
                else:
                    raw.FPDFAnnot_SetFlags(annotation, raw.FPDF_ANNOT_FLAG_HIDDEN)
                raw.FPDFPage_CloseAnnot(annotation)

    def fields(self, turn: int) -> list[Field]:
        return [field._replace(box=field.box.turned(turn)) for field in self._fields]

    def crossed_out(self, turn: int) -> list[Rule]:
        boxes = (box.turned(turn) for box in self._struck)
        return [Rule((box.top + box.bottom) / 2, box.left, box.right) for box in boxes]

    def link(self, words: list[Word], turn: int) -> None:
        """A link's address follows its last word, unless its words are the address."""
        if not self._links:
            return
        by_base = Sorted(words, lambda word: word.base)
        for target, boxes in self._links:
            under = _words_in(boxes, by_base, turn)
            shown = "".join(word.text for word in under)
            if under:
                under[-1].target = linked(shown, target)[len(shown) + 2 : -1]

    def comments(self, words: list[Word], turn: int) -> list[str]:
        by_base = Sorted(words if self._comments else [], lambda word: word.base)
        texts = []
        for text, author, boxes in self._comments:
            quoted = " ".join(word.text for word in _words_in(boxes, by_base, turn))[:_MAX_QUOTED_CHARS]
            texts.append("Comment" + f" by {author}" * bool(author) + f' on "{quoted}"' * bool(quoted) + f": {text}")
        return texts

    def _read(self, page: pdfium.PdfPage, annotation: Any) -> bool:
        """Returns whether its look is to be read as a part of the page."""
        kind = raw.FPDFAnnot_GetSubtype(annotation)
        if kind == raw.FPDF_ANNOT_WIDGET:
            return self._read_field(annotation)
        if kind == raw.FPDF_ANNOT_LINK:
            self._read_link(page, annotation)
            return False
        look = _text(raw.FPDFAnnot_GetAP, annotation, raw.FPDF_ANNOT_APPEARANCEMODE_NORMAL) if kind in _PRINTED else ""
        if look and (kind != raw.FPDF_ANNOT_FREETEXT or not _entry(annotation, b"Contents")):
            return True
        if kind == raw.FPDF_ANNOT_STRIKEOUT:
            self._struck += _boxes(annotation)
        self.has_attachment |= kind == raw.FPDF_ANNOT_FILEATTACHMENT
        text = " ".join(_entry(annotation, b"Contents").split())
        if text and kind == raw.FPDF_ANNOT_FREETEXT:
            self._fields.append(Field(_boxes(annotation)[0], text))
        elif text and kind != raw.FPDF_ANNOT_POPUP:
            on = _boxes(annotation) if kind in _ON_WORDS else []
            self._comments.append(_Comment(text, _entry(annotation, b"T"), on))
        return False

    def _read_link(self, page: pdfium.PdfPage, annotation: Any) -> None:
        action = raw.FPDFLink_GetAction(raw.FPDFAnnot_GetLink(annotation))
        if not action or raw.FPDFAction_GetType(action) != raw.PDFACTION_URI:
            return
        buffer = ctypes.create_string_buffer(raw.FPDFAction_GetURIPath(page.pdf, action, None, 0))
        raw.FPDFAction_GetURIPath(page.pdf, action, buffer, len(buffer))
        target, boxes = buffer.value.decode(errors="replace").strip(), _boxes(annotation)
        if target.lower().startswith("file:"):
            return
        # A link that wraps can be one annotation for each line.
        last = self._links[-1][1][-1] if self._links and self._links[-1][0] == target else None
        if last and abs(boxes[0].top - last.top) < 2 * last.height:
            self._links[-1][1].extend(boxes)
        else:
            self._links.append((target, boxes))

    def _read_field(self, widget: Any) -> bool:
        kind = raw.FPDFAnnot_GetFormFieldType(self._form, widget) if self._form else -1
        if kind < 0:
            # Files that were merged or split often keep their fields and lose the form that lists them.
            state, name = _entry(widget, b"AS"), _entry(widget, b"TU") or _entry(widget, b"T")
            if value := state != "Off" if state else _entry(widget, b"V"):
                self._fields.append(Field(_boxes(widget)[0], value, name))
            elif state:
                self._fields.append(Field(_boxes(widget)[0], False, name))
            return not (state or value)
        if kind == raw.FPDF_FORMFIELD_SIGNATURE:
            return True
        ask = partial(self._ask, widget)
        name = ask(raw.FPDFAnnot_GetFormFieldAlternateName) or ask(raw.FPDFAnnot_GetFormFieldName)
        if kind in _TICKED:
            state = _entry(widget, b"AS")
            is_ticked = state != "Off" if state else bool(raw.FPDFAnnot_IsChecked(self._form, widget))
            self._fields.append(Field(_boxes(widget)[0], is_ticked, name))
        elif kind != raw.FPDF_FORMFIELD_PUSHBUTTON:
            options = range(raw.FPDFAnnot_GetOptionCount(self._form, widget) if kind in _CHOSEN else 0)
            chosen = [index for index in options if raw.FPDFAnnot_IsOptionSelected(self._form, widget, index)]
            labels = ", ".join(ask(raw.FPDFAnnot_GetOptionLabel, index) for index in chosen)
            text = " ".join((labels or ask(raw.FPDFAnnot_GetFormFieldValue)).split())
            if text and not raw.FPDFAnnot_GetFormFieldFlags(self._form, widget) & _PASSWORD:
                self._fields.append(Field(_boxes(widget)[0], text, name))
        return False

    def _ask(self, widget: Any, function: Callable[..., int], *arguments: int) -> str:
        return _text(function, self._form, widget, *arguments)


def _text(function: Callable[..., int], *arguments: Any) -> str:
    length = function(*arguments, None, 0)
    buffer = (ctypes.c_ushort * (length // 2 + 1))()
    function(*arguments, buffer, length)
    return bytes(buffer).decode("utf-16-le", "ignore").strip("\0").strip()


def _entry(annotation: Any, key: bytes) -> str:
    return _text(raw.FPDFAnnot_GetStringValue, annotation, key)


def _boxes(annotation: Any) -> list[Box]:
    """One for each line that it marks, or else the one that it fills."""
    boxes, quad, rect = [], raw.FS_QUADPOINTSF(), raw.FS_RECTF()
    for index in range(raw.FPDFAnnot_CountAttachmentPoints(annotation)):
        if raw.FPDFAnnot_GetAttachmentPoints(annotation, index, quad):
            xs, ys = (quad.x1, quad.x2, quad.x3, quad.x4), (quad.y1, quad.y2, quad.y3, quad.y4)
            boxes.append(Box.of((min(xs), min(ys), max(xs), max(ys)), 0))
    raw.FPDFAnnot_GetRect(annotation, rect)
    return boxes or [Box.of((rect.left, rect.bottom, rect.right, rect.top), 0)]


def _words_in(boxes: list[Box], by_base: Sorted[Word], turn: int) -> list[Word]:
    found = {}
    for box in (box.turned(turn) for box in boxes):
        for word in by_base.between(box.top, box.bottom + box.height):
            shared = min(word.right, box.right) - max(word.left, box.left)
            if box.top <= word.centre[1] <= box.bottom and shared > 0.3 * min(word.right - word.left, box.width):
                found[word.start] = word
    return list(found.values())

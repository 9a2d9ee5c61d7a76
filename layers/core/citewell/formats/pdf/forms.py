"""Putting a form's values and ticks beside their labels."""

import re
from collections.abc import Iterator

from citewell.formats import symbols
from citewell.formats.layout.shapes import Box, Run, Sorted
from citewell.formats.pdf.annotations import Field
from citewell.formats.pdf.drawing import Shape

_BLANK = re.compile(r"\s*[_.…]{3,}")
_WORDED = re.compile(r"(?![a-z])[^\W\d_]{2,}(?: .*)?")
"""A field's name that is meant for people, unlike "Text12" or "dob"."""
_USUAL_SIZE = 10
_MAX_LABEL_CHARS = 80


def drawn_ticks(shapes: list[Shape]) -> Iterator[Field]:
    """Printing a web page or flattening a form leaves small squares and circles, of which some have a mark inside."""
    small = Sorted((shape for shape in shapes if max(shape.box.width, shape.box.height) < 17), lambda s: s.box.top)
    found: list[Field] = []
    for box, _, fill in small.all:
        if (
            box.width < 6
            or abs(box.width - box.height) > 1
            or any(_is_inside(box, each.box, -1.5) for each in found[-9:])
        ):
            continue
        inner = small.between(box.top, box.bottom)[:50]
        is_ticked = any(_is_inside(shape.box, box, 0.5) and shape.box.width < 0.85 * box.width for shape in inner)
        if is_ticked or not fill or min(fill[:3]) > 230:
            found.append(Field(box, is_ticked))
    return iter(found if any(field.value for field in found) and len(found) > 1 else ())


def _is_inside(inner: Box, outer: Box, margin: float) -> bool:
    sides = inner.left - outer.left, inner.top - outer.top, outer.right - inner.right, outer.bottom - inner.bottom
    return min(sides) >= margin


def fill_in(runs: list[Run], fields: list[Field]) -> list[Run]:
    """A value joins the label that is surely its own. Otherwise it stands where it is, as in a table of fields."""
    labels = Sorted(runs, lambda run: run.middle)
    others = Sorted(fields, lambda field: field.box.top)
    filled = list(runs)
    taken: set[int] = set()
    for field in sorted(fields, key=lambda field: (field.box.top, field.box.left)):
        box = field.box
        level = labels.between(box.top - 2, min(box.bottom, box.top + 26) + 2)
        before = max((run for run in level if run.left < box.left - 1), key=lambda run: run.left, default=None)
        near = before or (level[0] if level else None)
        size = near.size if near else _USUAL_SIZE
        base = near.base if near else box.top + min(box.height, 2 * size) / 2 + 0.3 * size
        row = [other for other in others.between(box.top - 4, box.top + 4) if other is not field]
        if isinstance(field.value, bool):
            text, is_placed = symbols.box(bool(field.value)), _tick(field, before, level, row, taken)
        else:
            above = [run for run in labels.between(box.top - 16, box.top + 6) if abs(run.left - box.left) < 8]
            is_column = any(abs(o.box.left - box.left) < 3 for o in others.between(box.bottom - 2, box.bottom + 7))
            label = _label(box, before, above[-1] if above and not is_column else None, row, taken)
            text, is_placed = field.value, label is not None
            if label:
                _write_after(label, field.value, box)
                taken.add(id(label))
            elif _WORDED.fullmatch(field.name) and not (level or row or is_column):
                text = f"{field.name}: {text}"
        if not is_placed:
            right = min(box.right, box.left + 0.5 * size * len(text)) - 2
            order = near.order if near else max((run.order for run in labels.between(box.top - 40, box.top)), default=0)
            filled.append(Run(text, box.left + 2, max(right, box.left + 3), base, size, order=order))
    return filled


def _tick(field: Field, before: Run | None, level: list[Run], row: list[Field], taken: set[int]) -> bool:
    """The mark goes before its label, on whichever side the form has it."""
    box = field.box
    after = min((run for run in level if run.left >= box.left), key=lambda run: run.left, default=None)
    last = max([field, *(other for other in row if isinstance(other.value, bool))], key=lambda each: each.box.left)
    labels_lead = not any(0 < run.left - last.box.left < last.box.width + 2.5 * run.size for run in level)
    label = before if labels_lead else after
    if not label or id(label) in taken or max(label.left - box.right, box.left - label.right) > 2.5 * label.size:
        return False
    mark = symbols.box(bool(field.value))
    question, colon, option = label.text.rpartition("? " if "? " in label.text else ": ")
    if not labels_lead:
        label.text = f"{mark} {label.text}"
    elif label.text.endswith((":", "?")):
        label.text += f" {mark}"
    else:
        label.text = f"{question}{colon}{mark} {option}"
    label.left, label.right, label.gaps = min(label.left, box.left), max(label.right, box.right), ()
    taken.add(id(label))
    return True


def _label(box: Box, before: Run | None, above: Run | None, row: list[Field], taken: set[int]) -> Run | None:
    if before and any(before.left < other.box.left < box.left for other in row) and not _BLANK.search(before.text):
        before = None
    if before and (_BLANK.search(before.text) or (before.text.endswith((":", "?")) and id(before) not in taken)):
        return before
    if above and id(above) not in taken and len(above.text) < _MAX_LABEL_CHARS:
        is_near = before and box.left - before.right < 3 * before.size
        if not is_near and (not before or id(before) in taken):
            return above
    is_one_of_many = any(0 < other.box.left - box.right < 20 for other in row)
    return before if before and id(before) not in taken and not is_one_of_many else None


def _write_after(label: Run, value: str, box: Box) -> None:
    if blank := _BLANK.search(label.text):
        before, after = label.text[: blank.start()], label.text[blank.end() :]
        colon = ":" * (before[-1:].isalnum() and not after and before.count(" ") < 3)
        label.text = f"{before}{colon} {value}{after}".strip()
    else:
        label.text += f"{':' * (not label.text.endswith((':', '?')))} {value}"
    label.right = max(label.right, min(box.right, box.left + 0.5 * label.size * len(value)))
    label.gaps, label.bold, label.slanted, label.lead = (), False, False, 0

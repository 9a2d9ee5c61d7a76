"""OpenDocument texts (ODT) and decks (ODP)."""

import re
from collections.abc import Iterable, Iterator
from functools import partial

from citewell.formats.blocks import text_of, write_blocks, write_margins
from citewell.formats.catalog import require_within
from citewell.formats.draft import Draft
from citewell.formats.inline import HIDDEN, PLAIN
from citewell.formats.opendocument.content import CONTENT, Content
from citewell.formats.package import Element, attribute, local_name, open_package, parse_xml
from citewell.formats.passages import Place
from citewell.formats.slides.canvas import Area, Shape, Slide, write_slides

_POINTS = {"cm": 28.35, "mm": 2.835, "in": 72.0, "pt": 1.0, "pc": 12.0, "px": 0.75}
_LENGTH = re.compile(r"(-?\d*\.?\d+)([a-z]+)")


def read(data: bytes, draft: Draft) -> None:
    with open_package(data) as package:
        content = Content(package, draft)
        root = parse_xml(package.read(CONTENT))
        content.styles.add(root)
        content.add_controls(root)
        if pages := root.findall("{*}body/{*}presentation/{*}page"):
            require_within("max_pages", len(pages))
            write_slides(draft, (_slide(page, content, draft) for page in pages))
            return
        write_blocks(draft, content.blocks(root.iterfind("{*}body")))
        if content.shared is not None:
            draft.turn_to(Place())
            content.styles.add(content.shared)
            margins = (
                each for each in content.shared.iterfind(".//{*}master-page/*") if attribute(each, "display") != "false"
            )
            write_margins(draft, [text_of(content.blocks(margin)) for margin in margins])


def _slide(page: Element, content: Content, draft: Draft) -> Slide:
    slide = Slide(hidden=content.styles.option(attribute(page, "style-name"), "visibility") == "hidden")
    for shape in _shapes(page) if not slide.hidden else ():
        name, look = local_name(shape), content.styles.look(attribute(shape, "style-name"), PLAIN)
        if attribute(shape, "display") in ("none", "printer"):
            draft.warn(HIDDEN)
        elif name == "notes":
            frames = (frame for frame in shape if attribute(frame, "class") in ("notes", None))
            slide.notes = text_of(content.blocks(frames))
        elif name == "annotation":
            slide.comments += content.blocks([shape])
        elif name == "frame" and len(shape) and local_name(shape[0]) == "image":
            slide.pictures += filter(lambda read: read(), [partial(content.picture, shape[0])])
            slide.descriptions.append(shape.findtext("{*}desc") or "")
        elif attribute(shape, "class") == "title" and not slide.title:
            slide.title = text_of(content.blocks([shape], look))
        else:
            slide.shapes.append(Shape(_area(shape), list(content.blocks([shape], look))))
    return slide


def _shapes(parent: Iterable[Element]) -> Iterator[Element]:
    for child in parent:
        yield from _shapes(child) if local_name(child) in ("g", "a") else [child]


def _area(shape: Element) -> Area:
    def points(name: str) -> float:
        length = _LENGTH.match(attribute(shape, name) or "")
        return float(length[1]) * _POINTS.get(length[2], 1) if length else 0

    return Area(points("x"), points("y"), points("x") + points("width"), points("y") + points("height"))

"""PPTX: each slide's title, shapes, tables, charts, diagrams, speaker notes and comments."""

from collections.abc import Callable, Iterator
from functools import partial

from citewell.formats import drawing
from citewell.formats.blocks import Block, comment, text_of
from citewell.formats.catalog import require_within
from citewell.formats.draft import Draft
from citewell.formats.inline import HIDDEN, linked
from citewell.formats.package import Element, Part, attribute, integer, link_id, local_name
from citewell.formats.pictures import OBJECTS
from citewell.formats.slides.canvas import Area, Shape, Slide, scaled, write_slides

Placement = Callable[[Area], Area]
"""From a group's own coordinates to the slide's."""


def read(data: bytes, draft: Draft) -> None:
    deck = Part.main(data)
    listed = deck.root.findall("{*}sldIdLst/{*}sldId")
    require_within("max_pages", len(listed))
    reader = _Deck(deck, draft)
    write_slides(draft, (reader.slide(deck.linked(link_id(entry))) for entry in listed))


class _Deck:
    def __init__(self, deck: Part, draft: Draft) -> None:
        self._draft = draft
        people = deck.roots("commentAuthors") + deck.roots("authors")
        self._authors = {author.get("id"): author.get("name") for root in people for author in root}
        self._layouts: dict[str, dict[str, Area]] = {}

    def slide(self, part: Part | None) -> Slide:
        if part is None:
            self._draft.warn("A slide is missing from the file.")
            return Slide()
        slide = Slide(hidden=part.root.get("show") in ("0", "false"))
        if slide.hidden:
            return slide
        for shape, place in self._shapes(part.root.iterfind("{*}cSld/{*}spTree/*"), lambda area: area):
            self._add(shape, place, part, slide)
        for notes in part.related("notesSlide"):
            bodies = (each for each in notes.root.iter("{*}sp") if attribute(_placeholder(each), "type") == "body")
            slide.notes = text_of(block for each in bodies for block in self._text(each, notes))
        for root in part.roots("comments"):
            slide.comments += map(self._comment, root.iter("{*}cm", "{*}reply"))
        return slide

    def _shapes(self, shapes: Iterator[Element], place: Placement) -> Iterator[tuple[Element, Placement]]:
        for shape in shapes:
            if attribute(shape.find("*/{*}cNvPr"), "hidden") in ("1", "true"):
                if any(each.text for each in shape.iter("{*}t")):
                    self._draft.warn(HIDDEN)
            elif local_name(shape) == "grpSp":
                yield from self._shapes(iter(shape), partial(_within, shape.find("{*}grpSpPr/{*}xfrm"), place))
            elif local_name(shape) == "AlternateContent":
                yield from self._shapes(shape.iterfind("{*}Choice[1]/*"), place)
            else:
                yield shape, place

    def _add(self, shape: Element, place: Placement, part: Part, slide: Slide) -> None:
        holder = _placeholder(shape)
        role = None if holder is None else holder.get("type", "body")
        blocks: list[Block] = []
        if local_name(shape) == "pic":
            slide.descriptions.append(attribute(shape.find("*/{*}cNvPr"), "descr") or "")
            if picture := part.linked(link_id(shape.find(".//{*}blip"), "embed")):
                slide.pictures.append(lambda: picture.data)
        elif local_name(shape) == "graphicFrame":
            blocks += drawing.graphic(shape, part, self._draft)
            if not blocks:
                self._draft.warn(OBJECTS)
        elif role != "sldNum":
            blocks += self._text(shape, part, has_bullets=role in ("body", "obj"))
        if role in ("title", "ctrTitle") and not slide.title:
            slide.title = text_of(blocks)
        elif blocks:
            frame = next((each for each in shape.iter("{*}xfrm") if len(each)), None)
            area = self._inherited(holder, part) if frame is None else place(_area(frame))
            slide.shapes.append(Shape(area, blocks))

    def _text(self, shape: Element, part: Part, *, has_bullets: bool = False) -> list[Block]:
        body = shape.find("{*}txBody")
        if body is None:
            return []
        found = drawing.text_body(body, part, self._draft, has_bullets=has_bullets and len(body.findall("{*}p")) > 1)
        if found and (address := part.address(link_id(shape.find("*/{*}cNvPr/{*}hlinkClick")))):
            found[-1] = found[-1]._replace(text=linked(found[-1].text, address))
        return list(found)

    def _inherited(self, holder: Element | None, slide: Part) -> Area:
        """A placeholder stands where its layout puts it, or else its master."""
        for layout in slide.related("slideLayout") if holder is not None else ():
            if layout.name not in self._layouts:
                self._layouts[layout.name] = {
                    key: _area(frame)
                    for root in (*layout.roots("slideMaster"), layout.root)
                    for shape in root.iter("{*}sp")
                    if (frame := shape.find("{*}spPr/{*}xfrm")) is not None
                    for key in _keys(_placeholder(shape))[root is not layout.root :]
                }
            areas = self._layouts[layout.name]
            return next((areas[key] for key in _keys(holder) if key in areas), Area())
        return Area()

    def _comment(self, element: Element) -> Block:
        lines = ("".join(map(str, line.itertext())) for line in element.iterfind("{*}txBody/{*}p"))
        return comment(self._authors.get(element.get("authorId")), element.findtext("{*}text") or " ".join(lines))


def _placeholder(shape: Element) -> Element | None:
    return shape.find("*/{*}nvPr/{*}ph")


def _keys(holder: Element | None) -> list[str]:
    return [] if holder is None else [holder.get("idx", "0"), holder.get("type", "body")]


def _area(frame: Element, corner: str = "off", size: str = "ext") -> Area:
    left, top = (integer(attribute(frame.find(f"{{*}}{corner}"), name)) for name in ("x", "y"))
    width, height = (integer(attribute(frame.find(f"{{*}}{size}"), name)) for name in ("cx", "cy"))
    return Area(left, top, left + width, top + height)


def _within(frame: Element | None, place: Placement, area: Area) -> Area:
    return place(area if frame is None else scaled(area, _area(frame, "chOff", "chExt"), _area(frame)))

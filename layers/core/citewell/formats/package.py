"""The ZIP packages of XML parts that office files and e-books are.

Elements are found by their local names, so that Strict and Transitional Office files read alike.
"""

import io
import posixpath
import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import NamedTuple
from urllib.parse import unquote
from zipfile import ZipFile

from lxml import etree

from citewell.formats.catalog import LIMITS, require_within

Element = etree._Element

_BLOCK_BYTES = 2**22
_SHORTEST_TAG = len("<v>1</v>")
_WORDS = re.compile(rb">([^<&]{16,})")
_NO_CHARACTERS = bytes([*b" \t\r\n", *range(0x80, 0xC0)])


def open_package(data: bytes) -> ZipFile:
    return ZipFile(io.BytesIO(data))


def parse_xml(source: bytes) -> Element:
    parser = etree.XMLParser(resolve_entities=False, no_network=True, remove_comments=True, remove_pis=True)
    return etree.fromstring(source, parser)


def local_name(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def attribute(element: Element | None, name: str) -> str | None:
    """By local name, whatever its namespace."""
    for key, value in () if element is None else element.items():
        if str(key).rpartition("}")[2] == name:
            return str(value)
    return None


def integer(text: str | None, default: int = 0) -> int:
    return int(text) if text and re.fullmatch(r"-?[0-9]{1,12}", text) else default


def blocks_of(package: ZipFile, name: str, end: bytes = b">") -> Iterator[bytes]:
    """A part's XML, a few megabytes at a time. Each block stops after an `end`."""
    with package.open(name) as xml:
        rest = b""
        while block := xml.read(max(_BLOCK_BYTES, len(rest))):
            whole, found, rest = (rest + block).rpartition(end)
            yield whole + found
        yield rest


def require_few(package: ZipFile, name: str, marks: Mapping[str, bytes]) -> None:
    """Refuses a part that is surely past a limit, in a fraction of the time and memory that loading it takes.

    `marks` has a pattern for each limit, which matches no more often than the limit counts.
    """
    size = package.getinfo(name).file_size
    counts = {limit: 0 for limit in marks if size > LIMITS[limit] * _SHORTEST_TAG}
    characters = 0
    for block in blocks_of(package, name) if counts or size > LIMITS["max_text_chars"] else ():
        for limit in counts:
            mark = marks[limit]
            counts[limit] += len(re.findall(mark, block)) if b"(" in mark else block.count(mark)
            require_within(limit, counts[limit])
        if size > LIMITS["max_text_chars"]:
            characters += len(b"".join(_WORDS.findall(b">" + block)).translate(None, _NO_CHARACTERS))
            require_within("max_text_chars", characters)


class Link(NamedTuple):
    kind: str
    target: str
    is_external: bool


class Part:
    """A part of an Office package, with the parts and addresses that it links to. The package's own name is empty."""

    def __init__(self, package: ZipFile, name: str = "", names: Mapping[str, str] | None = None) -> None:
        self.package = package
        self.name = name
        self._names = names or {each.lower().replace("\\", "/"): each for each in package.namelist()}

    @classmethod
    def main(cls, data: bytes) -> "Part":
        if not (found := cls(open_package(data)).related("officeDocument")):
            raise ValueError("The package names no main part.")
        return found[0]

    @property
    def data(self) -> bytes:
        return self.package.read(self.name)

    @cached_property
    def root(self) -> Element:
        return parse_xml(self.data)

    @cached_property
    def _links(self) -> dict[str | None, Link]:
        folder, base = posixpath.split(self.name.replace("\\", "/"))
        listing = self._names.get(posixpath.join(folder, "_rels", f"{base}.rels").lower())
        links = {}
        for link in parse_xml(self.package.read(listing)) if listing else ():
            target, is_external = link.get("Target", ""), link.get("TargetMode") == "External"
            path = posixpath.normpath(posixpath.join("/", folder, target)).lstrip("/").lower()
            if found := target if is_external else self._names.get(path) or self._names.get(unquote(path)):
                links[link.get("Id")] = Link(link.get("Type", "").rpartition("/")[2], found, is_external)
        return links

    def related(self, kind: str) -> list["Part"]:
        links = (link for link in self._links.values() if link.kind == kind and not link.is_external)
        return [Part(self.package, link.target, self._names) for link in links]

    def roots(self, kind: str) -> list[Element]:
        return [part.root for part in self.related(kind)]

    def linked(self, link_id: str | None) -> "Part | None":
        link = self._links.get(link_id)
        return Part(self.package, link.target, self._names) if link and not link.is_external else None

    def address(self, link_id: str | None) -> str:
        link = self._links.get(link_id)
        return link.target if link and link.is_external else ""


def link_id(element: Element | None, name: str = "id") -> str | None:
    """The attribute that names one of the part's links. An element may have an `id` of its own beside it."""
    found = () if element is None else element.items()
    return next((str(value) for key, value in found if str(key).endswith(f"relationships}}{name}")), None)

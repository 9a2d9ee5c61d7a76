"""The ZIP packages of XML parts that office files and e-books are."""

import io
from zipfile import ZipFile

from lxml import etree

Element = etree._Element


def open_package(data: bytes) -> ZipFile:
    return ZipFile(io.BytesIO(data))


def parse_xml(source: bytes) -> Element:
    parser = etree.XMLParser(resolve_entities=False, no_network=True, remove_comments=True, remove_pis=True)
    return etree.fromstring(source, parser)


def local_name(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def attribute(element: Element, name: str) -> str | None:
    """By local name, whatever its namespace."""
    return next((str(value) for key, value in element.items() if str(key).rpartition("}")[2] == name), None)

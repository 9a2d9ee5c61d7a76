"""EPUB books, chapter by chapter in reading order."""

import posixpath
import re
from urllib.parse import unquote

from citewell.formats import refusals
from citewell.formats.draft import Draft
from citewell.formats.encoding import decode
from citewell.formats.package import open_package, parse_xml
from citewell.formats.web import page

# XHTML may close these in one tag. An HTML parser would take the rest of the chapter for their content.
_SELF_CLOSED = re.compile(r"<(title|script|style|iframe|textarea)\b[^<>]*/>")
_STYLE_SHEET = re.compile(r"""<link\b[^<>]*?href=["']([^"'<>]+\.css)["']""")


def read(data: bytes, draft: Draft) -> None:
    with open_package(data) as book:
        names = set(book.namelist())
        path = parse_xml(book.read("META-INF/container.xml")).findall(".//{*}rootfile")[0].get("full-path", "")
        contents = parse_xml(book.read(path))
        draft.title = contents.findtext(".//{*}title") or ""
        links = {item.get("id"): item.get("href", "") for item in contents.iter("{*}item")}
        order = (links.get(entry.get("idref"), "") for entry in contents.iter("{*}itemref"))
        chapters = dict.fromkeys(_beside(path, link) for link in order)
        if "META-INF/encryption.xml" in names:
            locked = parse_xml(book.read("META-INF/encryption.xml")).iter("{*}CipherReference")
            if any(unquote(part.get("URI", "")) in chapters for part in locked):
                raise refusals.password_protected()
        for number, chapter in enumerate(chapters, 1):
            text = decode(book.read(chapter)) if chapter in names else None
            if text is None:
                draft.warnings.append(f"Part {number} of the book is missing or is not text, and was not read.")
            else:
                linked = (_beside(chapter, link) for link in _STYLE_SHEET.findall(text))
                styles = "\n".join(decode(book.read(name)) or "" for name in linked if name in names)
                page.read(_SELF_CLOSED.sub("", text), draft, styles=styles)


def _beside(path: str, link: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(path), unquote(link)))

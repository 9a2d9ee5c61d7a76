"""What the addresses, pages and sitemaps of a web site say. Nothing here makes a request."""

import gzip
import io
import posixpath
import re
import zlib
from collections.abc import Iterable
from contextlib import suppress
from html.parser import HTMLParser
from typing import NamedTuple
from urllib.parse import quote, unquote, urljoin, urlsplit
from xml.etree import ElementTree

from citewell.connectors.fetching import AGENT
from citewell.connectors.source import SourceError
from citewell.formats.catalog import FORMATS, extension_of

MAX_SITEMAP_BYTES = 50 * 2**20
"""The sitemap protocol's own limit, unpacked."""

_MAX_URL_CHARS = 2048
_HTML = ("text/html", "application/xhtml+xml")
_PAGE_EXTENSIONS = {"php", "asp", "aspx", "jsp", "cgi", "shtml"}
_RULES_WITH_A_VALUE = ("max-snippet", "max-image-preview", "max-video-preview", "unavailable_after")
_TRACKING = re.compile(r"utm_\w+|gclid|fbclid")
_NO_DOCUMENT = re.compile(r"(image|audio|video|font)/.*|text/css|.*/(x-)?javascript|.*/(rss|atom)\+xml")


def normal(url: str) -> str | None:
    """One spelling for each address, or `None` if it is not that of a web page."""
    try:
        parts = urlsplit(url.strip())
        host, port = (parts.hostname or "").encode("idna").decode(), parts.port
    except ValueError:
        return None
    if parts.scheme not in ("http", "https") or not host or parts.username or len(url) > _MAX_URL_CHARS:
        return None
    # Dots are resolved after they are decoded, or `%2e%2e` would lead out from below the site's root.
    names = [
        quote(unquote(name, errors="surrogateescape"), "!$&'()*+,;=:@", errors="surrogateescape")
        for name in parts.path.split("/")
    ]
    path = posixpath.normpath("/" + "/".join(names).lstrip("/"))
    path += "/" if names[-1] in ("", ".", "..") and path != "/" else ""
    query = "&".join(
        pair for pair in parts.query.split("&") if pair and not _TRACKING.fullmatch(pair.partition("=")[0])
    )
    place = f"[{host}]" if ":" in host else host
    place += f":{port}" if port not in (None, 443 if parts.scheme == "https" else 80) else ""
    return f"{parts.scheme}://{place}{path}" + (f"?{quote(query, '%!$&()*+,;=:@/?[]')}" if query else "")


def root_of(start: str) -> str:
    """The folder that a crawl stays below: the one that the URL names, or that holds the file which it names."""
    address = start.partition("?")[0]
    folder, _, last = address.rpartition("/")
    is_file = extension_of(last) in {*FORMATS, *_PAGE_EXTENSIONS, "gz"} or last == "sitemap"
    return f"{folder}/" if is_file or not last else f"{address}/"


def name_of(url: str, root: str, media_type: str = "text/html") -> str:
    """A page's path below the root. It ends in an extension that says what the server says it is."""
    address, _, query = url.partition("?")
    name = unquote(address[len(root) :], errors="backslashreplace")
    name += "index" if not name or name.endswith("/") else ""
    name += f"?{unquote(query, errors='backslashreplace').replace('/', '%2F')}" if query else ""
    known = FORMATS.get(extension_of(name))
    if media_type in _HTML:
        return name if known and known.kind == "html" else f"{name}.html"
    fitting = next((extension for extension, one in FORMATS.items() if one.content_type == media_type), None)
    return name if known or not fitting else f"{name}.{fitting}"


def renamed(name: str, url: str, root: str) -> str:
    """A page's name below this root, given its name below any."""
    folder = name_of(url, root).rpartition("/")[0]
    return posixpath.join(folder, name.rpartition("/")[2])


def is_named_sitemap(url: str) -> bool:
    return bool(re.search(r"sitemap[^/]*\.(xml|txt|gz)$", url.partition("?")[0], re.IGNORECASE))


def is_html(media_type: str) -> bool:
    return media_type in _HTML


def is_document(url: str, media_type: str) -> bool:
    return not _NO_DOCUMENT.fullmatch(media_type) and extension_of(name_of(url, "", media_type)) in FORMATS


class _Links(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.base = ""
        self.found: dict[str, None] = {}
        self.rules: list[str] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag == "base":
            self.base = self.base or dict(attrs).get("href") or ""
        elif tag == "meta" and (dict(attrs).get("name") or "").strip().lower() in ("robots", AGENT.lower()):
            self.rules.append(dict(attrs).get("content") or "")
        elif tag in ("a", "area") and (target := dict(attrs).get("href")):
            self.found[target.strip().partition("#")[0]] = None


class Markup(NamedTuple):
    links: list[str]
    rules: list[str]
    """What its `meta` tags ask of crawlers."""


def markup_of(page: bytes, url: str) -> Markup:
    parser, links = _Links(), []
    # The parser asserts that what looks like a declaration is one.
    with suppress(AssertionError):
        parser.feed(page.decode(errors="replace"))
    for target in parser.found:
        with suppress(ValueError):
            links.append(normal(urljoin(urljoin(url, parser.base), target)))
    return Markup(list(dict.fromkeys(filter(None, links))), parser.rules)


def forbids_indexing(rules: Iterable[str]) -> bool:
    """Each is a `meta` tag's content or an X-Robots-Tag header, where `name:` limits what follows to that crawler."""
    for rule in rules:
        is_ours = True
        for part in rule.lower().split(","):
            name, _, words = (piece.strip() for piece in part.rpartition(":"))
            if name.partition(":")[0] in _RULES_WITH_A_VALUE or " " in name:
                continue
            is_ours = name == AGENT.lower() if name else is_ours
            if is_ours and {"noindex", "none"} & set(re.split(r"[\s;]+", words)):
                return True
    return False


class Sitemap(NamedTuple):
    pages: dict[str, str]
    """Each with its `lastmod`, or nothing."""
    sitemaps: list[str]


def sitemap_in(data: bytes, url: str, media_type: str) -> Sitemap | None:
    """`None` if it is something else. A sitemap is XML, an index of others, or a URL a line, and may be packed."""
    try:
        if data.startswith(b"\x1f\x8b"):
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(MAX_SITEMAP_BYTES + 1)
        text = data.removeprefix(b"\xef\xbb\xbf").strip()
        is_xml = not is_html(media_type) or not re.search(rb"(?i)<html", text[:2000])
        is_xml = is_xml and bool(re.search(rb"<(\w+:)?(urlset|sitemapindex)[\s>/]", text[:2000]))
        is_list = text.startswith((b"http://", b"https://")) and url.removesuffix(".gz").endswith(".txt")
        if not (is_xml or is_list):
            return None
        if len(data) > MAX_SITEMAP_BYTES:
            raise SourceError(f"A sitemap has more than {MAX_SITEMAP_BYTES:,} bytes.", code="source_too_large")
        if is_list:
            return Sitemap(dict.fromkeys(filter(None, map(normal, text.decode(errors="replace").splitlines())), ""), [])
        top = ElementTree.fromstring(text)
    except (OSError, EOFError, zlib.error, ElementTree.ParseError, ValueError, LookupError):
        raise SourceError("A sitemap is cut short, or is not valid XML.", retryable=True) from None
    found = {
        address: (entry.findtext("{*}lastmod") or "").strip()
        for entry in top
        if (address := normal(entry.findtext("{*}loc") or ""))
    }
    return Sitemap({}, list(found)) if top.tag.endswith("sitemapindex") else Sitemap(found, [])

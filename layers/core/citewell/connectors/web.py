"""A web site: the pages that a sitemap lists, or those that links lead to from one page."""

import hashlib
import time
from collections import deque
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import NamedTuple
from urllib.parse import urljoin, urlsplit

from protego import Protego
from pydantic import BaseModel, Field

from citewell.connectors import site
from citewell.connectors.connector import DEFAULT_PAGES
from citewell.connectors.fetching import AGENT, Fetcher, Limits, Reply
from citewell.connectors.source import Item, Listing, SourceError, Visit
from citewell.formats.catalog import LIMITS
from citewell.store import packs
from citewell.store.packs import PackWriter

_PAGE = Limits(size=LIMITS["max_file_bytes"], seconds=120)
_ROBOTS = Limits(size=8 * 2**20, seconds=30)
_MAX_SITEMAPS = 1000
_LONGEST_PAUSE_SECONDS = 60
_FAILURES_IN_A_ROW = 10
_TRUST_SECONDS = 86_400
"""For so long, a sitemap's word that a page has not changed saves asking the page."""
_NOINDEX = "The page asks not to be indexed (noindex)."
_OUTSIDE = "The sitemap lists pages outside its own folder. Name it in robots.txt to have those read."


class Page(NamedTuple):
    name: str
    version: str
    size: int
    validators: dict[str, str]
    """The headers that ask for it only if it has changed."""
    links: list[str]
    lastmod: str
    checked_at: float
    is_noindex: bool | None = None
    """Listing format 1 does not say, so such a page is asked for whole."""


class _Crawl(BaseModel):
    pages: dict[str, Page] = {}
    waiting: deque[str] = Field(default_factory=deque)
    known: dict[str, str] = {}
    """Every address that has been queued, with its `lastmod`."""
    follows_links: bool = True
    root: str | None = None
    """The whole site's, if the sitemap may list pages outside its own folder and does."""
    failures: int = 0


class _Answer(NamedTuple):
    reply: Reply
    data: bytes


class WebSource:
    def __init__(self, visit: Visit) -> None:
        self._visit = visit
        self._start = site.normal(visit.connector.url) or visit.connector.url
        self._root = site.root_of(self._start)
        self._most = visit.connector.max_pages or DEFAULT_PAGES
        self._selection = visit.connector.selection
        earlier = _Crawl.model_validate(visit.earlier.notes)
        self._earlier = {
            url: page._replace(validators={}, lastmod="") if page.is_noindex is None else page
            for url, page in earlier.pages.items()
        }
        self._expects_sitemap = not earlier.follows_links or site.is_named_sitemap(self._start)
        self._pack = PackWriter(visit.blobs, visit.scratch)
        self._fetcher = Fetcher(visit.guard, visit.budget, self._start, visit.token and f"Bearer {visit.token}")
        self._began, self._next_request_at = time.time(), 0.0
        self.at_once = 1

    def list(self, listing: Listing, until: float) -> None:
        crawl = _Crawl.model_validate(listing.notes)
        self._root = crawl.root or self._root
        if not crawl.known:
            self._begin(crawl, listing)
        with ThreadPoolExecutor(width := 1 if self._delay else 4) as pool:
            while crawl.waiting and len(crawl.pages) < self._most and crawl.failures < _FAILURES_IN_A_ROW:
                count = min(width, len(crawl.waiting), self._most - len(crawl.pages))
                urls = [crawl.waiting.popleft() for _ in range(count)]
                asked = [url for url in urls if not self._is_settled(crawl, listing, url)]
                for url, answer in zip(asked, pool.map(self._try, asked), strict=True):
                    self._take(crawl, listing, url, answer)
                if time.time() >= until:
                    break
            else:
                crawl = self._end(crawl, listing)
        self._pack.flush()
        listing.notes = crawl.model_dump(mode="json")

    def fetch(self, item: Item) -> bytes:
        if item.held:
            return packs.read(self._visit.blobs, item.held)
        reply, data = self._ask(item.locator, {})
        if (
            reply.status != 200
            or not site.is_document(reply.url, reply.media_type)
            or site.normal(reply.url) != item.locator
        ):
            raise _trouble_with(reply)
        return data

    def close(self) -> None:
        self._fetcher.close()

    def _begin(self, crawl: _Crawl, listing: Listing) -> None:
        if not self._robots.can_fetch(self._start, AGENT):
            raise SourceError("The site's robots.txt does not allow reading this URL.")
        reply, data = answer = self._ask(self._start, self._earlier)
        if reply.status not in (200, 304) or self._diverted(reply):
            raise _trouble_with(reply)
        crawl.known[self._start] = ""
        if sitemap := site.sitemap_in(data, reply.url, reply.media_type):
            crawl.follows_links = False
            self._read_sitemaps(crawl, listing, sitemap)
        elif self._expects_sitemap:
            # Its links would be taken for the whole site, and the other pages for gone.
            raise SourceError("What came from this URL is not a sitemap in UTF-8.", retryable=True)
        else:
            self._take(crawl, listing, self._start, answer)

    def _read_sitemaps(self, crawl: _Crawl, listing: Listing, first: site.Sitemap) -> None:
        self._queue_listed(crawl, listing, first.pages)
        waiting, read = deque(first.sitemaps), {self._start}
        # Past a limit or an outage, there is no use in asking for the rest.
        while waiting and not (listing.gap and (listing.gap["retryable"] or listing.gap["code"] == "source_too_large")):
            if (url := waiting.popleft()) not in read:
                read.add(url)
                try:
                    sitemap = self._sitemap_at(url, len(read))
                    self._queue_listed(crawl, listing, sitemap.pages)
                    waiting += sitemap.sitemaps
                except SourceError as error:
                    listing.gap = error.failure() | {"message": f"The sitemap {url} failed. {error.message}"}

    def _queue_listed(self, crawl: _Crawl, listing: Listing, pages: Mapping[str, str]) -> None:
        """By the protocol a sitemap speaks only for its own folder, unless the site's robots.txt names it."""
        whole = urljoin(self._root, "/")
        if any(url.startswith(whole) and not self._is_below_root(url) for url in pages):
            if self._start in {site.normal(url) for url in self._robots.sitemaps}:
                self._root = crawl.root = whole
            else:
                listing.declined[site.name_of(self._start, self._root, "")] = _OUTSIDE
        self._queue(crawl, listing, pages)

    def _sitemap_at(self, url: str, number: int) -> site.Sitemap:
        if number > _MAX_SITEMAPS:
            raise SourceError(f"There are more than {_MAX_SITEMAPS:,} sitemaps.", code="source_too_large")
        if not self._is_on_site(url):
            raise SourceError("It is on another site, or robots.txt does not allow it.")
        self._pace()
        with self._fetcher.request(
            url, _PAGE._replace(size=site.MAX_SITEMAP_BYTES), may_follow=self._is_on_site
        ) as reply:
            self._rest()
            if reply.status != 200:
                raise _trouble_with(reply)
            if sitemap := site.sitemap_in(reply.body.read(), reply.url, reply.media_type):
                return sitemap
        raise SourceError("It is not a sitemap.")

    def _queue(self, crawl: _Crawl, listing: Listing, found: Mapping[str, str]) -> None:
        for url, lastmod in found.items():
            if url not in crawl.known and self._is_wanted(url):
                # Dead links are not pages, so they need a bound of their own.
                if len(crawl.known) > self._most * 3 + 100:
                    listing.gap = listing.gap or self._too_many().failure()
                    return
                crawl.known[url] = lastmod
                crawl.waiting.append(url)

    def _is_settled(self, crawl: _Crawl, listing: Listing, url: str) -> bool:
        """A `lastmod` that is only a date says nothing of a second change on that day."""
        page, lastmod = self._earlier.get(url), crawl.known[url]
        if page and "T" in lastmod and page.lastmod == lastmod and time.time() < page.checked_at + _TRUST_SECONDS:
            self._keep(crawl, listing, url, page)
        return url in crawl.pages

    def _take(self, crawl: _Crawl, listing: Listing, url: str, answer: _Answer | SourceError) -> None:
        if isinstance(answer, SourceError):
            return self._hold(crawl, listing, url, answer)
        reply, data = answer
        final, lastmod = site.normal(reply.url) or url, crawl.known[url]
        is_gone = reply.status in (404, 410) or reply.location is not None
        if (diverted := self._diverted(reply)) or not (is_gone or reply.status in (200, 304)):
            return self._hold(crawl, listing, diverted or final, _trouble_with(reply))
        is_document = reply.status == 200 and site.is_document(final, reply.media_type)
        if reply.status == 200 and not is_document and final in self._earlier:
            return self._hold(crawl, listing, final, SourceError("The server no longer says that it is a document."))
        crawl.failures = 0
        if final in crawl.pages:
            return None
        if reply.status == 304 and final in self._earlier:
            self._keep(crawl, listing, final, self._earlier[final]._replace(lastmod=lastmod, checked_at=time.time()))
        elif is_document:
            asks = (("If-None-Match", "etag"), ("If-Modified-Since", "last-modified"))
            links, rules = site.markup_of(data, reply.url) if site.is_html(reply.media_type) else ([], [])
            page = Page(
                name=site.name_of(final, self._root, reply.media_type),
                version=hashlib.sha256(data).hexdigest(),
                size=len(data),
                validators={
                    ask: value for ask, name in asks if (value := reply.headers.get(name, "")) and value.isascii()
                },
                links=[link for link in links if crawl.follows_links and self._is_below_root(link)],
                lastmod=lastmod,
                checked_at=time.time(),
                is_noindex=site.forbids_indexing([*rules, *reply.headers.get_list("x-robots-tag")]),
            )
            self._keep(crawl, listing, final, page, data)
        return None

    def _diverted(self, reply: Reply) -> str | None:
        """The page that we have, and that for now leads elsewhere."""
        return next((url for url in map(site.normal, reply.detours) if url in self._earlier), None)

    def _hold(self, crawl: _Crawl, listing: Listing, url: str, error: SourceError) -> None:
        """A page that is behind a login, or failing, has not gone. It stays as it was, and so do those it led to."""
        listing.problems[site.name_of(url, self._root)] = error.message
        crawl.failures = crawl.failures + 1 if error.retryable else 0
        if error.retryable:
            listing.gap = error.failure() | {"message": f"{url} failed. {error.message}"}
        if url in self._earlier:
            self._keep(crawl, listing, url, self._earlier[url])

    def _keep(self, crawl: _Crawl, listing: Listing, url: str, page: Page, data: bytes | None = None) -> None:
        if not crawl.follows_links:
            # The root may be another than when the page was last read.
            page = page._replace(name=site.renamed(page.name, url, self._root))
        crawl.pages[url] = page
        self._queue(crawl, listing, dict.fromkeys(page.links, ""))
        plain = crawl.pages.get(url.partition("?")[0]) if "?" in url else None
        is_copy = page.name in listing.items or (plain and plain.version == page.version)
        if page.is_noindex and self._selection.wants(page.name):
            listing.declined[page.name] = _NOINDEX
        elif self._selection.wants(page.name) and not is_copy:
            is_new = url not in self._earlier or self._earlier[url].version != page.version
            held = self._pack.add(data) if data and is_new else None
            listing.add(page.name, Item(page.version, url, url, page.size, held))

    def _end(self, crawl: _Crawl, listing: Listing) -> _Crawl:
        lost = [url for url in self._earlier if url not in crawl.pages and self._is_wanted(url)]
        if crawl.waiting:
            listing.gap = listing.gap or self._too_many().failure()
        elif crawl.follows_links and len(crawl.known) == 1 and len(lost) > 1:
            # A notice of maintenance is a page with no links, too. If the others had gone, they would say so.
            answer = self._try(lost[0])
            if isinstance(answer, SourceError) or answer.reply.status not in (404, 410):
                listing.gap = SourceError("The first page no longer links to any other.", retryable=True).failure()
        listing.is_done = True
        return _Crawl(pages=(self._earlier if listing.gap else {}) | crawl.pages, follows_links=crawl.follows_links)

    def _too_many(self) -> SourceError:
        return SourceError(f"The site has more than {self._most:,} pages (max_pages).", code="source_too_large")

    def _try(self, url: str) -> _Answer | SourceError:
        try:
            return self._ask(url, self._earlier)
        except SourceError as error:
            return error

    def _ask(self, url: str, known: Mapping[str, Page], *, is_patient: bool = True) -> _Answer:
        self._pace()
        with self._fetcher.request(
            url,
            _PAGE,
            lambda url: page.validators if (page := known.get(site.normal(url) or "")) else {},
            may_follow=lambda url: self._is_wanted(site.normal(url) or ""),
            wants_body=lambda reply: url == self._start or site.is_document(reply.url, reply.media_type),
        ) as reply:
            self._rest()
            wait = reply.headers.get("retry-after", "")
            if not (
                is_patient and reply.status in (429, 503) and wait.isdecimal() and int(wait) <= _LONGEST_PAUSE_SECONDS
            ):
                return _Answer(reply, reply.body.read())
        self._next_request_at = max(self._next_request_at, time.time() + int(wait))
        return self._ask(url, known, is_patient=False)

    def _pace(self) -> None:
        # The step before this one may have only just asked for a page.
        while (left := max(self._next_request_at, self._began + self._delay) - time.time()) > 0:
            self._visit.budget.check()
            time.sleep(min(left, 0.25))
        self._rest()

    def _rest(self) -> None:
        """Also once the reply has come: a request that was slow to arrive would else be closely followed."""
        self._next_request_at = max(self._next_request_at, time.time() + self._delay)

    def _is_below_root(self, url: str) -> bool:
        return url.startswith(self._root) or url.partition("?")[0] == self._root.removesuffix("/")

    def _is_wanted(self, url: str) -> bool:
        """A page that `include` leaves out is still read, for its links."""
        is_shut_out = self._selection.shuts_out(site.name_of(url, self._root, "")) and url != self._root
        return self._is_below_root(url) and not is_shut_out and self._robots.can_fetch(url, AGENT)

    def _is_on_site(self, url: str) -> bool:
        return (site.normal(url) or "").startswith(urljoin(self._root, "/")) and self._robots.can_fetch(url, AGENT)

    @cached_property
    def _robots(self) -> Protego:
        """By RFC 9309, a site without one allows everything, and a site whose file cannot be reached allows nothing."""
        with self._fetcher.request(urljoin(self._root, "/robots.txt"), _ROBOTS) as reply:
            if (refusal := reply.refusal()).retryable:
                raise SourceError(f"The site's robots.txt cannot be read. {refusal.message}", retryable=True)
            return Protego.parse(reply.body.read().decode("utf-8-sig", errors="replace"))

    @cached_property
    def _delay(self) -> float:
        return min(self._robots.crawl_delay(AGENT) or 0, _LONGEST_PAUSE_SECONDS)


def _trouble_with(reply: Reply) -> SourceError:
    if reply.location is None and not reply.detours and reply.status != 200:
        return reply.refusal()
    to = urlsplit(urljoin(reply.url, reply.location or ""))
    return SourceError(f"It redirects to {to.scheme}://{to.hostname}{to.path[:200]}, which is not read in its place.")

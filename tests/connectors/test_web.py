import gzip
import time
from itertools import pairwise

import pytest

from citewell.connectors import site as addresses
from citewell.connectors.jobs import SyncJob
from tests.connectors.sources import Connected, Server, counts, files_of, page, redirect
from tests.reports import CHECKOUT, DISK, WHY
from tests.servers import ok

PAGES = {
    "/docs/": page(
        "Welcome.", "checkout", "ops/#top", "/blog/", "private/a.html", "logo.png", "dead.html", "mailto:a@b"
    ),
    "/docs/checkout": page(CHECKOUT, "./?utm_source=x", "%2e%2e/blog/"),
    "/docs/ops/": page("Operations.", "disk.md", "../index.html"),
    "/docs/ops/disk.md": DISK,
    "/docs/private/a.html": page("Private."),
    "/docs/logo.png": b"\x89PNG",
    "/blog/": page("Outside."),
    "/robots.txt": "User-agent: other\nDisallow: /\n\nUser-agent: *\nDisallow: /docs/private/\n",
}
PATHS = {"/index.html", "/checkout.html", "/ops/index.html", "/ops/disk.md"}


def sitemap(origin, pages, top="urlset", entry="url"):
    entries = "".join(
        f"<{entry}><loc>{origin}{path}</loc><lastmod>{at}</lastmod></{entry}>" for path, at in pages.items()
    )
    return f'<?xml version="1.0"?><{top} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</{top}>'


@pytest.fixture
def connector(api, site):
    site.pages |= PAGES
    site.scripted["/docs"] = redirect("/docs/", 301)
    return Connected(api.collection(), "web", f"{site.origin}/docs")


def test_a_crawl_stays_below_its_url_obeys_robots_and_its_citations_lead_home(connector, site):
    collection, home = connector.collection, f"{site.origin}/docs/checkout"
    assert (set(files_of(collection)), connector.first["error"]) == (PATHS, None)
    assert not [asked for asked in site.asked if "blog" in asked.path or "private" in asked.path]
    assert files_of(collection)["/checkout.html"]["source_url"] == home
    run = collection.research(WHY)
    assert run["sources"]["[SRC:0001]"]["source_url"] == collection.search(WHY)[0]["source_url"] == home
    for form in ("md", "csv", "json"):
        assert home in collection.get(f"/research/{run['id']}/export", params={"format": form}).text


def test_a_sync_fetches_only_the_pages_that_changed_and_a_moved_page_keeps_its_file(connector, site):
    site.fetched()
    assert (counts(connector.sync()), site.fetched() - {"/docs/logo.png"}) == ({"unchanged": 4}, set())
    disk = files_of(connector.collection)["/ops/disk.md"]
    site.pages |= {"/docs/ops/printer.md": site.pages.pop("/docs/ops/disk.md")}
    site.scripted["/docs/ops/disk.md"] = redirect("printer.md", 301)
    del site.pages["/docs/checkout"]
    assert counts(connector.sync()) == {"renamed": 1, "deleted": 1, "unchanged": 2}
    assert connector.collection.file(disk["id"])["source_url"] == f"{site.origin}/docs/ops/printer.md"
    assert connector.collection.search("printer queue")[0]["source_url"].endswith("/printer.md")


def test_a_site_that_fails_or_hides_behind_a_login_or_a_notice_loses_nothing(connector, site):
    site.pages["/docs/login"] = page("Sign in.")
    before = files_of(connector.collection)
    wall = lambda path: None if path in ("/robots.txt", "/docs", "/docs/login") else redirect("/docs/login")  # noqa: E731
    for scripted, cause in [
        ({"/docs/ops/": (500, {}, b"")}, "/docs/ops/ failed"),
        ({"/docs/ops/": (200, {"content-type": "text/html", "content-length": 99}, b"<html>")}, "broke off"),
        ({"/docs/ops/": (200, {}, b"")}, "a document"),
        ({"/robots.txt": (503, {}, b"")}, "robots.txt"),
        ({"/robots.txt": (200, {}, b"User-agent: citewell\nDisallow: /")}, "robots.txt"),
        ({"/docs/": (404, {}, b"")}, "404"),
        ({"/docs/": redirect("/blog/")}, "redirects to"),
        ({"/docs/": redirect("/docs/")}, "more than 5 times"),
        ({"*": wall}, "redirects to"),
        ({"/docs/ops/": (403, {}, b"")}, "403"),
        ({"/docs/ops/": redirect("/docs/login")}, "redirects to"),
        ({"/docs/": (200, {"content-type": "text/html"}, page("Back soon.").encode())}, "no longer links"),
    ]:
        site.scripted = {"/docs": redirect("/docs/", 301)} | scripted
        last = connector.sync()
        assert cause in str([last["error"], last["problems"]]), scripted
        assert set(files_of(connector.collection)) == PATHS, scripted
    assert files_of(connector.collection)["/ops/disk.md"] == before["/ops/disk.md"]


def test_sitemaps_may_be_nested_and_packed_and_a_broken_one_deletes_nothing(api, site):
    first = {"/a.html": "2026-01-01T10:00:00Z", "/b.html": "2026-01-01"}
    site.pages |= {name: page(f"Page {name}.", "/unlisted.html") for name in (*first, "/c.html", "/unlisted.html")}
    site.pages |= {
        "/sitemap.xml": sitemap(site.origin, dict.fromkeys(["/one.xml.gz", "/two.txt"], ""), "sitemapindex", "sitemap"),
        "/one.xml.gz": gzip.compress(sitemap(site.origin, first).encode()),
        "/two.txt": f"\ufeff{site.origin}/c.html\r\nhttp://elsewhere.test/d.html\r\n",
    }
    connector = Connected(api.collection(), "web", f"{site.origin}/sitemap.xml")
    assert (set(files_of(connector.collection)), connector.first["error"]) == ({"/a.html", "/b.html", "/c.html"}, None)
    site.asked.clear()
    site.pages["/b.html"] = page("Changed on the same day.")
    assert counts(connector.sync()) == {"changed": 1, "unchanged": 2}
    assert "/a.html" not in {asked.path for asked in site.asked}
    for broken in (None, sitemap(site.origin, first)[:-30], page("Not found.")):
        site.pages["/one.xml.gz"] = broken
        assert "one.xml.gz" in connector.sync()["error"]["message"]
        assert len(files_of(connector.collection)) == 3
    site.scripted["/sitemap.xml"] = (200, {"content-type": "text/html"}, page("Back soon.", "/a.html").encode())
    assert "not a sitemap" in connector.sync()["error"]["message"]
    site.scripted.clear()
    site.pages["/one.xml.gz"] = sitemap(site.origin, {})
    assert counts(connector.sync()) == {"deleted": 2, "unchanged": 1}


def test_max_pages_stops_a_crawl_says_so_and_deletes_nothing(connector, site):
    site.asked.clear()
    last = connector.patch(max_pages=2)
    assert "max_pages" in last["error"]["message"]
    assert (counts(last), set(files_of(connector.collection))) == ({"unchanged": 2}, PATHS)
    assert "/docs/ops/disk.md" not in {asked.path for asked in site.asked}


def test_a_crawl_goes_on_over_many_steps_at_the_pace_that_the_site_asks_for(api, site, monkeypatch):
    monkeypatch.setattr(SyncJob, "step_seconds", 0.03)
    site.pages |= PAGES | {"/robots.txt": "User-agent: *\nCrawl-delay: 0.05\nDisallow: /docs/private\n"}
    busy, times = [(429, {"retry-after": "0"}, b"")], []
    site.scripted["/docs/checkout"] = lambda _: busy.pop() if busy else None
    site.scripted["*"] = lambda path: times.append(time.monotonic()) if path != "/robots.txt" else None
    connector = Connected(api.collection(), "web", f"{site.origin}/docs/", include=["*.md", "checkout*"])
    assert (set(files_of(connector.collection)), connector.first["error"]) == ({"/checkout.html", "/ops/disk.md"}, None)
    whole = [asked.path for asked in site.asked if asked.status == 200]
    assert whole.count("/robots.txt") > 1
    assert whole.count("/docs/checkout") == 1
    assert min(later - earlier for earlier, later in pairwise(times)) >= 0.05


def test_a_token_is_sent_to_the_site_and_follows_no_redirect(api, site):
    site.pages["/"] = page("Welcome.", "away")
    with Server() as other:
        site.scripted = {path: redirect(other.origin + path) for path in ("/robots.txt", "/away")}
        connector = Connected(api.collection(), "web", site.origin, token="s3cret")
    assert {asked.headers["authorization"] for asked in site.asked} == {"Bearer s3cret"}
    assert [(asked.path, asked.headers.get("authorization")) for asked in other.asked] == [("/robots.txt", None)]
    site.scripted["/"] = redirect(f"{other.origin}/s3cret")
    del site.scripted["/robots.txt"]
    assert "redirects to" in connector.sync()["error"]["message"]
    assert "s3cret" not in str([connector.get(), connector.job, ok(api.get("/api/tasks"))])


@pytest.mark.parametrize(
    ("start", "link", "name"),
    [
        ("https://a.test/docs/intro.html", "HTTPS://A.test:443/docs/x/../caf%c3%a9 b", "café b.html"),
        ("https://a.test/docs/v1.2", "https://a.test/docs/v1.2/page.php?id=3&utm_medium=x", "page.php?id=3.html"),
        ("https://a.test/sitemap.xml.gz", "https://a.test", "index.html"),
    ],
)
def test_a_page_has_one_name_however_it_is_linked(start, link, name):
    assert addresses.name_of(addresses.normal(link), addresses.root_of(start)) == name


def test_a_sitemap_in_a_folder_speaks_for_the_whole_site_once_robots_names_it(api, site):
    site.pages |= {name: page(f"Page {name}.") for name in ("/a.html", "/maps/a.html", "/docs/b.html")}
    site.pages["/maps/sitemap.xml"] = sitemap(site.origin, dict.fromkeys(site.pages, ""))
    connector = Connected(api.collection(), "web", f"{site.origin}/maps/sitemap.xml")
    [inside] = files_of(connector.collection).values()
    assert "Name it in robots.txt" in connector.first["problems"][0]["message"]
    site.pages["/robots.txt"] = f"User-agent: *\nDisallow:\nSitemap: {site.origin}/maps/sitemap.xml\n"
    assert connector.sync()["problems"] == []
    files = files_of(connector.collection)
    assert {path: file["source_url"] for path, file in files.items()} == {
        path: site.origin + path for path in ("/a.html", "/maps/a.html", "/docs/b.html")
    }
    assert files["/maps/a.html"]["sha256"] == inside["sha256"]


def test_a_page_that_says_noindex_is_left_out_and_its_links_are_followed(connector, site):
    site.pages["/docs/ops/"] = '<meta name="ROBOTS" content="NoIndex, follow">' + PAGES["/docs/ops/"]
    tagged = {"content-type": "text/html", "x-robots-tag": "noindex"}
    site.scripted["/docs/checkout"] = (200, tagged, page(CHECKOUT).encode())
    assert counts(last := connector.sync()) == {"deleted": 2, "skipped": 2, "unchanged": 2}
    assert "noindex" in last["problems"][0]["message"]
    assert counts(connector.sync()) == {"skipped": 2, "unchanged": 2}
    assert set(files_of(connector.collection)) == {"/index.html", "/ops/disk.md"}


@pytest.mark.parametrize(
    ("rule", "forbids"),
    [
        ("none", True),
        ("nofollow,noindex", True),
        ("Citewell: noarchive, noindex", True),
        ("unavailable_after: 25 Jun 2030 15:00:00 PST, noindex", True),
        ("otherbot: nofollow, noindex", False),
        ("index, max-image-preview: none", False),
    ],
)
def test_noindex_counts_when_it_is_meant_for_this_crawler(rule, forbids):
    assert addresses.forbids_indexing([rule]) is forbids

"""Passages with the same text count once."""

from citewell.search.links import Links
from citewell.search.ranking import Hits
from citewell.search.versions import Versions


def distinct(links: Links, hits: Hits, limit: int) -> Hits:
    return Versions(links).distinct(hits, limit)

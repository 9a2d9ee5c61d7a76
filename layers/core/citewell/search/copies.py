"""Passages with the same text count once."""

from functools import reduce

from citewell.search.links import Links
from citewell.search.ranking import Hits
from citewell.search.standing.editions import Edition

# A copy that is further behind is not what the question named.
_EQUAL_WITHIN = 0.1


def distinct(links: Links, hits: Hits, limit: int) -> Hits:
    """The best passages, each text once. Of equals, the latest file with the plainest path stands for them."""
    view = links.view

    def later(row: int, other: int) -> int:
        ours, theirs = (Edition(view, view.file_rows_at(one)) for one in (row, other))
        return other if theirs.follows(ours) else row

    groups: dict[str, list[int]] = {}
    for row in hits:
        text = links.node(row).plain
        if text in groups or len(groups) < limit:
            groups.setdefault(text, []).append(row)
    kept = {}
    for rows in groups.values():
        equals = [row for row in rows if hits[row] >= hits[rows[0]] - _EQUAL_WITHIN]
        kept[reduce(later, sorted(equals, key=lambda row: len(view.attributes_at(row).path)))] = hits[rows[0]]
    return kept

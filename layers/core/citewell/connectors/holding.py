"""When a sync would cost too much of the collection to take the source's word for it."""

import time
from collections import Counter
from collections.abc import Collection

from citewell.connectors.connector import Connector
from citewell.connectors.jobs import SyncJob
from citewell.connectors.source import Hold, Item
from citewell.library.files.file import File

SECOND_LOOK_SECONDS = 1800
"""A sync on schedule that comes sooner may be seeing the same bad moment."""


def is_mass(lost: int, of: int) -> bool:
    return (lost >= 3 and 2 * lost > of) or (lost >= 100 and 5 * lost > of)


def is_one_page(arriving: Collection[Item], lost: Collection[File]) -> bool:
    """Whether different files would give way to one new page, as when a site answers with its sign-in form alone."""
    versions = {file.origin.version for file in lost if file.origin}
    return len(versions) > 1 and any(
        count > 1 and 2 * count > len(arriving) and version not in versions
        for version, count in Counter(item.version for item in arriving).most_common(1)
    )


def hold_for(
    job: SyncJob, connector: Connector, earlier: Hold | None, lost: Collection[File], of: int, *, is_wall: bool
) -> Hold | None:
    """`None` if these may go. One page in place of many is never the source's true state, however long it lasts."""
    ids = {file.id for file in lost}
    if not is_mass(len(ids), of):
        return None
    if earlier:
        is_later = job.created_at > earlier.since + (SECOND_LOOK_SECONDS if job.is_scheduled else 0)
        is_agreed = connector.confirmed_at >= earlier.since or (is_later and not is_wall)
        if is_agreed and not is_mass(len(ids - set(earlier.files)), of):
            return None
    return Hold(sorted(ids), earlier.since if earlier and ids <= set(earlier.files) else time.time())

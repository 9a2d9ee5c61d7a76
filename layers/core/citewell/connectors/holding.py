"""When a sync would cost too much of the collection to take the source's word for it."""

import time
from collections import defaultdict
from collections.abc import Collection, Mapping

from citewell.connectors.connector import Connector
from citewell.connectors.jobs import SyncJob
from citewell.connectors.source import Hold, Item
from citewell.library.files.file import File

SECOND_LOOK_SECONDS = 1800
"""A sync on schedule that comes sooner may be seeing the same bad moment."""


def is_mass(lost: int, of: int) -> bool:
    return (lost >= 3 and 2 * lost > of) or (lost >= 100 and 5 * lost > of)


def overwritten_alike(items: Mapping[str, Item], own: Mapping[str, File], arriving: Collection[str]) -> list[File]:
    """The files that would all become one page, as when a site answers every address with its sign-in form."""
    paths = defaultdict(list)
    for path in arriving:
        paths[items[path].version].append(path)
    most = max(paths.values(), key=len, default=[])
    files = [own[path] for path in most if path in own]
    earlier = {file.origin.version for file in files if file.origin} - {items[path].version for path in most}
    return files if len(earlier) > 1 or (len(earlier) == 1 and len(files) < len(most)) else []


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

"""Reads the table's change feed: starts workflows, and tells the bus about events."""

import logging
from collections.abc import Sequence

from citewell.errors import Unavailable
from citewell.store.ports import Item, Ports
from citewell.work.events import Event, Launch, nudge_for

log = logging.getLogger(__name__)


def relay(ports: Ports, items: Sequence[Item]) -> list[Item]:
    """Safe to repeat, and to call in any order.

    An outage raises `Unavailable`. Items that fail for a reason of their own hold up no other, and are returned.
    """
    try:
        _pass_on(ports, items)
    except Unavailable:
        raise
    except Exception:
        if len(items) > 1:
            half = len(items) // 2
            return relay(ports, items[:half]) + relay(ports, items[half:])
        log.exception("The change to %s could not be relayed.", items[0]["pk"])
        return list(items)
    return []


def _pass_on(ports: Ports, items: Sequence[Item]) -> None:
    for launch in (Launch.of(item) for item in items if item["kind"] == Launch.kind):
        ports.workflows.start(launch.workflow, launch.name, launch.state)
    if events := [item for item in items if item["kind"] == Event.kind]:
        ports.bus.publish(list(map(nudge_for, events)))

"""What people's decisions mean for the items of one sync: which stay out, and who may see those that come in.

An item is known as a file that someone decided about by its name at the source, by its bytes, or by its words.
"""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from citewell.connectors.connector import Connector
from citewell.connectors.source import Item
from citewell.library.files.decisions import Decision, held_to, shared_by
from citewell.library.files.file import File
from citewell.library.files.likeness import phrases_in, phrases_of, phrases_sampled
from citewell.store.ports import Blobs

_OPEN_FILES_SAMPLED = 12
_ERASED = "It was erased here. It is copied again once it has changed at the source."
_DELETED = "It was deleted here. To have it copied again, withdraw the decision {id}."


class Narrowed(NamedTuple):
    principals: list[str]
    why: str


class Heed:
    def __init__(
        self,
        connector: Connector,
        items: Mapping[str, Item],
        own: Mapping[str, File],
        decisions: Iterable[Decision],
        blobs: Blobs,
    ) -> None:
        """`items` and `own`, the connector's files, are by their paths in the collection."""
        self._connector, self._items, self._own, self._blobs = connector, items, own, blobs
        self._own_places = {connector.place_of(file.path, file.origin) for file in own.values()}
        standing = {decision.id: decision for decision in decisions}
        standing |= {
            (decision := Decision.narrowing(connector.collection, file)).id: decision
            for file in own.values()
            if file.narrowing
        }
        self._decisions = [decision for decision in standing.values() if self._counts(decision)]
        self._at, self._marked = defaultdict[str, list[Decision]](list), defaultdict[str, list[Decision]](list)
        self._sampled, self._missing = defaultdict[int, list[int]](list), defaultdict[str, list[Decision]](list)
        for number, decision in enumerate(self._decisions):
            self._at[place := self._place_of(decision)].append(decision)
            for mark in {*decision.marks, *([decision.origin.version] if decision.origin else [])}:
                self._marked[mark].append(decision)
            for phrase in phrases_sampled(decision.sketch):
                self._sampled[phrase].append(number)
            if decision.is_about_a_file_of(connector.id) and place not in items:
                self._missing[posixpath.basename(place)].append(decision)

    def bar(self, path: str, mark: str, data: bytes = b"") -> tuple[Decision, str] | None:
        """The decision that keeps an item out, and what to say of it, with `{id}` for its id.

        `mark` is the item's version or its checksum.
        """
        for decision in self._marked[mark]:
            if decision.action == "erased":
                return decision, _ERASED
        if path not in self._own_places:
            renamed = (one for one in self._alike(path, data, "deleted") if self._place_of(one) not in self._items)
            for decision in (*self._at[path], *self._marked[mark], *renamed):
                if decision.action == "deleted":
                    return decision, _DELETED
        return None

    def followed(self, deletion: Decision, path: str) -> Decision | None:
        """The deletion under the name that its file has now, so that it still holds when the file is edited."""
        if deletion.action != "deleted" or not deletion.origin or self._place_of(deletion) == path:
            return None
        name = path.removeprefix(self._connector.root)
        return deletion.but(path=path, origin=deletion.origin.model_copy(update={"name": name}))

    def narrowed(self, path: str, sha256: str, data: bytes, doubt: Narrowed | None) -> Narrowed | None:
        """Who may see an item that has been fetched, if a decision says."""
        there, usual = self._own.get(path), self._connector.labels.principals
        here = [one for one in self._at[path] if one.action == "narrowed" and not there]
        if same := next((one for one in here if sha256 in one.marks), None):
            return Narrowed(same.principals, "It was narrowed here before.")
        principals, causes = there.principals if there else usual, []
        is_decided = bool(there and there.narrowing)
        for one in here:
            principals, is_decided = shared_by(one.principals, principals) if is_decided else one.principals, True
            causes.append("An earlier version was narrowed here.")
        for one in self._sources_of(path, sha256, data):
            if self._place_of(one) != path and not set(principals) <= set(one.principals):
                principals, is_decided = (shared_by if is_decided else held_to)(principals, one.principals), True
                causes.append(f"It comes from {one.path}, which was narrowed.")
        if doubt and not (there or causes):
            return doubt
        for one in self._missing[posixpath.basename(path)] if not (there or causes) else ():
            if one.action == "narrowed" and not set(principals) <= set(one.principals):
                principals = shared_by(principals, one.principals)
                causes.append(f"It may be {one.path}, which was narrowed and has left the source.")
        return Narrowed(principals, causes[0]) if causes else None

    def doubt(self, was_listed: Callable[[str], bool], arrivals: Iterable[tuple[str, str, bytes]]) -> Narrowed | None:
        """When a narrowed file has just left the source and none of the new ones is like it, any of them may be it.

        `arrivals` gives the path, checksum and bytes of each, and is read only as far as need be.
        """
        connector, versions = self._connector, {item.version for item in self._items.values()}
        usual = connector.labels.principals
        lost = {
            one.id: one
            for alike in self._missing.values()
            for one in alike
            if one.action == "narrowed" and not set(usual) <= set(one.principals)
            if one.origin and one.origin.version not in versions and was_listed(self._place_of(one))
        }
        for path, sha256, data in arrivals if lost else ():
            for one in self._sources_of(path, sha256, data):
                lost.pop(one.id, None)
            if not lost:
                break
        if not lost:
            return None
        why = f"It may be {next(iter(lost.values())).path}, which was narrowed and has left the source."
        return Narrowed(shared_by(usual, *(one.principals for one in lost.values())), why)

    def _counts(self, decision: Decision) -> bool:
        if decision.action == "narrowed":
            # That of a file which may or may not have been narrowed says nothing if it has the usual principals.
            is_usual = decision.granted is None and set(decision.principals) == set(self._connector.labels.principals)
            return bool(self._connector.principals) and not is_usual
        return decision.action == "erased" or decision.is_about_a_file_of(self._connector.id)

    def _place_of(self, decision: Decision) -> str:
        return self._connector.place_of(decision.path, decision.origin)

    def _sources_of(self, path: str, sha256: str, data: bytes) -> list[Decision]:
        same = [one for one in self._marked[sha256] if one.action == "narrowed"] if data else []
        return [*same, *self._alike(path, data, "narrowed")]

    def _alike(self, path: str, data: bytes, action: str) -> list[Decision]:
        """Those with half of their phrases in these bytes. A site's menus and a template's words do not count."""
        phrases = phrases_in(data) if self._sampled else set()
        if not (shared := phrases & self._sampled.keys()):
            return []
        usual = self._usual_phrases | (phrases_of(self._blobs, self._own[path]) if path in self._own else set())
        found = Counter(number for phrase in shared - usual for number in self._sampled[phrase])
        return [
            decision
            for number, count in found.items()
            if (decision := self._decisions[number]).action == action
            and 2 * count >= len(phrases_sampled(decision.sketch) - usual)
        ]

    @cached_property
    def _usual_phrases(self) -> set[int]:
        """Those in files that everyone with the connector's principals may read anyway."""
        files = [file for file in self._own.values() if not file.narrowing]
        some = islice(files, 0, None, len(files) // _OPEN_FILES_SAMPLED + 1)
        return {phrase for file in some for phrase in phrases_of(self._blobs, file) if phrase in self._sampled}

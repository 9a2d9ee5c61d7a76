"""Making, finding and deleting collections."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from citewell.errors import Conflict, Forbidden, NotFound
from citewell.library.files.jobs import DeleteCollectionJob
from citewell.library.files.store import FileStore, count_files, while_empty
from citewell.store.collection import DEFAULT, EVERYONE, Audience, Collection
from citewell.store.ports import Check, ConditionFailed, Key, Table, Write
from citewell.store.records import retrying
from citewell.store.root import fail_writes_under_way, guard_write, read_root
from citewell.work.jobs import Job


def no_such_collection(full_name: str) -> NotFound:
    return NotFound(f"There is no collection {full_name}, or this key cannot see it.")


class Collections:
    def __init__(self, table: Table) -> None:
        self._table = table

    def find(self, full_name: str, *, writing: bool = False) -> Collection | None:
        root = read_root(self._table)
        if writing:
            root.require_writable()
        key = Key(f"collections#{root.generation}", full_name)
        found = Collection.load(self._table, key)
        if found is None and full_name == DEFAULT:
            with suppress(ConditionFailed):
                self._table.transact(
                    [Collection(generation=root.generation, namespace="default", name="default").put()]
                )
            return Collection.load(self._table, key)
        return found

    def get(self, full_name: str, *, writing: bool = False) -> Collection:
        if found := self.find(full_name, writing=writing):
            return found
        raise no_such_collection(full_name)

    def is_live(self, collection: Collection) -> bool:
        current = self.find(collection.full_name)
        return current is not None and current.home == collection.home

    def scan(self, prefix: str = "", after: str | None = None) -> Iterator[Collection]:
        return Collection.scan(self._table, self.get(DEFAULT).key.pk, prefix, after=after)

    def put(self, namespace: str, name: str, changes: dict[str, Any]) -> tuple[Collection, bool]:
        """The collection with these changes, and whether it is new."""

        def attempt() -> tuple[Collection, bool]:
            guard = guard_write(self._table)
            guards: list[Write] = [guard]
            before = self.find(f"{namespace}/{name}")
            base = before or Collection(generation=read_root(self._table).generation, namespace=namespace, name=name)
            after = base.but(**changes)
            if before and after.access_control != before.access_control:
                if (empty := while_empty(self._table, before)) is None:
                    raise Conflict("access_control cannot change while the collection has files. Delete them first.")
                guards = [*empty, *fail_writes_under_way(guard)]
            self._table.transact([after.put(), *guards])
            return after.stored(), before is None

        return retrying(attempt)

    def delete(self, collection: Collection, audience: Audience) -> Job:
        def attempt() -> Job:
            guard = guard_write(self._table, collection)
            files = FileStore(self._table, collection, EVERYONE).in_id_order() if audience is not EVERYONE else ()
            if not all(file.visible_to(audience) for file in files):
                raise Forbidden("This collection has files that this key cannot see, so it cannot delete it.")
            return self.remove(self.get(collection.full_name), guard)

        return retrying(attempt)

    def remove(self, collection: Collection, guard: Check | None = None) -> Job:
        job = DeleteCollectionJob(collection=collection)
        writes = [collection.delete(), *job.started()]
        self._table.transact([*writes, *fail_writes_under_way(guard)])
        return job

    def counts(self, collection: Collection) -> dict[str, int]:
        return count_files(self._table, collection)

"""People's decisions, when a library is exported, and when an import or an undo is about to put an older one live."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import partial

from citewell.connectors.connector import Connector
from citewell.library.files.collections import Collections
from citewell.library.files.decisions import Decided, Decision, decisions_in, file_decisions, held_to, shared_by
from citewell.library.files.departures import Departed, being_erased
from citewell.library.files.file import File
from citewell.library.files.store import FileEdit, FileStore
from citewell.store.collection import EVERYONE, Collection
from citewell.store.ports import Put, Table
from citewell.store.records import batched, retrying
from citewell.transfer import layout
from citewell.transfer.archive import Archive, bad_archive
from citewell.transfer.jobs import EraseJob
from citewell.transfer.layout import CollectionRow
from citewell.work.jobs import Jobs

_WARNINGS = {
    "documents_left_out": "Files left out, because they were erased, or deleted from a connector's, since: {:,}.",
    "documents_narrowed": "Files with fewer principals than they had then, because they were narrowed since: {:,}.",
}


def rows_of(table: Table, collection: Collection) -> dict[str, list[str]]:
    file_decisions(table, collection)
    fields = set(Decided.model_fields)
    return {layout.DECISIONS: [one.model_dump_json(include=fields) for one in decisions_in(table, collection)]}


def restore(table: Table, archive: Archive, row: CollectionRow, collection: Collection) -> None:
    """They wait with the collection until it is live, so that an import that fails changes nothing."""
    count = 0
    for some in batched(archive.rows(row.member(layout.DECISIONS), Decided) if row.decisions else (), 25):
        decisions = (Decision(partition=collection.partition, **dict(decided)) for decided in some)
        table.transact(list({one.key: Put(one.item()) for one in decisions}.values()))
        count += len(some)
    if count != row.decisions:
        raise bad_archive(
            f"The archive is incomplete: {row.member(layout.DECISIONS)} has {count} of {row.decisions} rows."
        )


def carry_decisions(table: Table, collections: Iterable[Collection], check: Callable[[], object]) -> dict[str, int]:
    """Applies what has been decided here to collections that are not live yet. Counts what that changed."""
    counts = Counter[str]()
    for collection in collections:
        counts.update(_Carrier(table, collection).apply(check))
    return dict(+counts)


def warnings_of(counts: Mapping[str, int]) -> list[str]:
    return [warning.format(counts[name]) for name, warning in _WARNINGS.items() if name in counts]


def settle(table: Table, jobs: Jobs, collection: Collection) -> None:
    """Once the collection is live."""
    file_decisions(table, collection)
    if any(file.collection.home == collection.home for file in being_erased(table, collection)):
        jobs.ensure(EraseJob, collection)


class _Carrier:
    def __init__(self, table: Table, collection: Collection) -> None:
        self._table, self._store = table, FileStore(table, collection, EVERYONE)
        self._is_guarded = collection.access_control == "principals"
        live = Collections(table).find(collection.full_name)
        if live:
            file_decisions(table, live)
        decisions = decisions_in(table, collection)
        self._live, self._connectors = None, dict[str, Connector]()
        if live and self._is_guarded and live.access_control == "principals":
            self._live = FileStore(table, live, EVERYONE)
            for ours in Connector.within(table, live):
                decisions += self._unrecorded(self._live, ours)
                retrying(partial(self._narrow_connector, ours))
        self._marked, self._at = defaultdict[str, list[Decision]](list), defaultdict[str, list[Decision]](list)
        for decision in decisions:
            self._at[decision.path].append(decision)
            for mark in decision.marks or ([decision.origin.version] if decision.origin else []):
                self._marked[mark].append(decision)

    def apply(self, check: Callable[[], object]) -> Counter[str]:
        counts = Counter[str]()
        for files in batched(self._store.in_id_order() if self._marked or self._live else (), 200):
            check()
            twins = self._live.traces([file.id for file in files]) if self._live else {}
            for file in files:
                for version in filter(self._is_out, (*file.set_aside.values(), file)):
                    retrying(partial(self._leave_out, version))
                    counts["documents_left_out"] += version is file
            narrowed = partial(self._narrowed, twins)
            changed = {file.id: file for file in files if not self._is_out(file) and narrowed(file) != file}
            self._store.update(changed, narrowed, is_live=False)
            counts["documents_narrowed"] += sum(
                narrowed(file).principals != file.principals for file in changed.values()
            )
        return counts

    def _unrecorded(self, live: FileStore, connector: Connector) -> list[Decision]:
        """Those made under table format 1, if the connector has not looked at its files since."""
        files = () if connector.has_caught_up else map(connector.relabelled, live.in_id_order())
        return [Decision.narrowing(live.collection, file) for file in files if file.narrowing]

    def _narrow_connector(self, ours: Connector) -> None:
        if theirs := Connector.load(self._table, Connector.key_in(self._store.collection, ours.id)):
            principals = held_to(theirs.labels.principals, ours.labels.principals)
            theirs = theirs.with_labels_of(theirs.but(principals=principals))
            self._table.transact(theirs.writes())
            self._connectors[ours.id] = theirs

    def _about(self, file: File) -> list[Decision]:
        """By its id; or, unless it was made after the decision, by its path or by the bytes that a connector copied."""
        alike = [*self._at[file.path], *(self._marked[file.origin.version] if file.origin else ())]
        return [*self._marked[file.id], *(one for one in alike if file.created_at <= one.at)]

    def _is_erased(self, file: File) -> bool:
        """An erasure of table format 1 has only the version."""
        erasures = (one for one in self._about(file) if one.action == "erased")
        return any(
            file.id in one.marks or not one.marks or (one.path == file.path and file.sha256 in one.marks)
            for one in erasures
        )

    def _is_out(self, file: File) -> bool:
        deletions = (one for one in self._about(file) if one.action == "deleted")
        return self._is_erased(file) or any(
            file.origin
            and one.is_about_a_file_of(file.origin.connector_id)
            and (file.id in one.marks or one.path == file.path)
            for one in deletions
        )

    def _leave_out(self, version: File) -> None:
        """It may be a file, or a version that a file has set aside."""
        edit, found = FileEdit(self._store, is_live=False), self._store.traces([version.id]).get(version.id)
        if self._is_erased(version):
            edit.erase(found or Departed.of_file(version), is_copy=True)
        elif isinstance(found, File):
            edit.save(found, None)
        edit.commit()

    def _narrowed(self, twins: Mapping[str, File | Departed], file: File) -> File:
        if not self._is_guarded:
            return file
        if file.origin and (connector := self._connectors.get(file.origin.connector_id)):
            file = connector.relabelled(file)
        limits = [one.principals for one in self._about(file) if one.action == "narrowed"]
        twin = twins.get(file.id)
        if twin and not set(file.principals) <= set(twin.principals):
            limits.append(twin.principals)
        return file.narrowed_to(held_to(file.principals, shared_by(*limits))) if limits else file

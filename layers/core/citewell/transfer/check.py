"""Checks an uploaded archive by reading it exactly as an import does, into stores that keep nothing."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from typing import IO, Any, cast

from citewell.settings import Settings
from citewell.store.aws_limits import forward_only
from citewell.store.ports import Add, Blobs, Item, Ports, Table, Write
from citewell.store.root import read_root
from citewell.transfer.generations import holdings, holdings_of
from citewell.transfer.jobs import CheckJob
from citewell.transfer.progress import Progress
from citewell.transfer.staging import ImportUploads
from citewell.transfer.unpack import unpack
from citewell.work.budget import Budget
from citewell.work.jobs import Jobs


class _Nowhere:
    """The writing half of a table and of a blob store."""

    def transact(self, writes: Sequence[Write]) -> None:
        pass

    def add(self, write: Add) -> Item:
        return {}

    def put(self, key: str, data: bytes) -> None:
        pass

    def writer(self, key: str) -> AbstractContextManager[IO[bytes]]:
        return nullcontext(forward_only(len))


class ArchiveCheck:
    def __init__(self, settings: Settings, ports: Ports, jobs: Jobs, uploads: ImportUploads) -> None:
        self._settings = settings
        self._ports = ports
        self._jobs = jobs
        self._uploads = uploads

    def step(self, job: CheckJob, budget: Budget) -> bool:
        nowhere = replace(self._ports, table=cast(Table, _Nowhere()), blobs=cast(Blobs, _Nowhere()))
        progress = Progress(self._jobs, job, budget, self._settings.max_transfer_seconds)
        found = unpack(self._uploads, job.state.upload, nowhere, "gen_none", progress)
        result: dict[str, Any] = {
            "format": found.format,
            "export_date": found.export_date,
            "archive": holdings({collection.full_name: files for collection, files in found.collections}),
            "library": holdings_of(self._ports.table, read_root(self._ports.table).generation),
            "warnings": found.warnings,
        }
        self._jobs.update(job, result=result, message="The archive is whole. Nothing was changed.")
        return True

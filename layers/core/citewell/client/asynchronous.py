"""The client for asyncio. It has no logic of its own: each method runs the blocking client's."""

from collections.abc import Mapping
from typing import Any, Literal, Self, Unpack, cast, overload

import httpx

from citewell.client.bridge import on_the_loop
from citewell.client.client import Client
from citewell.client.collection import Collection
from citewell.client.connectors import Connectors
from citewell.client.keys import Keys
from citewell.client.queries import QueryOptions
from citewell.client.research import Reply, Research, Result, RowsOptions, TextFormat
from citewell.client.twins import Twin, awaited, iterated, made_into, threaded
from citewell.client.waiting import OnProgress
from citewell.client.watches import Watches
from citewell.client.webhooks import Webhooks
from citewell.errors import CitewellError
from citewell.shapes import Answer, QuotedRow, Rows, Run


class _Fetched(Answer):
    """It compares, copies and pickles as its data alone."""

    __slots__ = ("_fetched",)

    @classmethod
    def twin_of(cls, fetched: Answer) -> Self:
        twin = cls.model_construct(fetched.model_fields_set, **dict(fetched))
        object.__setattr__(twin, "_fetched", fetched)
        return cast(Self, twin)

    def _original(self) -> Any:
        if not (fetched := getattr(self, "_fetched", None)):
            raise CitewellError("A copy has no connection. Ask its collection again.", code="not_connected")
        return fetched


class AsyncReply(_Fetched):
    async def follow_up(self, query: str, **options: Unpack[QueryOptions]) -> Self:
        return self.twin_of(await on_the_loop(lambda: Reply.follow_up(self._original(), query, **options)))


class AsyncResult(_Fetched, Run):
    @overload
    async def export(self, format: TextFormat = "md") -> str: ...
    @overload
    async def export(self, format: Literal["xlsx", "docx"]) -> bytes: ...
    async def export(self, format: TextFormat | Literal["xlsx", "docx"] = "md") -> str | bytes:
        return await on_the_loop(lambda: Result.export(self._original(), format))

    async def rows(self, **options: Unpack[RowsOptions]) -> Rows:
        return await on_the_loop(lambda: Result.rows(self._original(), **options))

    async def correct(self, file_id: str, column: str, value: Any, *, unit: str | None = None) -> QuotedRow:
        return await on_the_loop(lambda: Result.correct(self._original(), file_id, column, value, unit=unit))

    async def take_back(self, file_id: str, column: str) -> QuotedRow:
        return await on_the_loop(lambda: Result.take_back(self._original(), file_id, column))

    async def wait(self, timeout: float | None = None, *, on_progress: OnProgress | None = None) -> Self:
        return self.twin_of(await on_the_loop(lambda: Result.wait(self._original(), timeout, on_progress=on_progress)))

    async def follow_up(self, query: str, **options: Unpack[QueryOptions]) -> Self:
        return self.twin_of(await on_the_loop(lambda: Result.follow_up(self._original(), query, **options)))


class AsyncResearch(Twin[Research]):
    get = made_into(AsyncResult.twin_of, Research.get)
    wait = made_into(AsyncResult.twin_of, Research.wait)
    cancel = made_into(AsyncResult.twin_of, Research.cancel)
    events = iterated(Research.events)
    delete = awaited(Research.delete)
    rows = awaited(Research.rows)
    correct = awaited(Research.correct)
    take_back = awaited(Research.take_back)

    @property
    def id(self) -> str:
        return self._blocking.id

    async def follow_up(self, query: str, **options: Unpack[QueryOptions]) -> Self:
        return type(self)(await on_the_loop(lambda: self._blocking.follow_up(query, **options)))

    @overload
    async def export(self, format: TextFormat = "md") -> str: ...
    @overload
    async def export(self, format: Literal["xlsx", "docx"]) -> bytes: ...
    async def export(self, format: TextFormat | Literal["xlsx", "docx"] = "md") -> str | bytes:
        return await on_the_loop(lambda: self._blocking.export(format))


class AsyncConnectors(Twin[Connectors]):
    create = awaited(Connectors.create)
    get = awaited(Connectors.get)
    update = awaited(Connectors.update)
    delete = awaited(Connectors.delete)
    sync = awaited(Connectors.sync)
    confirm = awaited(Connectors.confirm)
    wait = awaited(Connectors.wait)
    list = iterated(Connectors.list)


class AsyncWatches(Twin[Watches]):
    create = awaited(Watches.create)
    get = awaited(Watches.get)
    update = awaited(Watches.update)
    delete = awaited(Watches.delete)
    run = awaited(Watches.run)
    list = iterated(Watches.list)


class AsyncKeys(Twin[Keys]):
    create = awaited(Keys.create)
    get = awaited(Keys.get)
    update = awaited(Keys.update)
    revoke = awaited(Keys.revoke)
    activate = awaited(Keys.activate)
    delete = awaited(Keys.delete)
    stats = awaited(Keys.stats)
    history = awaited(Keys.history)
    list = awaited(Keys.list)


class AsyncWebhooks(Twin[Webhooks]):
    create = awaited(Webhooks.create)
    get = awaited(Webhooks.get)
    update = awaited(Webhooks.update)
    delete = awaited(Webhooks.delete)
    test = awaited(Webhooks.test)
    rotate_secret = awaited(Webhooks.rotate_secret)
    retry = awaited(Webhooks.retry)
    deliveries = iterated(Webhooks.deliveries)
    list = iterated(Webhooks.list)


class AsyncCollection(Twin[Collection]):
    def __init__(self, blocking: Collection) -> None:
        super().__init__(blocking)
        self.name = blocking.name
        self.connectors = AsyncConnectors(blocking.connectors)
        self.watches = AsyncWatches(blocking.watches)

    info = awaited(Collection.info)
    delete = awaited(Collection.delete)
    wait = awaited(Collection.wait)
    add_texts = awaited(Collection.add_texts)
    file = awaited(Collection.file)
    text = awaited(Collection.text)
    tables = awaited(Collection.tables)
    rows = awaited(Collection.rows)
    update_file = awaited(Collection.update_file)
    reprocess_file = awaited(Collection.reprocess_file)
    count_outdated = awaited(Collection.count_outdated)
    reprocess_outdated = awaited(Collection.reprocess_outdated)
    delete_file = awaited(Collection.delete_file)
    deleted_files = iterated(Collection.deleted_files)
    decisions = iterated(Collection.decisions)
    withdraw_decision = awaited(Collection.withdraw_decision)
    search = awaited(Collection.search)
    files = iterated(Collection.files)
    runs = iterated(Collection.runs)
    upload = threaded(Collection.upload)
    sync = threaded(Collection.sync)
    download = threaded(Collection.download)
    answer = made_into(AsyncReply.twin_of, Collection.answer)
    research = made_into(AsyncResearch, Collection.research)
    table = made_into(AsyncResearch, Collection.table)

    async def create(
        self, *, description: str | None = None, access_control: Literal["none", "principals"] | None = None
    ) -> Self:
        await on_the_loop(lambda: self._blocking.create(description=description, access_control=access_control))
        return self

    def run(self, run_id: str) -> AsyncResearch:
        return AsyncResearch(self._blocking.run(run_id))


class AsyncClient(Twin[Client]):
    """As `Client`. What sends a request is awaited, and what gives an iterator takes `async for`.

    `transport` takes the place of the network, except for the methods that read or write files.
    """

    def __init__(
        self,
        url: str | None = None,
        api_key: str | None = None,
        *,
        timeout: float = 60,
        retries: int = 4,
        headers: Mapping[str, str] | None = None,
        transport: httpx.AsyncBaseTransport | None = None,
    ) -> None:
        super().__init__(blocking := Client(url, api_key, timeout=timeout, retries=retries, headers=headers))
        self._http = blocking._connection.open_async(transport)
        self.url = blocking.url
        self.keys = AsyncKeys(blocking.keys)
        self.webhooks = AsyncWebhooks(blocking.webhooks)

    health = awaited(Client.health)
    info = awaited(Client.info)
    status = awaited(Client.status)
    configuration = awaited(Client.configuration)
    replaced_libraries = awaited(Client.replaced_libraries)
    undo_import = awaited(Client.undo_import)
    export_library = threaded(Client.export_library)
    check_archive = threaded(Client.check_archive)
    import_library = threaded(Client.import_library)
    collections = iterated(Client.collections)

    def collection(self, name: str) -> AsyncCollection:
        return AsyncCollection(self._blocking.collection(name))

    async def close(self) -> None:
        self._blocking.close()
        await self._http.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

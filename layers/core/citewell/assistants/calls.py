"""What the MCP tools share: their caller, their common arguments, their errors, and waiting for a run."""

import math
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Annotated, Any

import anyio
from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import Field

from citewell import shapes
from citewell.client.asynchronous import AsyncClient, AsyncCollection, AsyncResearch
from citewell.errors import CitewellError

READS = ToolAnnotations(read_only_hint=True, open_world_hint=False)

Name = Annotated[str, Field(description="namespace/collection, as list_collections gives it.")]
Filter = Annotated[
    dict[str, Any] | None,
    Field(description='Narrows the files, such as {"field": "path", "op": "prefix", "value": "/2025/"}.'),
]
Wait = Annotated[float, Field(ge=0, le=600, description="How long to wait for the run to end.")]


@contextmanager
def explained() -> Iterator[None]:
    """The SDK shows the caller only the message of a ToolError."""
    try:
        yield
    except CitewellError as error:
        raise ToolError(error.message) from None


@dataclass(frozen=True)
class Caller:
    """On whose behalf the tools are called. No tool takes principals, so a model cannot choose whom it acts as."""

    client: AsyncClient
    principals: list[str] | None = None
    patience: float = math.inf
    """The longest that one call may wait for a run."""

    async def reach(self, name: str) -> tuple[AsyncCollection, list[str] | None]:
        """A collection, and the principals to name in it. One without access control refuses any."""
        collection = self.client.collection(name)
        is_controlled = self.principals and (await collection.info()).access_control == "principals"
        return collection, self.principals if is_controlled else None

    async def awaited(self, research: AsyncResearch, context: Context, seconds: float) -> shapes.Run:
        """The run once it has ended, or as it is after so many seconds."""
        began, reported = anyio.current_time(), None
        while (run := self._own(await research.get())).status in ("queued", "running"):
            if run.progress and run.progress != reported:
                reported = run.progress
                share = (reported.cells_done or 0) / ((reported.cells_total or 0) + 1)
                await context.report_progress(reported.step + share, reported.total_steps, reported.label)
            if (waited := anyio.current_time() - began) >= min(seconds, self.patience):
                break
            await anyio.sleep(min(2, 0.05 + waited / 10))
        if run.status == "failed" and run.error:
            raise ToolError(run.error.message)
        if run.withheld:
            raise ToolError("This answer is withheld: it quotes a file that has since been hidden.")
        return run

    async def started(self, start: Awaitable[AsyncResearch], context: Context, seconds: float) -> shapes.Run:
        with anyio.CancelScope(shield=True):
            research = await start
        try:
            return await self.awaited(research, context, seconds)
        except anyio.get_cancelled_exc_class():
            # The caller never learned the run's id, so nobody could read its answer.
            with anyio.CancelScope(shield=True):
                await research.cancel()
            raise

    def _own(self, run: shapes.Run) -> shapes.Run:
        """One key may serve many people, and it can read the runs of them all."""
        if self.principals and not set((run.request or {}).get("principals") or ()) <= set(self.principals):
            raise ToolError(f"There is no run {run.id} for these principals.")
        return run


CallerOf = Callable[[Context], Caller]

"""What the MCP tools share: their common arguments, their errors, and waiting for a run."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Annotated, Any

import anyio
from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import Field

from citewell import shapes
from citewell.client.research import Research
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


async def awaited(research: Research, context: Context, seconds: float) -> shapes.Run:
    """The run once it has ended, or as it is after so many seconds."""
    began, reported = anyio.current_time(), None
    while (run := await anyio.to_thread.run_sync(research.get)).status in ("queued", "running"):
        if run.progress and run.progress != reported:
            reported = run.progress
            share = (reported.cells_done or 0) / ((reported.cells_total or 0) + 1)
            await context.report_progress(reported.step + share, reported.total_steps, reported.label)
        if (waited := anyio.current_time() - began) >= seconds:
            break
        await anyio.sleep(min(2, 0.05 + waited / 10))
    if run.status == "failed" and run.error:
        raise ToolError(run.error.message)
    return run


async def started(start: Callable[[], Research], context: Context, seconds: float) -> shapes.Run:
    research = await anyio.to_thread.run_sync(start)
    try:
        return await awaited(research, context, seconds)
    except anyio.get_cancelled_exc_class():
        # The caller never learned the run's id, so nobody could read its answer.
        with anyio.CancelScope(shield=True):
            await anyio.to_thread.run_sync(research.cancel)
        raise

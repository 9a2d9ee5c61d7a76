"""Search: passages, with no answer written."""

from typing import Any

from pydantic import Field

from citewell import shapes
from citewell.api.bodies import Body, new_router
from citewell.api.dependencies import COLLECTION, App, Queried
from citewell.api.replies import gives
from citewell.api.threads import run_query
from citewell.research.runs.query import Scoped
from citewell.work.budget import Budget

router = new_router(prefix=COLLECTION, tags=["Research"])


class SearchRequest(Scoped, Body):
    limit: int = Field(10, ge=1, le=200)
    rerank: bool = False


@router.post("/search", **gives(shapes.SearchResults))
async def search(app: App, found: Queried, body: SearchRequest) -> dict[str, Any]:
    """Passages, best first. No language model is called, and no credits are booked."""
    return await run_query(_search, app, found, body)


def _search(app: App, found: Queried, body: SearchRequest) -> dict[str, Any]:
    view = app.index.view(found, body.scope_in(found))
    results = view.search(body.query, body.limit, rerank=body.rerank, budget=Budget())
    return {"results": [evidence.as_source() for evidence in results], "warnings": view.warnings}

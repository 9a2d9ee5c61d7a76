"""Search: passages, with no answer written."""

from typing import Annotated

from pydantic import Field

from citewell import shapes
from citewell.api import given
from citewell.api.bodies import Body, new_router
from citewell.api.dependencies import COLLECTION, Queried
from citewell.api.threads import run_query
from citewell.library.index.views import Index
from citewell.research.runs.query import QueryText, Scoped
from citewell.work.budget import Budget

router = new_router(prefix=COLLECTION, tags=["Research"])


class SearchRequest(Scoped, Body):
    query: QueryText
    limit: int = Field(10, ge=1, le=200)
    rerank: bool = False


Indexes = Annotated[Index, given.service(lambda services: services.index)]


@router.post("/search", summary="Search")
async def search_passages(index: Indexes, found: Queried, body: SearchRequest) -> shapes.SearchResults:
    """Passages, best first. No language model is called, and no credits are booked."""

    def look() -> shapes.SearchResults:
        # The function that serves /openapi.json loads this module, and has no numpy.
        from citewell.search.ranking import search

        view = index.view(found, body.scope_in(found), index.pin(found, early=True))
        results = search(view, body.query, body.limit, rerank=body.rerank, budget=Budget())
        return shapes.SearchResults(results=[evidence.as_source() for evidence in results], warnings=view.warnings)

    return await run_query(look)

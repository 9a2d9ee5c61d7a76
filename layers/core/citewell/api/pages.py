"""A PDF's pages, as pictures. On AWS this is a function of its own, because it needs the parsers."""

from typing import Annotated

from fastapi import Path, Query

from citewell.api import given
from citewell.api.bodies import new_router
from citewell.api.dependencies import COLLECTION, ReadableFiles
from citewell.library.files.pages import Pages
from citewell.shapes.pages import PagePicture

router = new_router(prefix=COLLECTION, tags=["Files"])

Offset = Annotated[int, Query(ge=0)]


@router.get("/pages/{file_id}/{page}")
def get_page(
    file_id: str,
    page: Annotated[int, Path(ge=1)],
    pages: Annotated[Pages, given.service(lambda services: services.pages)],
    store: ReadableFiles,
    char_start: Offset = 0,
    char_end: Offset = 0,
) -> PagePicture:
    """A page of a PDF as a picture. With a quote's offsets, also the boxes where its words stand."""
    return pages.draw(store.get(file_id), page, char_start, char_end)

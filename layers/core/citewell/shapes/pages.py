"""The reply of the route that draws a PDF's page."""

from pydantic import Field

from citewell.shapes import Shape


class Box(Shape):
    """In shares of the picture's width and height, from its top left corner."""

    left: float
    top: float
    right: float
    bottom: float


class PagePicture(Shape):
    page: int
    pages: int = Field(description="How many the file has.")
    media_type: str
    data: str = Field(description="The picture, in base64.")
    width: int
    height: int
    marks: list[Box] = Field(description="Around the quote: one for each of its lines, or each cell of a table's row.")
    share_marked: float = Field(description="From 0 to 1: how much of the quote was found on this page.")

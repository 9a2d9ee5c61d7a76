"""Reading images with the vision model."""

import base64
from typing import TYPE_CHECKING

from citewell.models.prompting import instructions
from citewell.work.budget import Budget

if TYPE_CHECKING:
    from citewell.models.chat import Chat

_DESCRIBE = instructions(__file__, "describe_image.txt")
_TRANSCRIBE = instructions(__file__, "transcribe_image.txt")
_MAX_DESCRIPTION_CHARS = 2000


def describe_image(chat: "Chat", media_type: str, data: bytes, budget: Budget) -> str:
    """Words for an image that came with a question, short enough to join a search."""
    description = chat.complete(_DESCRIBE, "Describe this image.", budget, image_url=_data_url(media_type, data))
    return description[:_MAX_DESCRIPTION_CHARS]


def transcribe_image(chat: "Chat", data: bytes, budget: Budget, outage_seconds: float = 0) -> str:
    """The text of a scanned page or picture (PNG or JPEG), or nothing when it is blank."""
    media_type = "image/jpeg" if data.startswith(b"\xff\xd8") else "image/png"
    url = _data_url(media_type, data)
    text = chat.complete(_TRANSCRIBE, "Transcribe this image.", budget, image_url=url, outage_seconds=outage_seconds)
    return "" if text.strip("`*.\n ") == "NO_TEXT" else text


def _data_url(media_type: str, data: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(data).decode()}"

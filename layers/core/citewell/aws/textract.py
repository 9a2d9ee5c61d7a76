"""Reading scans with Amazon Textract."""

import io
from collections.abc import Callable
from typing import Any

from botocore.config import Config
from botocore.exceptions import ClientError

from citewell.aws.clients import QUICK, code_of, reaching
from citewell.errors import UnreadableFile

# An account may read only so many pages each second, so a call that is throttled waits its turn.
PATIENT = QUICK.merge(Config(read_timeout=30, retries={"mode": "standard", "total_max_attempts": 10}))
_REFUSALS = {"BadDocumentException", "DocumentTooLargeException", "UnsupportedDocumentException"}


def read_scan(client: Callable[[], Any], image: bytes) -> str:
    """One page, as PNG or JPEG of up to 5 MB."""
    # Only the function that parses has these.
    from PIL import Image

    from citewell.formats.layout.scans import Scan, ScannedWord, as_reply

    with reaching("Textract"):
        try:
            blocks = client().detect_document_text(Document={"Bytes": image})["Blocks"]
        except ClientError as error:
            if code_of(error) not in _REFUSALS:
                raise
            message = f"OCR failed: Textract refused a page ({code_of(error)}). Scan it again, or set VISION_MODEL."
            raise UnreadableFile(message, code="ocr_failed") from None
    with Image.open(io.BytesIO(image)) as picture:
        width, height = picture.size

    def word(block: dict[str, Any]) -> ScannedWord:
        box = block["Geometry"]["BoundingBox"]
        sides = box["Left"] * width, box["Top"] * height, box["Width"] * width, box["Height"] * height
        return ScannedWord(block["Text"], *(round(side, 1) for side in sides))

    words = {block["Id"]: word(block) for block in blocks if block["BlockType"] == "WORD"}
    lines = [
        [words[child] for relation in block.get("Relationships", ()) for child in relation["Ids"] if child in words]
        for block in blocks
        if block["BlockType"] == "LINE"
    ]
    return as_reply(Scan(width, height, lines))

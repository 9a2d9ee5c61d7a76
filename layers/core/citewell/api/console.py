"""The web console's static files. They hold no data: the page gets that from the API, with the user's key."""

import hashlib
from functools import cache
from pathlib import Path
from urllib.parse import urlsplit

from fastapi import Request, Response
from fastapi.responses import RedirectResponse

from citewell.api import given
from citewell.api.bodies import new_router
from citewell.errors import NotFound
from citewell.store.ports import Blobs

router = new_router(prefix="/console", include_in_schema=False)

_FOLDER = Path(__file__).parent.parent / "console"
# Not `mimetypes`: on Windows it reads the registry, which may call a script text/plain, and browsers refuse that.
_MEDIA_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}


@cache
def _files() -> dict[str, Path]:
    return {path.relative_to(_FOLDER).as_posix(): path for path in _FOLDER.rglob("*") if path.suffix in _MEDIA_TYPES}


def content_policy(blobs: Blobs) -> str:
    """The page may reach this host, and on AWS the bucket that large uploads and downloads go to."""
    signed = blobs.download_url("library/console", content_type="text/plain", disposition=None, seconds=1)
    bucket = " {0.scheme}://{0.netloc}".format(urlsplit(signed)) if signed else ""
    return (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
        f"connect-src 'self'{bucket}; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'"
    )


@router.get("")
async def to_console() -> Response:
    # Relative, so that it keeps the gateway's stage.
    return RedirectResponse("console/")


@router.get("/{name:path}")
def get_console_file(name: str, request: Request, blobs: given.Blobs) -> Response:
    if (path := _files().get(name or "index.html")) is None:
        raise NotFound("The console has no such file.")
    content = path.read_bytes()
    tag = f'"{hashlib.sha256(content).hexdigest()[:20]}"'
    headers = {"ETag": tag, "Cache-Control": "no-cache", "Referrer-Policy": "no-referrer"}
    if path.suffix in (".html", ".svg"):
        headers["Content-Security-Policy"] = content_policy(blobs)
    if tag in request.headers.get("if-none-match", ""):
        return Response(status_code=304, headers=headers)
    return Response(content, media_type=_MEDIA_TYPES[path.suffix], headers=headers)

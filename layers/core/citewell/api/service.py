"""Health, and what this cluster can do."""

from typing import Any, get_args

from fastapi import Response

from citewell import __version__, shapes
from citewell.api.bodies import new_router
from citewell.api.dependencies import App, Reader
from citewell.api.replies import gives
from citewell.errors import Unavailable
from citewell.formats.catalog import LIMITS, formats, tesseract_available
from citewell.library.files import file
from citewell.research.answers.findings import MAX_SOURCES
from citewell.research.runs.query import MAX_QUERY_CHARS, Mode
from citewell.store.root import read_root
from citewell.text.document import MAX_QUOTE_CHARS

router = new_router(tags=["Service"])


@router.get("/health", responses={200: {"model": shapes.Health}, 503: {"model": shapes.Health}}, response_model=None)
def health(app: App, response: Response) -> dict[str, Any]:
    """Needs no key."""
    try:
        read_root(app.ports.table)
        app.ports.blobs.size("library/health")
    except Unavailable:
        response.status_code, response.headers["Retry-After"] = 503, "5"
        return {"status": "degraded", "version": __version__}
    return {"status": "healthy", "version": __version__}


@router.get("/info", **gives(shapes.Info))
async def info(app: App, key: Reader) -> dict[str, Any]:
    """Lists only what works as this cluster is configured."""
    settings = app.settings
    sees = bool(settings.models.vision_model)
    timed = {"budget_standard_seconds", "budget_deep_seconds", "retention_seconds"}
    sized = {
        "max_request_bytes",
        "max_chunk_bytes",
        "max_archive_bytes",
        "max_active_runs",
        "max_collection_passages",
        "max_graph_passages",
    }
    return {
        "cluster": settings.cluster,
        "version": __version__,
        "key": key.model_dump(include=set(shapes.CallingKey.model_fields)),
        "query": {
            "modes": get_args(Mode),
            "language_model": bool(settings.models.openai_model),
            "web_search": bool(settings.searxng_url),
            "query_image": sees,
        },
        "formats": formats(ocr=sees or tesseract_available()),
        "limits": {
            **settings.model_dump(include=timed | sized, exclude_none=True),
            **LIMITS,
            "max_batch_files": file.MAX_BATCH_FILES,
            "max_path_bytes": file.MAX_PATH_BYTES,
            "max_metadata_bytes": file.MAX_METADATA_BYTES,
            "max_principals_bytes": file.MAX_PRINCIPALS_BYTES,
            "max_query_chars": MAX_QUERY_CHARS,
            "max_quote_chars": MAX_QUOTE_CHARS,
            "max_sources": MAX_SOURCES,
        },
    }

"""Health, and what this cluster can do."""

from fastapi import Response

from citewell import shapes
from citewell.api import given
from citewell.api.bodies import new_router
from citewell.api.dependencies import Reader
from citewell.errors import Unavailable
from citewell.formats.catalog import LIMITS, formats, tesseract_available
from citewell.library.files import file
from citewell.research.answers.findings import MAX_SOURCES
from citewell.research.modes.catalog import MODES
from citewell.research.plans.columns import MAX_CELLS, MAX_COLUMNS
from citewell.research.runs.query import MAX_QUERY_CHARS, may_use
from citewell.store.release import VERSION
from citewell.store.root import read_root
from citewell.text.document import MAX_QUOTE_CHARS

router = new_router(tags=["Service"])


@router.get("/health", responses={503: {"model": shapes.Health}})
def health(table: given.Table, blobs: given.Blobs, response: Response) -> shapes.Health:
    """Needs no key."""
    try:
        read_root(table)
        blobs.size("library/health")
    except Unavailable:
        response.status_code, response.headers["Retry-After"] = 503, "5"
        return shapes.Health(status="degraded", version=VERSION)
    return shapes.Health(status="healthy", version=VERSION)


@router.get("/info")
async def info(settings: given.Settings, models: given.Models, key: Reader) -> shapes.Info:
    """Lists only what works as this cluster is configured."""
    modes = [shapes.ModeInfo.of(mode, allowed=may_use(key, mode)) for mode in MODES.values()]
    sees = bool(settings.models.vision_model)
    timed = {"budget_standard_seconds", "budget_deep_seconds", "retention_seconds"}
    sized = {
        "max_request_bytes",
        "max_chunk_bytes",
        "max_archive_bytes",
        "max_active_runs",
        "max_collection_passages",
        "max_function_passages",
        "max_graph_passages",
    }
    return shapes.Info(
        cluster=settings.cluster,
        version=VERSION,
        key=shapes.CallingKey.of(key, any_principal=key.names_anyone),
        query=shapes.QueryFeatures(
            modes=list(MODES),
            mode_details=modes,
            language_model=bool(settings.models.openai_model),
            web_search=bool(settings.searxng_url),
            query_image=sees,
        ),
        formats=formats(ocr=sees or bool(models.read_scan) or tesseract_available()),
        limits={
            **settings.model_dump(include=timed | sized, exclude_none=True),
            **LIMITS,
            "max_batch_files": file.MAX_BATCH_FILES,
            "max_path_bytes": file.MAX_PATH_BYTES,
            "max_metadata_bytes": file.MAX_METADATA_BYTES,
            "max_principals_bytes": file.MAX_PRINCIPALS_BYTES,
            "max_query_chars": MAX_QUERY_CHARS,
            "max_quote_chars": MAX_QUOTE_CHARS,
            "max_sources": MAX_SOURCES,
            "max_table_columns": MAX_COLUMNS,
            "max_table_cells": MAX_CELLS,
        },
    )

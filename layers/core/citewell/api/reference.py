"""The OpenAPI description of both APIs. `python -m citewell.api.reference` prints it."""

import json
from functools import cache
from pathlib import Path
from typing import Any

from fastapi import Response
from fastapi.openapi.utils import get_openapi
from pydantic.json_schema import models_json_schema

from citewell.api import given
from citewell.api.bodies import new_router
from citewell.api.console import content_policy
from citewell.store.release import VERSION

router = new_router(include_in_schema=False)

_OPEN = ("/health", "/uploads/{upload_id}")
_ERRORS = {
    400: ("invalid_request", "mode: Input should be 'standard', 'ultra' or 'recall'."),
    401: ("unauthorized", "This API key is unknown, revoked or deleted."),
    403: ("forbidden", "This needs a key with the `manage` permission."),
    404: ("not_found", "There is no collection acme/logs, or this key cannot see it."),
    408: ("request_timeout", "The body stopped arriving."),
    409: ("collection_empty", "The collection has no files. Upload some first."),
    413: ("request_too_large", "The body is larger than 6,291,456 bytes."),
    422: ("invalid_request", "name: Field required."),
    429: ("rate_limited", "This key may make 60 requests a minute."),
    502: ("model_error", "The model endpoint refused the call."),
    503: ("temporarily_unavailable", "A reset or an import is running. Try again when it has ended."),
}


def _error(status: int, *, admin: bool) -> dict[str, Any]:
    code, message = _ERRORS[status]
    failure = {
        "code": code,
        "message": message,
        "retryable": status in (408, 429, 503),
        "request_id": "req_01J8Z3K4N5P6Q7R8S9T0V1W2X3",
    }
    schema, example = ("Detail", {"detail": message}) if admin else ("ErrorReply", {"error": failure})
    content = {"application/json": {"schema": {"$ref": f"#/components/schemas/{schema}"}, "example": example}}
    retry = {"headers": {"Retry-After": {"schema": {"type": "integer"}}}} if status in (429, 503) else {}
    return {"description": code.replace("_", " ").capitalize(), "content": content, **retry}


@cache
def description() -> dict[str, Any]:
    from citewell.api.app import routes_of
    from citewell.shapes import ErrorReply
    from citewell.shapes.admin import Detail

    summary = "Research over a team's own documents. Every citation is an exact quote with offsets."
    spec = get_openapi(title="Citewell", version=VERSION, summary=summary, routes=routes_of().routes)
    components = spec["components"]
    shapes = [(ErrorReply, "validation"), (Detail, "validation")]
    components["schemas"] |= models_json_schema(shapes, ref_template="#/components/schemas/{model}")[1]["$defs"]  # type: ignore[arg-type]
    del components["schemas"]["HTTPValidationError"], components["schemas"]["ValidationError"]
    components["responses"] = {}
    components["securitySchemes"] = {
        "bearer": {"type": "http", "scheme": "bearer"},
        "header": {"type": "apiKey", "in": "header", "name": "X-API-Key"},
    }
    spec |= {"servers": [{"url": "."}], "security": [{"bearer": []}, {"header": []}]}
    for path, operations in spec["paths"].items():
        admin = path.startswith("/api/")
        for operation in operations.values():
            operation["operationId"] = operation["summary"].lower().replace(" ", "_")
            operation["responses"].pop("422", None)
            if path in _OPEN:
                operation["security"] = []
            for status in () if path == "/health" else (status for status in _ERRORS if admin or status != 422):
                name = f"{'Admin' if admin else 'Engine'}{status}"
                components["responses"][name] = _error(status, admin=admin)
                operation["responses"].setdefault(str(status), {"$ref": f"#/components/responses/{name}"})
    return spec


@router.get("/openapi.json")
def get_description() -> dict[str, Any]:
    return description()


@router.get("/docs")
def get_docs(blobs: given.Blobs) -> Response:
    page = Path(__file__).with_suffix(".html").read_bytes()
    return Response(page, media_type="text/html", headers={"Content-Security-Policy": content_policy(blobs)})


if __name__ == "__main__":
    print(json.dumps(description(), indent=1, ensure_ascii=False))

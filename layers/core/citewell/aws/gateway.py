"""Serves one group of the API's routes to API Gateway, within Lambda's limits."""

import base64
import json
import re
import time
from functools import lru_cache
from typing import Any

from aws_lambda_powertools.utilities.typing import LambdaContext
from httpx import AsyncBaseTransport
from mangum import Mangum
from starlette.types import ASGIApp, Receive, Scope, Send

from citewell.api.app import create_app, routes_of
from citewell.api.replies import error_reply
from citewell.app.services import Services
from citewell.aws.home import aws_services
from citewell.aws.telemetry import Handler, logger, observed, tag
from citewell.clock import new_id
from citewell.errors import Unavailable
from citewell.store.ports import Blobs

MAX_REPLY_BYTES = 6_000_000
"""Lambda returns at most 6 MiB, counted after the body has been encoded into JSON."""
_URL_SECONDS = 300
_RUN_ID = re.compile(r"rsr_[0-9A-Z]{26}")


def api_handler(group: str, relay: AsyncBaseTransport | None = None) -> Handler:
    routes_of([group])  # Lambda gives a function a whole core only while it starts, so the imports belong here.

    @lru_cache(maxsize=1)
    def adapter(services: Services) -> Mangum:
        return Mangum(_under_stage(create_app(services, [group], relay)), lifespan="off")  # type: ignore[arg-type]

    @observed
    def handler(event: dict[str, Any], context: LambdaContext) -> dict[str, Any]:
        started, request_id = time.monotonic(), event["requestContext"].get("requestId", "")
        tag({"request_id": request_id})
        try:
            services = aws_services()
            reply = _fitted(adapter(services)(event, context), services.ports.blobs)  # type: ignore[arg-type]
        except Unavailable as error:
            logger.error(error.message)
            refusal = error_reply({"path": event["path"], "state": {"request_id": request_id}}, error)
            reply = {"statusCode": 503, "headers": dict(refusal.headers), "body": bytes(refusal.body).decode()}
        if run := _RUN_ID.search(event["path"] + (reply["body"][:50] if reply["statusCode"] == 202 else "")):
            tag({"run_id": run[0]})
        milliseconds = round((time.monotonic() - started) * 1000)
        logger.info(
            "Request", method=event["httpMethod"], path=event["path"], status=reply["statusCode"], ms=milliseconds
        )
        return reply

    return handler


def _under_stage(app: ASGIApp) -> ASGIApp:
    """Mangum drops the stage from the path, and so from every URL that the app makes. This puts it back."""

    async def staged(scope: Scope, receive: Receive, send: Send) -> None:
        context = scope["aws.event"]["requestContext"]
        stage = f"/{context.get('stage')}"
        # A custom domain serves the API at its root.
        root = stage if f"{context.get('path')}/".startswith(stage + "/") else ""
        await app({**scope, "root_path": root, "path": root + scope["path"]}, receive, send)

    return staged


def _fitted(reply: dict[str, Any], blobs: Blobs) -> dict[str, Any]:
    """A reply that Lambda cannot return goes to S3, and the caller is sent after it."""
    body = reply["body"]
    # JSON spends at most 12 bytes on a character.
    if len(body) * 12 < MAX_REPLY_BYTES or len(json.dumps(body)) < MAX_REPLY_BYTES:
        return reply
    key, headers = f"replies/{new_id('reply')}", reply["headers"]
    blobs.put(key, base64.b64decode(body) if reply["isBase64Encoded"] else body.encode())
    url = blobs.download_url(
        key, content_type=headers["content-type"], disposition=headers.get("content-disposition"), seconds=_URL_SECONDS
    )
    return {
        "statusCode": 303,
        "headers": {"location": url, "x-request-id": headers.get("x-request-id", "")},
        "body": "",
    }

"""Takes the requests of MCP's tools to the functions that serve them. No one function has room for every library."""

import base64
import json
from typing import Any

import anyio
import httpx
from pydantic_settings import BaseSettings, SettingsConfigDict

from citewell.api.gate import RELAYED
from citewell.aws import home
from citewell.aws.clients import reaching
from citewell.errors import Unavailable


class ApiFunctions(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="CITEWELL_AWS_", frozen=True)

    research_function: str
    search_function: str
    library_function: str

    def serving(self, path: str) -> str:
        """By what follows `/namespaces/NAME/collections/NAME`."""
        functions = {"research": self.research_function, "search": self.search_function}
        return functions.get("".join(path.split("/")[5:6]), self.library_function)


class Invoking(httpx.AsyncBaseTransport):
    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        event = {
            RELAYED: True,
            "resource": request.url.path,
            "path": request.url.path,
            "httpMethod": request.method,
            "headers": dict(request.headers),
            "multiValueQueryStringParameters": {name: request.url.params.get_list(name) for name in request.url.params},
            "requestContext": {},
            "body": base64.b64encode(await request.aread()).decode(),
            "isBase64Encoded": True,
        }
        reply = await anyio.to_thread.run_sync(_invoke, ApiFunctions().serving(request.url.path), event)
        body = base64.b64decode(reply["body"]) if reply.get("isBase64Encoded") else reply["body"].encode()
        return httpx.Response(reply["statusCode"], headers=reply["headers"], stream=httpx.ByteStream(body))


def _invoke(function: str, event: dict[str, Any]) -> dict[str, Any]:
    with reaching("Lambda"):
        outcome = home.aws_home().client("lambda").invoke(FunctionName=function, Payload=json.dumps(event).encode())
        if outcome.get("FunctionError"):
            raise Unavailable("A function of the API failed. Its log has the cause. Try again.")
        return dict(json.load(outcome["Payload"]))

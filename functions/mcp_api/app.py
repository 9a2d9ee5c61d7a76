"""Serves MCP over HTTP. Its tools call the other API functions."""

import citewell.assistants.over_http  # noqa: F401  (Lambda gives a function a whole core only while it starts.)
from citewell.aws.gateway import api_handler
from citewell.aws.invoking import Invoking

handler = api_handler("mcp", Invoking())

"""The Admin API, and the routes that manage webhooks and connectors."""

from citewell.aws.gateway import api_handler

handler = api_handler("admin")

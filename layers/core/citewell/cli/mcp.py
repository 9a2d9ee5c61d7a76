"""`citewell mcp`."""

from citewell.cli.options import Principals


def mcp(principals: Principals = None) -> None:
    """Serve search and research to an MCP client, over stdio."""
    from citewell import AsyncClient
    from citewell.assistants.calls import Caller
    from citewell.assistants.tools import tool_server

    caller = Caller(AsyncClient(), principals or None)
    tool_server(lambda _: caller).run("stdio")

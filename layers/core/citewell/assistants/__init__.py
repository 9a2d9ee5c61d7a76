"""The tools that an assistant gets over MCP. They reach Citewell through the client, as any program does."""

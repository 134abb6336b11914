"""The JSON shapes of the answers, which the commands and the MCP server share."""

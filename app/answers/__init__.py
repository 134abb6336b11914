"""One function for each question, shared by the explorer, the commands and the MCP server."""

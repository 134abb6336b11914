"""The three front ends: the explorer, the command line and the MCP server."""

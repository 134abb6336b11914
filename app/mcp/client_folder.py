"""Which folder the agent works in. It may have started the server somewhere else."""

import asyncio
import os
import warnings
from contextlib import suppress
from typing import Any
from urllib.parse import urlparse
from urllib.request import url2pathname

from mcp import MCPError
from mcp.server.mcpserver import Context

from ...history.base.repositories import is_within

_PATIENCE = 2  # seconds


async def client_folder(client: Context[Any, Any]) -> str:
    """By the agent's own variable, else by the client's roots. Empty where the server's own folder will do."""
    if folder := os.environ.get("CLAUDE_PROJECT_DIR"):
        return folder
    if not (client.client_capabilities and client.client_capabilities.roots):
        return ""
    # The newest protocol has no roots, and some clients offer them but never answer.
    with suppress(MCPError, TimeoutError, OSError), warnings.catch_warnings(action="ignore"):
        listed = await asyncio.wait_for(client.session.list_roots(), _PATIENCE)
        roots = [url2pathname(urlparse(str(root.uri)).path) for root in listed.roots]
        if roots and not any(is_within(os.getcwd(), root) for root in roots):
            return roots[0]
    return ""

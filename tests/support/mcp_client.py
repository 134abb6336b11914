"""Talks to `sondage mcp` through the SDK's own client."""

import json
import os
import sys
from contextlib import asynccontextmanager

from mcp import Client, StdioServerParameters

from sondage.app.mcp.paging import LARGEST_REPLY

SECRET = "ghp_" + "a1B2" * 9


class Agent:
    def __init__(self, client):
        self.client = client

    async def text(self, tool, arguments, fails):
        result = await self.client.call_tool(tool, arguments)
        (content,) = result.content
        assert bool(result.is_error) == fails, content.text
        assert len(content.text.encode()) <= LARGEST_REPLY
        assert SECRET[:12] not in content.text
        return content.text

    async def ask(self, tool, **arguments):
        return json.loads(await self.text(tool, arguments, False))

    async def refusal(self, tool, **arguments):
        return await self.text(tool, arguments, True)


@asynccontextmanager
async def connected(*options, first="", **settings):
    """`first` is code for the server to run before it starts."""
    command = ["-c", f"{first}\nfrom sondage.app.entry import main; main()", "mcp", *options]
    server = StdioServerParameters(command=sys.executable, args=command, env=dict(os.environ), cwd=os.getcwd())
    async with Client(server, read_timeout_seconds=120, **settings) as client:
        yield Agent(client)

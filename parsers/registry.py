"""Every format that Sondage reads. A new agent is one module and one line here.

Every command imports these, so a format whose reader is in a module of its own imports that only when it reads.
"""

from .braintrust import Braintrust
from .claude import ClaudeCode
from .codex import Codex
from .copilot import CopilotCli
from .cursor import Cursor
from .format import Format, Log
from .gemini import GeminiCli
from .model import Turn
from .opencode import OpenCode
from .pi import Pi
from .transcript import Transcript

FORMATS: dict[str, Format] = {
    each.name: each
    for each in (
        ClaudeCode(),
        Codex(),
        Pi(),
        GeminiCli(),
        Cursor(),
        OpenCode(),
        CopilotCli(),
        Braintrust(),
    )
}


def read_whole(log: Log, key: str = "") -> tuple[Transcript, list[Turn]]:
    """One session, all in memory. The index reads in slices instead."""
    reader = FORMATS[log.agent].reader(log, key)
    while reader.read():
        pass
    return reader.out, list(reader.out.fresh.values())

"""Every format that Sondage reads. A new agent is one module and one line here.

Every command imports these, so a format whose reader is in a module of its own imports that only when it reads.
"""

from .braintrust.format import Braintrust
from .claude.format import ClaudeCode
from .codex.format import Codex
from .copilot.format import CopilotCli
from .core.format import Format, Log
from .core.model import Turn
from .core.transcript_builder import TranscriptBuilder
from .cursor.format import Cursor
from .gemini.format import GeminiCli
from .opencode.format import OpenCode
from .pi.format import Pi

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


def read_whole(log: Log, key: str = "") -> tuple[TranscriptBuilder, list[Turn]]:
    """One session, all in memory. The index reads in slices instead."""
    reader = FORMATS[log.agent].reader(log, key)
    while reader.read():
        pass
    return reader.out, list(reader.out.fresh.values())

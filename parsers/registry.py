"""Every format that Sondage reads. A new agent is one module and one line here."""

from .claude import ClaudeCode
from .format import Format, Log
from .model import Turn
from .transcript import Transcript

FORMATS: dict[str, Format] = {each.name: each for each in (ClaudeCode(),)}


def read_whole(log: Log, key: str = "") -> tuple[Transcript, list[Turn]]:
    """One session, all in memory. The index reads in slices instead."""
    reader = FORMATS[log.agent].reader(log, key)
    while reader.read():
        pass
    return reader.out, list(reader.out.fresh.values())

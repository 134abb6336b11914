"""Reads logs with the parsers alone, with no index."""

from sondage.analysis.turns.extract import entry_of
from sondage.parsers.core.format import Home, LogFinder
from sondage.parsers.registry import FORMATS


def read_home(home, agent, env=None):
    """(transcript, turns) for every session of one agent under a home."""
    logs = sorted(FORMATS[agent].find(Home(home, env or {}), LogFinder()), key=lambda log: log.path)
    return [read_whole(log, key) for log in logs for key in FORMATS[agent].sessions_in(log)]


def read_log(log):
    """(transcript, turns) for a ClaudeLog."""
    return read_whole(next(LogFinder().logs("claude", [str(log.path)])))


def read_whole(log, key=""):
    """One session, all in memory. The index reads in slices instead."""
    reader = FORMATS[log.agent].reader(log, key)
    while reader.read():
        pass
    return reader.out, list(reader.out.fresh.values())


def entries_of(turns, session_id=""):
    entries = []
    for number, turn in enumerate(turns, 1):
        entries.append(entry_of(turn, session_id, number, entries[-1] if entries else None))
    return entries

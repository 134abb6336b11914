"""Reads logs with the parsers alone, with no index."""

from sondage.parsers.core.format import Home, LogFinder
from sondage.parsers.registry import FORMATS, read_whole


def read_home(home, agent, env=None):
    """(transcript, turns) for every session of one agent under a home."""
    logs = sorted(FORMATS[agent].find(Home(home, env or {}), LogFinder()), key=lambda log: log.path)
    return [read_whole(log, key) for log in logs for key in FORMATS[agent].sessions_in(log)]


def read_log(log):
    """(transcript, turns) for a ClaudeLog."""
    return read_whole(next(LogFinder().logs("claude", [str(log.path)])))

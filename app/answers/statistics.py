"""What did it take in tools, tokens and money?"""

from collections.abc import Iterable

from ...history.index.summary import Session
from ...history.sessions.scope import Scope
from ...history.stats.totals import Statistics, StatsPart
from .history import History


def statistics_of(
    history: History, scope: Scope, sessions: Iterable[Session] | None = None, only: StatsPart | None = None
) -> Statistics:
    sessions = history.cache.catalog.select(scope, subagents=True) if sessions is None else sessions
    return Statistics(history.cache, sessions, scope, only)

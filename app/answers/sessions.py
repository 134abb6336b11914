"""Which projects and sessions are there?"""

from msgspec.structs import replace

from ...history.index.summary import Session
from ...history.query.parse import Query
from ...history.sessions.catalog import Project
from ...history.sessions.scope import Scope
from .history import History


def projects_in(history: History, scope: Scope) -> list[Project]:
    """Most recent first, each with only its sessions in scope."""
    found = (replace(one, sessions=list(filter(scope.holds, one.sessions))) for one in history.cache.catalog.projects)
    return sorted((each for each in found if each.sessions), key=lambda each: -each.last_active)


def sessions_in(history: History, scope: Scope, filters: Query, subagents: bool = False) -> list[Session]:
    """Newest first."""
    return list(filter(filters.admits, history.cache.catalog.select(filters.narrow(scope), subagents)))

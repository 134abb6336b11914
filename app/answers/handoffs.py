"""Where were we, and what was decided?"""

from __future__ import annotations

from typing import TYPE_CHECKING

from msgspec import Struct

from ...history.base.repositories import locate
from ...history.decisions.handoffs import HandoffHit, find_handoffs, handoff_hits, handoffs_within
from ...history.query.parse import Query
from ...history.sessions.scope import Scope
from .history import History

if TYPE_CHECKING:  # every search comes here, and most projects have no handoff to parse
    from ...history.decisions.decisions import Decision
    from ...parsers.handoffs.reader import Handoff

_ABOUT_HANDOFFS = ("agent", "branch", "days", "since", "until")


class WrittenHits(Struct, frozen=True):
    handoffs: list[HandoffHit] = []
    decisions: list[Decision] = []


def handoffs_in(history: History, scope: Scope) -> list[Handoff]:
    """Newest first. This folder speaks for its project, since a worktree may have handoffs of its own."""
    catalog = history.cache.catalog
    is_here = scope.project is None or history.is_here(scope)
    projects = [each.path for each in catalog.projects if each.path and scope.project in (None, each.path)]
    own = locate(history.folder)[0]
    folders = [history.folder, *(path for path in projects if path != own)] if is_here else projects
    return handoffs_within(catalog, scope, find_handoffs(*folders, privacy=history.privacy))


def search_handoffs(history: History, scope: Scope, query: Query) -> WrittenHits:
    """What a search finds beside turns: nothing, if a filter such as tool: says that it is after turns."""
    is_wanted = query.words and all(name in _ABOUT_HANDOFFS for name, _ in query.filters)
    if not is_wanted or not (handoffs := handoffs_in(history, scope)):
        return WrittenHits()
    from ...history.decisions.decisions import handoff_decisions, matching_decisions

    decisions = matching_decisions(handoff_decisions(history.cache.catalog, handoffs), query)
    return WrittenHits(handoff_hits(handoffs, query), decisions)


def decisions_made(history: History, scope: Scope, query: Query) -> list[Decision]:
    """Newest first, or best first with words."""
    from ...history.decisions.decisions import find_decisions

    scope = query.narrow(scope)
    return find_decisions(history.cache, scope, handoffs_in(history, scope), query, history.privacy)

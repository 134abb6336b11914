"""Where were we, and what was decided?"""

from __future__ import annotations

from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from ...history.base.repositories import locate
from ...history.decisions.handoffs import HandoffHit, find_handoffs, handoff_hits, handoffs_within
from ...history.query.parse import Query
from ...history.search.exchanges import score_around
from ...history.sessions.scope import Scope
from .history import History
from .search import search_turns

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
    """Newest first. With words: those that hold them, then those in the exchanges that a search for them finds."""
    from ...history.decisions.decisions import handoff_decisions, matching_decisions, spoken_decisions

    cache, scope, speakers = history.cache, query.narrow(scope), query.values("from")
    written = handoff_decisions(cache.catalog, handoffs_in(history, scope))
    every = sorted([*written, *spoken_decisions(cache, scope, history.privacy)], key=lambda each: -each.time)
    every = [each for each in every if not speakers or each.by in speakers]
    holding = matching_decisions(every, query)
    if not query.words:
        return holding
    found = search_turns(history, scope, replace(query, filters=()))
    scores = {
        each: score for each in every if each.session and (score := score_around(cache, found, each.session, each.turn))
    }
    unwanted = set(every) - set(matching_decisions(every, replace(query, words=())))
    around = sorted(scores.keys() - unwanted, key=lambda each: (-scores[each], -each.time, each.headline))
    return list(
        dict.fromkeys([*sorted(holding, key=lambda each: each not in scores and each.kind != "handoff"), *around])
    )

"""Handoffs and decisions as the command line and the MCP server both find them and give them as JSON."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ...analysis.text.formatting import iso_moment
from ...history.decisions.handoffs import HandoffHit, find_handoffs, handoffs_within, session_of
from ...history.query.parse import Query
from ...history.sessions.catalog import Catalog
from ...history.sessions.scope import Scope
from ..context.run import Run
from .sessions import Json

if TYPE_CHECKING:
    from ...history.decisions.decisions import Decision
    from ...parsers.handoffs.reader import Handoff

_ABOUT_HANDOFFS = ("agent", "branch", "days", "since", "until")


def handoffs_of(run: Run, scope: Scope) -> list[Handoff]:
    """This folder's handoffs, and with --global those of every project whose folder is still there."""
    catalog = run.cache.catalog
    others = [project.path for project in catalog.projects if project.path] if run.everywhere else []
    return handoffs_within(catalog, scope, find_handoffs(run.folder, *others, mask=run.mask))


def search_handoffs(run: Run, query: Query, scope: Scope) -> tuple[list[HandoffHit], list[Decision]]:
    """What a search finds beside turns: nothing, if a filter such as tool: says that it is after turns."""
    is_wanted = query.words and all(name in _ABOUT_HANDOFFS for name, _ in query.filters)
    if not is_wanted or not (handoffs := handoffs_of(run, scope)):
        return [], []
    from ...history.decisions.decisions import handoff_decisions, matching_decisions
    from ...history.decisions.handoffs import handoff_hits

    return handoff_hits(handoffs, query), matching_decisions(handoff_decisions(run.cache.catalog, handoffs), query)


def handoff_json(catalog: Catalog, handoff: Handoff) -> Json:
    session = session_of(catalog, handoff)
    own = ("path", "kind", "stream", "title", "status", "outcome", "branch", "goal", "now", "test")
    lists = ("next", "questions", "blockers", "done", "learnings", "worked", "failed")
    return {
        **{name: getattr(handoff, name) for name in own},
        "date": iso_moment(handoff.time) if handoff.is_dated else None,
        **{name: list(getattr(handoff, name)) for name in lists},
        "decisions": [
            {
                "decision": each.choice,
                "topic": each.topic,
                "alternatives": list(each.alternatives),
                "reason": each.reason,
            }
            for each in handoff.decisions
        ],
        "session": session and session.id,
        "named_session": next(iter(handoff.session_ids), None),
        "problem": handoff.problem,
    }


def handoff_hit_json(catalog: Catalog, hit: HandoffHit) -> Json:
    whole = handoff_json(catalog, hit.handoff)
    return {key: whole[key] for key in ("path", "date", "goal", "now", "session")} | {
        "line": hit.line,
        "snippet": hit.snippet,
    }


def decision_json(decision: Decision) -> Json:
    session, turn = decision.session, decision.turn
    return {
        "decision": decision.choice,
        "topic": decision.topic,
        "alternatives": list(decision.alternatives),
        "reason": decision.reason,
        "kind": decision.kind,
        "by": decision.by,
        "time": iso_moment(decision.time),
        "source": f"{session.id}:{turn}" if session and turn else f"{decision.path}:{decision.line}",
        "path": decision.path,
        "line": decision.line,
        "session": session and session.id,
        "turn": turn,
    }

"""Handoffs and decisions as JSON."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ...analysis.text.formatting import fields_of, iso_moment
from ...history.decisions.handoffs import HandoffHit, session_of
from ...history.sessions.catalog import Catalog
from .sessions import Json

if TYPE_CHECKING:
    from ...history.decisions.decisions import Decision
    from ...parsers.handoffs.decisions import Choice
    from ...parsers.handoffs.reader import Handoff

_OF_A_HIT = ("path", "date", "goal", "now", "session")


def handoff_json(catalog: Catalog, handoff: Handoff) -> Json:
    session = session_of(catalog, handoff)
    return {
        **fields_of(handoff, "path kind stream title status outcome branch goal now test"),
        "date": iso_moment(handoff.time) if handoff.is_dated else None,
        **fields_of(handoff, "next questions blockers done learnings worked failed"),
        "decisions": list(map(_choice_json, handoff.decisions)),
        "session": session and session.id,
        "named_session": next(iter(handoff.session_ids), None),
        "problem": handoff.problem,
    }


def handoff_hit_json(catalog: Catalog, hit: HandoffHit) -> Json:
    about = {key: value for key, value in handoff_json(catalog, hit.handoff).items() if key in _OF_A_HIT}
    return about | fields_of(hit, "line snippet")


def decision_json(decision: Decision) -> Json:
    session, turn = decision.session, decision.turn
    return _choice_json(decision) | {
        **fields_of(decision, "kind by path line turn overruled_by"),
        "time": iso_moment(decision.time),
        "source": f"{session.id}:{turn}" if session and turn else f"{decision.path}:{decision.line}",
        "session": session and session.id,
    }


def _choice_json(choice: Choice | Decision) -> Json:
    return {"decision": choice.choice} | fields_of(choice, "topic alternatives reason")

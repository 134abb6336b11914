"""The JSON shapes that the command line and the MCP server share."""

from typing import TYPE_CHECKING, Any

import msgspec

from ...analysis.signals.model import HOTSPOT_SCORE
from ...analysis.text.formatting import iso_moment
from ...analysis.text.sanitise import one_line
from ...history.index.summary import STATUSES, Session
from ...history.sessions.scope import Scope, local_day

if TYPE_CHECKING:
    from ...history.heatmap.scan import Scan
    from ...history.search.excerpts import Excerpt, ShownHit

Json = dict[str, Any]


def scope_json(scope: Scope) -> Json:
    return {"project": scope.project, "description": scope.describe()}


def session_json(session: Session, mask: bool = True) -> Json:
    return {
        "id": session.id,
        "agent": session.agent,
        "path": session.path,
        "cwd": session.cwd,
        "project": session.project,
        "title": session.shown_title(mask),
        "branch": session.branch,
        "started": iso_moment(session.started),
        "ended": iso_moment(session.ended),
        "parent": session.parent,
        "turns": session.turns,
        "prompts": session.prompts,
        "tool_calls": session.tool_calls,
        "tool_status": dict(zip(STATUSES, session.tool_status, strict=True)),
        "tokens": msgspec.structs.asdict(session.tokens) if session.tokens else None,
        "confusion": session.confusion,
        "corrections": session.corrections,
        "score": session.score,
        "records_results": session.records_results,
        "outcome": session.outcome.result,
        "outcome_evidence": session.outcome.evidence or None,
        "damaged_lines": session.damaged_lines,
    }


def turn_json(excerpt: "Excerpt") -> Json:
    turn = excerpt.turn
    data: Json = {
        "turn": excerpt.number,
        "kind": turn.kind,
        "line": turn.line,
        "time": iso_moment(turn.time),
        "phase": excerpt.phase.name,
        "text": excerpt.text,
    }
    optional = {
        "role": turn.role,
        "tool": turn.call and turn.call.name,
        "status": turn.call and turn.call.status,
        "abandoned": excerpt.abandoned,
        "cut_characters": excerpt.cut,
    }
    return data | {key: value for key, value in optional.items() if value}


def nearby_turn_json(excerpt: "Excerpt") -> Json:
    """For a list that holds both the turns asked for and their neighbours."""
    return turn_json(excerpt) | {"is_hit": excerpt.is_hit}


def hit_json(found: "ShownHit", mask: bool = True, summary: bool = False) -> Json:
    session, turn = found.session, found.turn
    data: Json = {"session": session.id, "turn": found.number, "kind": turn.kind, "snippet": found.snippet}
    if summary:
        return data
    return data | {
        "address": f"{session.id}:{found.number}",
        "path": session.path,
        "line": found.line,
        "time": iso_moment(turn.time or session.ended),
        "agent": session.agent,
        "project": session.project,
        "title": session.shown_title(mask),
        "parent": session.parent,
    }


def scan_json(scan: "Scan", top: int = 0, most_sessions: int = 20, mask: bool = True) -> Json:
    """`top` and `most_sessions` bound the two lists; 0 gives everything."""
    return {
        "sessions_scanned": sum(not session.parent for session in scan.sessions),
        "subagents_scanned": sum(bool(session.parent) for session in scan.sessions),
        "subsystems": [
            {
                "subsystem": each.name,
                "path": each.path,
                "project": each.project,
                "score": each.score,
                "confusion": each.confusion,
                "corrections": each.corrections,
                "mentions": each.turns,
                "rate": each.rate,
                "trend": each.trend,
                "reading": each.reading,
                "examples": [
                    {
                        "session": incident.session.id,
                        "turn": incident.trouble.turn,
                        "date": local_day(incident.time),
                        "kind": incident.trouble.kind,
                        "reason": incident.trouble.reason,
                        "text": one_line(incident.trouble.words, 160),
                    }
                    for incident in each.examples()
                ],
            }
            for each in scan.subsystems[: top or None]
        ],
        "session_hotspots": [
            {
                "session_id": each.session.id,
                "agent": each.session.agent,
                "title": each.session.shown_title(mask),
                "date": local_day(each.session.started),
                "branch": each.session.branch,
                "score": each.score,
                "confusion": each.confusion,
                "corrections": each.corrections,
                "is_hot": each.score > HOTSPOT_SCORE,
            }
            for each in scan.hotspots[: most_sessions or None]
        ],
    }

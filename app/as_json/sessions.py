"""Sessions, turns and hits as JSON."""

from typing import Any

import msgspec

from ...analysis.text.formatting import fields_of, iso_moment
from ...analysis.text.privacy import MASKED, Privacy
from ...history.index.summary import STATUSES, Session
from ...history.search.excerpts import Excerpt, ShownHit
from ...history.sessions.catalog import Project
from ...history.sessions.scope import Scope

Json = dict[str, Any]


def scope_json(scope: Scope) -> Json:
    return {"project": scope.project, "description": scope.describe()}


def project_json(project: Project) -> Json:
    return {
        "path": project.path or None,
        "name": project.name,
        "sessions": project.main_sessions,
        "last_active": iso_moment(project.last_active),
        "agents": sorted({session.agent for session in project.sessions}),
    }


def session_json(session: Session, privacy: Privacy = MASKED) -> Json:
    return {
        **fields_of(session, "id agent path cwd project branch parent"),
        **fields_of(session, "turns prompts tool_calls confusion corrections score records_results damaged_lines"),
        "title": session.shown_title(privacy),
        "started": iso_moment(session.started),
        "ended": iso_moment(session.ended),
        "tool_status": dict(zip(STATUSES, session.tool_status, strict=True)),
        "tokens": msgspec.structs.asdict(session.tokens) if session.tokens else None,
        "outcome": session.outcome.result,
        "outcome_evidence": session.outcome.evidence or None,
    }


def turn_json(excerpt: Excerpt) -> Json:
    turn = excerpt.turn
    about = {"turn": excerpt.number, **fields_of(turn, "kind line"), "time": iso_moment(turn.time)}
    optional = fields_of(turn, "role") | {"abandoned": excerpt.abandoned, "cut_characters": excerpt.cut}
    if turn.call:
        optional |= {"tool": turn.call.name, "status": turn.call.status}
    return (
        about
        | {"phase": excerpt.phase.name, "text": excerpt.text}
        | {key: each for key, each in optional.items() if each}
    )


def nearby_turn_json(excerpt: Excerpt) -> Json:
    """For a list that holds both the turns asked for and their neighbours."""
    return turn_json(excerpt) | {"is_hit": excerpt.is_hit}


def hit_json(found: ShownHit, privacy: Privacy = MASKED, summary: bool = False) -> Json:
    session, turn = found.session, found.turn
    data: Json = {"session": session.id, "turn": found.number, "kind": turn.kind, "snippet": found.snippet}
    data["match"] = found.match
    if summary:
        return data
    return data | {
        "address": f"{session.id}:{found.number}",
        **fields_of(session, "path agent project parent"),
        "line": found.line,
        "time": iso_moment(turn.time or session.ended),
        "title": session.shown_title(privacy),
    }

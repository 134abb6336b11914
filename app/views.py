"""The JSON shapes that the command line and the MCP server share."""

from typing import TYPE_CHECKING, Any

import msgspec

from ..analysis.wording import iso_moment
from ..history.records import STATUSES, Session
from ..history.scope import Scope

if TYPE_CHECKING:
    from ..history.recall import Excerpt, Found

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


def hit_json(found: "Found", mask: bool = True, summary: bool = False) -> Json:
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

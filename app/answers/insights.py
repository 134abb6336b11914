"""Patterns, practices, mistakes and instructions as JSON."""

from ...analysis.text.formatting import iso_moment
from ...history.insights.activity import Place, Traces, outcomes_of
from ...history.insights.instructions import Instruction, instructions_file
from ...history.insights.mistake_advice import resolutions, suggested_fix
from ...history.insights.mistakes import Mistake, trend_of
from ...history.insights.sequences import Pattern
from ...history.insights.workflows import Practice
from .sessions import Json


def place_json(place: Place) -> Json:
    return {"session": place.session.id, "turn": place.turn, "path": place.session.path}


def pattern_json(pattern: Pattern) -> Json:
    return {
        "name": pattern.name,
        "sequence": pattern.sequence,
        "steps": pattern.steps,
        "commands": [command or None for command in pattern.commands],
        "frequency": pattern.frequency,
        "confidence": None if pattern.confidence is None else round(pattern.confidence, 3),
        "sessions": pattern.sessions,
        "outcomes": outcomes_of(pattern.roots),
        "tokens": pattern.tokens,
        "evidence": [place_json(place) for place in pattern.examples()],
    }


def practice_json(practice: Practice) -> Json:
    return {
        "name": practice.name,
        "title": practice.kind.title,
        "advice": practice.kind.advice,
        "count": len(practice.cases),
        "sessions": len(practice.roots),
        "tokens": practice.tokens,
        "outcomes": practice.outcomes,
        "subjects": [{"subject": subject, "count": count} for subject, count in practice.subjects()],
        "evidence": [place_json(place) for place in practice.examples()],
    }


def mistake_json(traces: Traces, mistake: Mistake) -> Json:
    return {
        "title": mistake.title,
        "signature": mistake.signature,
        "category": mistake.cause.category,
        "count": len(mistake.cases),
        "sessions": len(mistake.roots),
        "first_seen": iso_moment(mistake.cases[0].time),
        "last_seen": iso_moment(mistake.cases[-1].time),
        "trend": trend_of(mistake, traces.roots),
        "recovered": sum(case.mark.repair is not None for case in mistake.cases),
        "resolved_by": [{"how": how, "count": count} for how, count in resolutions(mistake)],
        "suggested_fix": suggested_fix(mistake),
        "evidence": [
            place_json(case.place)
            | {"text": case.mark.message, "resolved_at": case.mark.repair.turn if case.mark.repair else None}
            for case in mistake.examples()
        ],
    }


def instruction_json(instruction: Instruction) -> Json:
    return {
        "title": instruction.title,
        "line": instruction.line,
        "file": instructions_file(instruction.roots),
        "count": len(instruction.cases),
        "sessions": len(instruction.roots),
        "evidence": [place_json(case.place) | {"text": case.mark.text} for case in instruction.examples()],
    }

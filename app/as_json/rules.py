"""Rules as JSON."""

from ...analysis.text.formatting import fields_of, iso_moment
from ...history.rules.effect import Effect
from ...history.rules.standing import RuleStanding
from ...history.rules.statements import Statement
from .sessions import Json


def rule_json(standing: RuleStanding, most_evidence: int | None = None) -> Json:
    """`most_evidence` keeps only the latest places."""
    rule, adoption = standing.rule, standing.adoption
    found = {
        **fields_of(standing, "id text"),
        "sessions": len(rule.sessions),
        "times": len(rule.statements),
        "projects": [adoption.project] if adoption else rule.projects,
        "own_words": not rule.practice,
        "held_in": standing.held_in or None,
        "unread_in": standing.unread_in or None,
        "evidence": _evidence(rule.statements, most_evidence),
    }
    if adoption:
        files = [f"{adoption.project}/{name}" for name in adoption.files]
        found |= {"file": files[0], "files": files, "adopted": iso_moment(adoption.time)}
    return found | ({"effect": _effect_json(standing.effect, most_evidence)} if standing.effect else {})


def _effect_json(effect: Effect, most_evidence: int | None) -> Json:
    return {
        **fields_of(effect, "verdict summary"),
        "before": fields_of(effect.before, "times sessions prompts"),
        "after": fields_of(effect.after, "times sessions prompts"),
        "expected": round(effect.expected, 1),
        "evidence": _evidence(effect.later, most_evidence),
    }


def _evidence(statements: list[Statement], most: int | None) -> list[Json]:
    return [
        {"session": each.session.id, "turn": each.turn, "path": each.session.path, **fields_of(each, "line text")}
        for each in statements[-(most or 0) :]
    ]

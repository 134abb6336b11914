"""What earlier reviews found, read from their cached answers, and the lessons made from that."""

from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from ...analysis.text.sanitise import one_line
from ..base.errors import BadInput
from ..index.summary import Session
from ..saved.lessons import Lesson, add_lesson, all_lessons, evidence_from
from ..sessions.cache import SessionCache
from ..sessions.scope import Scope
from .answers import AnswerCache, CachedAnswer
from .validate import kind_title


class ReviewFinding(Struct):
    """A finding of an earlier review, ready for a screen. Its text is masked, and on one line."""

    id: str
    session: Session
    turns: list[int]  # today's numbers for the cited turns; never empty
    kind: str
    title: str  # the kind, in words
    what: str
    advice: str  # may be empty
    severity: str  # of its session
    reviewer: str
    created: float


def cached_reviews(cache: SessionCache, scope: Scope) -> list[ReviewFinding]:
    """The findings of each session's latest review, worst session first. No model is called."""
    sessions = sorted(cache.catalog.select(scope, subagents=True), key=lambda each: -each.score)
    reviewed = AnswerCache(cache.homes.dirs).about(sessions)
    return [finding for session, answers in reviewed for finding in _findings(cache, session, answers[0])]


def find_finding(cache: SessionCache, finding_id: str) -> ReviewFinding:
    """By the id in a report, even if another model has reviewed the session since."""
    for session, answers in AnswerCache(cache.homes.dirs).about(cache.catalog.sessions):
        for finding in (each for answer in answers for each in _findings(cache, session, answer)):
            if finding.id == finding_id:
                return finding
    raise BadInput(f"There is no finding {finding_id!r}, or its turns are gone. `sondage review` shows their ids.")


def finding_fields(cache: SessionCache, finding: ReviewFinding, mask: bool = True) -> dict[str, Any]:
    """The arguments for `add_lesson` that a finding gives."""
    return {
        "title": one_line(finding.advice or finding.what, 100),
        "content": f"{finding.advice}\n\n{finding.title}: {finding.what}".lstrip(),
        "tags": [finding.kind],
        "category": "error",
        "project": finding.session.project,
        "evidence": [evidence_from(cache, finding.session, turn, mask) for turn in finding.turns],
        "source": "review",
    }


def save_review_finding(cache: SessionCache, finding: ReviewFinding, mask: bool = True) -> tuple[Lesson, bool]:
    """The lesson, with its own copy of the cited turns, and whether it was there already."""
    fields = finding_fields(cache, finding, mask)
    wanted = fields["source"], fields["content"].strip(), fields["project"]
    for lesson in all_lessons(cache.data):
        if (lesson.source, lesson.content, lesson.project) == wanted:
            return lesson, True
    return add_lesson(cache.data, mask=mask, **fields), False


def _findings(cache: SessionCache, session: Session, answer: CachedAnswer) -> Iterator[ReviewFinding]:
    if analysis := answer.analysis:
        for each in analysis.findings:
            if turns := list(filter(None, (cache.resolve(session, one.anchor, one.turn) for one in each.evidence))):
                words = each.kind, kind_title(each.kind), each.what, each.advice
                yield ReviewFinding(each.id, session, turns, *words, analysis.severity, answer.reviewer, answer.created)

"""What earlier reviews found, read from their cached answers."""

from collections.abc import Iterable

from ...analysis.text.formatting import short_day
from ...analysis.text.sanitise import one_line
from ..base.errors import BadInput
from ..index.summary import Session
from ..insights.activity import TurnRef
from ..insights.findings import Finding, FindingKind
from ..saved.lessons import Lesson
from ..sessions.cache import SessionCache
from .answers import AnswerCache, CachedAnswer
from .validate import kind_title


def review_findings(cache: SessionCache, sessions: Iterable[Session]) -> list[Finding]:
    """The findings of each session's latest review, worst session first. No model is called."""
    reviewed = AnswerCache(cache.homes.dirs).about(sorted(sessions, key=lambda each: (-each.score, -each.ended)))
    return [each for session, answers in reviewed for each in _findings(cache, session, answers[0]).values()]


def review_finding(cache: SessionCache, finding_id: str) -> Finding:
    """By the id in a report, even if another model has reviewed the session since."""
    for session, answers in AnswerCache(cache.homes.dirs).about(cache.catalog.sessions):
        for answer in answers:
            if finding := _findings(cache, session, answer).get(finding_id):
                return finding
    raise BadInput(f"There is no finding {finding_id!r}, or its turns are gone. `sondage review` shows their ids.")


def _findings(cache: SessionCache, session: Session, answer: CachedAnswer) -> dict[str, Finding]:
    found = {}
    for each in answer.analysis.findings if answer.analysis else ():
        turns = filter(None, (cache.resolve(session, one.anchor, one.turn) for one in each.evidence))
        if evidence := tuple(TurnRef(session, turn) for turn in turns):
            kind = kind_title(each.kind)
            words = one_line(each.advice or each.what, 100), f"{each.advice}\n\n{kind}: {each.what}".strip()
            draft = Lesson(*words, tags=(each.kind,), category="error", project=session.project, source="review")
            about = f"{kind}, in the review by {answer.reviewer} on {short_day(answer.created)}."
            found[each.id] = Finding(FindingKind.REVIEW, each.what, about, each.advice, evidence, draft)
    return found

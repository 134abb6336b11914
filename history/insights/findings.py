"""What is worth acting on in a scope, as the report and the Insights screen show it."""

from collections.abc import Collection

from ...analysis.text.sanitise import one_line
from ..index.summary import Session
from ..saved.lessons import LONGEST_TITLE, Lesson, add_lesson, all_lessons, evidence_from
from ..sessions.cache import SessionCache
from ..sessions.scope import Scope
from .activity import Activities
from .finding_kinds import SOURCES, Finding

__all__ = ["Finding", "gather_findings", "save_finding", "stored_lessons"]

_MOST_OF_A_KIND = 8
_FADE = 0.85  # each further finding of a kind counts for less, so that the top of the list is varied


def gather_findings(cache: SessionCache, scope: Scope, about: Collection[Session] | None = None) -> list[Finding]:
    """Most useful first. `about` narrows the scope to some sessions.

    Their words come from the index, where secrets are already masked.
    """
    activities = Activities(cache, scope, about)
    ranked: list[tuple[float, Finding]] = []
    for source in SOURCES:
        found = sorted(source(activities), key=lambda each: -each.weight)[:_MOST_OF_A_KIND]
        ranked += [(each.weight * _FADE**rank, each) for rank, each in enumerate(found)]
    return [finding for _, finding in sorted(ranked, key=lambda pair: -pair[0])]


def stored_lessons(cache: SessionCache) -> dict[str, Lesson]:
    """By the key of the finding that each was made from."""
    return {lesson.source: lesson for lesson in all_lessons(cache.data)}


def save_finding(cache: SessionCache, finding: Finding, mask: bool = True) -> tuple[Lesson, bool]:
    """The lesson, and whether it was there already."""
    if lesson := stored_lessons(cache).get(finding.key):
        return lesson, True
    lesson = add_lesson(
        cache.data,
        one_line(finding.title, LONGEST_TITLE),
        f"{finding.lesson}\n\n{finding.pattern}",
        tags=[finding.kind.lower()],
        category=finding.category,
        project=finding.project,
        evidence=[evidence_from(cache, session, turn, mask) for session, turn in finding.evidence],
        source=finding.key,
        mask=mask,
    )
    return lesson, False

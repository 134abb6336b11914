"""Lessons as JSON and as Markdown."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from ...analysis.text.formatting import iso_moment
from ...analysis.text.quoting import block_quote, inline
from ...analysis.text.redaction import presentable
from ..sessions.cache import SessionCache
from ..sessions.scope import local_day
from .lessons import Evidence, Lesson, evidence_place, presentable_lesson


def lesson_json(
    cache: SessionCache, lesson: Lesson, mask: bool = True, scrub: Callable[[str], str] = str
) -> dict[str, Any]:
    """Each piece of evidence has today's turn number, or none when its log is gone."""
    lesson = presentable_lesson(lesson, mask)
    return {
        "id": lesson.id,
        "title": scrub(lesson.title),
        "content": scrub(lesson.content),
        "tags": [scrub(tag) for tag in lesson.tags],
        "category": lesson.category,
        "importance": lesson.importance,
        "project": lesson.project and scrub(lesson.project),
        "evidence": [_evidence_json(cache, each, mask, scrub) for each in lesson.evidence],
        "source": scrub(lesson.source),
        "created": iso_moment(lesson.created),
        "updated": iso_moment(lesson.updated),
    }


def _evidence_json(cache: SessionCache, evidence: Evidence, mask: bool, scrub: Callable[[str], str]) -> dict[str, Any]:
    place = evidence_place(cache, evidence)
    return {
        "agent": evidence.agent,
        "session": scrub(presentable(evidence.session, mask)),
        "turn": place and place[1],
        "gone": not place,
        "speaker": evidence.speaker,
        "time": iso_moment(evidence.time),
        "text": scrub(evidence.text),
    }


def lessons_markdown(
    cache: SessionCache, lessons: Iterable[Lesson], mask: bool = True, scrub: Callable[[str], str] = str
) -> str:
    blocks = ["# Lessons"]
    for lesson in lessons:
        blocks += _blocks(lesson_json(cache, lesson, mask, scrub), local_day(lesson.updated))
    return "\n\n".join(blocks) + "\n"


def _blocks(lesson: dict[str, Any], day: str) -> Iterator[str]:
    facts = (
        f"Lesson {lesson['id']}",
        lesson["category"],
        "high importance" if lesson["importance"] == "high" else "",
        lesson["project"] or "every project",
        day,
        lesson["tags"] and f"tags: {', '.join(lesson['tags'])}",
    )
    yield f"## {inline(lesson['title'])}"
    yield " · ".join(inline(fact) for fact in facts if fact)
    yield block_quote(lesson["content"])
    for each in lesson["evidence"]:
        address = f"{each['session']} (no longer in the logs)" if each["gone"] else f"{each['session']}:{each['turn']}"
        yield "**Evidence:** " + " · ".join(inline(fact) for fact in (each["speaker"], each["agent"], address) if fact)
        yield block_quote(each["text"])

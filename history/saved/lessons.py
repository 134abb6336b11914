"""Lessons: what the user wrote down, with its own copy of the evidence, because agents delete old logs."""

import sqlite3
import time
from collections.abc import Iterable, Sequence
from typing import Any

import msgspec
from msgspec import UNSET, Struct, UnsetType
from msgspec.structs import replace

from ...analysis.text.redaction import presentable
from ...analysis.text.sanitise import one_line
from ..base.errors import BadInput
from ..base.repositories import is_home_or_above, is_within
from ..base.user_db import UserData
from ..index.summary import Session
from ..sessions.cache import SessionCache
from .flags import Flag, Passage, draft_flag
from .lesson_similarity import LessonWording, likeness, relevance

CATEGORIES = ("learning", "error", "pattern")
IMPORTANCES = ("normal", "high")
# In characters.
LONGEST_TITLE = 200
LONGEST_CONTENT = 100_000
LONGEST_TAGS = 1000
LONGEST_EVIDENCE = 5_000_000

_NEAR_DUPLICATE = 0.6
_COLUMNS = "title, content, tags, category, importance, project, evidence, source, created, updated"


class Evidence(Struct, frozen=True):
    """Stored as a JSON object, for good: never rename a field, and give every new one a default."""

    agent: str
    session: str
    anchor: int
    turn: int  # its number when it was quoted: `evidence_place` gives today's
    text: str
    speaker: str = ""  # empty when the text names its own speakers
    time: float | None = None
    project: str | None = None


class Lesson(Struct, frozen=True):
    id: int
    title: str
    content: str
    tags: tuple[str, ...]
    category: str
    importance: str
    project: str | None  # None applies everywhere
    evidence: tuple[Evidence, ...]
    source: str  # what it was made from, such as "flag" or "review"
    created: float
    updated: float


def evidence_from(cache: SessionCache, session: Session, turn: int, mask: bool = True) -> Evidence:
    return _flag_evidence(draft_flag(cache, Passage(session, turn, turn), mask))


def _flag_evidence(flag: Flag) -> Evidence:
    return Evidence(
        flag.agent, flag.session, flag.first_anchor, flag.turn, flag.text, flag.speaker, flag.time, flag.project
    )


def evidence_place(cache: SessionCache, evidence: Evidence) -> tuple[Session, int] | None:
    """Where the quoted turn is today, or None if it is gone."""
    session = cache.catalog.by_key.get((evidence.agent, evidence.session))
    number = session and cache.resolve(session, evidence.anchor, evidence.turn)
    return (session, number) if session and number else None


def add_lesson(
    data: UserData,
    title: str,
    content: str,
    *,
    tags: Iterable[str] = (),
    category: str = "learning",
    importance: str = "normal",
    project: str | None = None,
    evidence: Iterable[Evidence] = (),
    source: str = "",
    mask: bool = True,
) -> Lesson:
    """Always stores a new lesson, however like another it is: `similar_lessons` is for telling the user."""
    now = time.time()
    draft = Lesson(0, title, content, split_tags(tags), category, importance, project, (*evidence,), source, now, now)
    lesson = _checked(draft, mask)
    with data.writing() as connection:
        added = connection.execute(f"INSERT INTO lessons ({_COLUMNS}) VALUES (?{', ?' * 9})", _row_of(lesson))
    return replace(lesson, id=added.lastrowid)


def flag_fields(flag: Flag, mask: bool = True) -> dict[str, Any]:
    """The arguments for `add_lesson` that a flag gives. Its words are the flag's note, else its passage."""
    content = presentable(flag.note or flag.text, mask)
    wording = {"title": one_line(content, 80), "content": content}
    return wording | {"project": flag.project, "evidence": [_flag_evidence(flag)], "source": "flag"}


def lesson_from_flag(cache: SessionCache, flag: Flag, mask: bool = True) -> Lesson:
    """Store a lesson in the flag's project, with the flagged passage as its evidence."""
    return add_lesson(cache.data, mask=mask, **flag_fields(flag, mask))


def edit_lesson(
    data: UserData,
    lesson_id: int,
    *,
    title: str | None = None,
    content: str | None = None,
    tags: Iterable[str] | None = None,
    category: str | None = None,
    importance: str | None = None,
    project: str | UnsetType | None = UNSET,
    more_evidence: Iterable[Evidence] = (),
    absorb: int | None = None,
    mask: bool = True,
) -> Lesson:
    """Change what is given. `absorb` is another lesson's id: all that it holds moves into this one."""
    if absorb == lesson_id:
        raise BadInput("A lesson cannot absorb itself.")
    given = {"title": title, "content": content, "category": category, "importance": importance}
    changes: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
    changes |= {} if tags is None else {"tags": split_tags(tags)}
    changes |= {} if project is UNSET else {"project": project}
    with data.writing() as connection:
        stored = _stored(connection, lesson_id)
        # Only what is new is masked: a secret that was stored on purpose survives an edit of something else.
        new = _checked(replace(stored, evidence=(*more_evidence,), **changes), mask)
        changes = {name: getattr(new, name) for name in changes}
        lesson = replace(stored, updated=time.time(), evidence=(*stored.evidence, *new.evidence), **changes)
        if absorb is not None:
            lesson = _merged(lesson, _stored(connection, absorb))
            connection.execute("DELETE FROM lessons WHERE id = ?", (absorb,))
        lesson = _checked(lesson, mask=False)
        connection.execute(
            f"UPDATE lessons SET ({_COLUMNS}) = (?{', ?' * 9}) WHERE id = ?", (*_row_of(lesson), lesson_id)
        )
    return lesson


def remove_lesson(data: UserData, lesson_id: int) -> Lesson:
    """Returns what was removed. Its id is never given out again."""
    with data.writing() as connection:
        lesson = _stored(connection, lesson_id)
        connection.execute("DELETE FROM lessons WHERE id = ?", (lesson_id,))
    return lesson


def all_lessons(data: UserData) -> list[Lesson]:
    """Oldest first."""
    return [_lesson_of(row) for row in data.rows(f"SELECT id, {_COLUMNS} FROM lessons ORDER BY id")]


def similar_lessons(data: UserData, title: str, content: str) -> list[Lesson]:
    """The lessons of any project that say nearly the same, closest first."""
    new = LessonWording(presentable(title[:LONGEST_TITLE]), presentable(content[:LONGEST_CONTENT]))
    scored = [(likeness(new, LessonWording(each.title, each.content)), each) for each in all_lessons(data)]
    return [each for score, each in sorted(scored, key=lambda pair: -pair[0]) if score >= _NEAR_DUPLICATE]


def recall_lessons(
    data: UserData,
    words: str = "",
    *,
    tags: Iterable[str] = (),
    category: str | None = None,
    project: str | None = None,
) -> list[Lesson]:
    """Best match first, then the important, then the newest. Any of the tags will do; no `project` means all."""
    wanted = {tag.casefold() for tag in split_tags(tags)}
    category = category and _choice("category", category, CATEGORIES)
    found = [
        each
        for each in all_lessons(data)
        if (not wanted or wanted & {tag.casefold() for tag in each.tags})
        and (not category or each.category == category)
        and (project is None or each.project is None or belongs_to(each, project))
    ]
    found.sort(key=lambda each: (each.importance == "high", each.updated, each.id), reverse=True)
    if not words.strip():
        return found
    texts = [LessonWording(each.title, each.content, each.tags, [one.text for one in each.evidence]) for each in found]
    scored = sorted(zip(relevance(words, texts), found, strict=True), key=lambda pair: -pair[0])
    return [each for score, each in scored if score]


def belongs_to(lesson: Lesson, project: str) -> bool:
    """Whether a lesson, or its evidence, is from a project.

    Folders above and below count too, since the project that a folder is grouped under changes as logs come and go.
    """
    asked = presentable(project)
    own = {presentable(path) for path in (lesson.project, *(each.project for each in lesson.evidence)) if path}
    return any(path == asked or _takes_in(path, asked) or _takes_in(asked, path) for path in own)


def presentable_lesson(lesson: Lesson, mask: bool = True) -> Lesson:
    """A lesson fit to show: one that was stored with --no-redact still holds its secrets."""

    def clean(text: str) -> str:
        return presentable(text, mask)

    evidence = [
        replace(each, text=clean(each.text), project=each.project and clean(each.project)) for each in lesson.evidence
    ]
    return replace(
        lesson,
        title=" ".join(clean(lesson.title).split()),
        content=clean(lesson.content).strip("\n").rstrip(),
        tags=split_tags(map(clean, lesson.tags)),
        project=clean(lesson.project) if lesson.project else None,
        evidence=tuple(dict.fromkeys(evidence)),
        source=clean(lesson.source),
    )


def split_tags(tags: Iterable[str]) -> tuple[str, ...]:
    """Each tag once, whatever its case, from a list or from text with commas."""
    distinct: dict[str, str] = {}
    for piece in (tags if isinstance(tags, str) else ",".join(tags)).split(","):
        if tag := " ".join(piece.strip().removeprefix("#").split()):
            distinct.setdefault(tag.casefold(), tag)
    return tuple(distinct.values())


def _takes_in(folder: str, path: str) -> bool:
    return not is_home_or_above(folder) and is_within(path, folder)


def _checked(lesson: Lesson, mask: bool) -> Lesson:
    for name, size, most in (
        ("title", len(lesson.title), LONGEST_TITLE),
        ("content", len(lesson.content), LONGEST_CONTENT),
        ("tags", sum(map(len, lesson.tags)), LONGEST_TAGS),
        ("evidence", sum(len(each.text) for each in lesson.evidence), LONGEST_EVIDENCE),
    ):
        if size > most:
            raise BadInput(f"A lesson's {name} can hold {most:,} characters, and this is {size:,}. Nothing was saved.")
    lesson = presentable_lesson(lesson, mask)
    if not lesson.title or not lesson.content:
        raise BadInput(f"A lesson needs {'some content' if lesson.title else 'a title'}.")
    category = _choice("category", lesson.category, CATEGORIES)
    return replace(lesson, category=category, importance=_choice("importance", lesson.importance, IMPORTANCES))


def _choice(name: str, value: str, choices: Sequence[str]) -> str:
    if value.strip().lower() not in choices:
        raise BadInput(f"Unknown {name} {one_line(presentable(value), 40)!r}. Choose from: {', '.join(choices)}.")
    return value.strip().lower()


def _merged(kept: Lesson, other: Lesson) -> Lesson:
    said = (kept.title, kept.content)
    added = "\n".join(text for text in dict.fromkeys((other.title, other.content)) if text not in said)
    return replace(
        kept,
        content=f"{kept.content}\n\n{added}",
        tags=(*kept.tags, *other.tags),
        importance="high" if other.importance == "high" else kept.importance,
        project=kept.project if kept.project == other.project else None,
        evidence=(*kept.evidence, *other.evidence),
    )


def _stored(connection: sqlite3.Connection, lesson_id: int) -> Lesson:
    # As text, since a number too large for SQLite is just another unknown id.
    row = connection.execute(f"SELECT id, {_COLUMNS} FROM lessons WHERE id = ?", (str(lesson_id),)).fetchone()
    if row is None:
        raise BadInput(f"There is no lesson {lesson_id}. `sondage lessons recall --global` shows their ids.")
    return _lesson_of(row)


def _lesson_of(row: Sequence[Any]) -> Lesson:
    values = dict(zip(Lesson.__struct_fields__, row, strict=True))
    values["tags"] = msgspec.json.decode(values["tags"], type=tuple[str, ...])
    values["evidence"] = msgspec.json.decode(values["evidence"], type=tuple[Evidence, ...])
    return Lesson(**values)


def _row_of(lesson: Lesson) -> list[Any]:
    values = msgspec.structs.astuple(lesson)[1:]
    return [msgspec.json.encode(value).decode() if isinstance(value, tuple) else value for value in values]

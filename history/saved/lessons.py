"""Lessons: what the user wrote down, with its own copy of the evidence, because agents delete old logs."""

import os
import sqlite3
import time
from collections.abc import Iterable, Sequence
from operator import attrgetter
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from ...analysis.text.formatting import fields_of
from ...analysis.text.privacy import MASKED, UNMASKED, Privacy
from ...analysis.text.redaction import presentable
from ...analysis.text.sanitise import one_line
from ..base.errors import BadInput
from ..base.repositories import is_home_or_above, is_within, spelled
from ..base.user_db import UserData
from ..index.summary import Session
from ..sessions.cache import SessionCache
from .flags import Flag, Passage, draft_flag
from .moved_projects import project_finder, remember_project
from .typed_text import with_secrets_of

CATEGORIES = ("learning", "error", "pattern")
IMPORTANCES = ("normal", "high")
# In characters.
LONGEST_TITLE = 200
LONGEST_CONTENT = 100_000
LONGEST_TAGS = 1000
LONGEST_EVIDENCE = 5_000_000

FINDING_SOURCE = "finding "  # followed by a hash that stays the same as the finding's figures change
_COLUMNS = "title, content, tags, category, importance, project, evidence, source, created, updated"
_VALUES = "?, ?, ?, ?, ?, ?, ?, ?, ?, ?"
_SELECT = f"SELECT {_COLUMNS}, id FROM lessons"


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
    """One with no id is a draft."""

    title: str = ""
    content: str = ""
    tags: tuple[str, ...] = ()
    category: str = "learning"
    importance: str = "normal"
    project: str | None = None  # None applies everywhere
    evidence: tuple[Evidence, ...] = ()
    source: str = ""  # what it was made from, such as "flag" or "review"
    created: float = 0
    updated: float = 0
    id: int = 0

    @property
    def headline(self) -> str:
        return " ".join((self.title, *self.tags))

    @property
    def searched(self) -> str:
        return "\n".join((self.headline, self.content, *(each.text for each in self.evidence)))


def evidence_from(cache: SessionCache, session: Session, turn: int, privacy: Privacy = MASKED) -> Evidence:
    return _flag_evidence(draft_flag(cache, Passage(session, turn, turn), privacy))


def _flag_evidence(flag: Flag) -> Evidence:
    return Evidence(anchor=flag.first_anchor, **fields_of(flag, "agent session turn text speaker time project"))


def evidence_place(cache: SessionCache, evidence: Evidence) -> tuple[Session, int] | None:
    """Where the quoted turn is today, or None if it is gone."""
    session = cache.catalog.by_key.get((evidence.agent, evidence.session))
    number = session and cache.resolve(session, evidence.anchor, evidence.turn)
    return (session, number) if session and number else None


def add_lesson(data: UserData, draft: Lesson, privacy: Privacy = MASKED) -> tuple[Lesson, bool]:
    """The one way to store a lesson. Returns it, and whether it was there already."""
    now = time.time()
    lesson = _checked(replace(draft, created=now, updated=now), privacy.for_storage)
    with data.writing() as connection:
        if stored := stored_as(lesson, map(_lesson_of, connection.execute(_SELECT).fetchall())):
            return stored, True
        added = connection.execute(f"INSERT INTO lessons ({_COLUMNS}) VALUES ({_VALUES})", _row_of(lesson))
        remember_project(connection, lesson.project)
    return replace(lesson, id=added.lastrowid), False


def stored_as(draft: Lesson, lessons: Iterable[Lesson]) -> Lesson | None:
    """The lesson that holds all that a draft does, or that came from the same finding, whose figures change."""
    wording = attrgetter("source", "title", "content", "tags", "category", "importance", "project")
    for lesson in lessons:
        has_evidence = {each.anchor for each in draft.evidence} <= {each.anchor for each in lesson.evidence}
        is_same_finding = draft.source.startswith(FINDING_SOURCE) and draft.source == lesson.source
        if is_same_finding or (has_evidence and wording(draft) == wording(lesson)):
            return lesson
    return None


def lesson_from_flag(flag: Flag, privacy: Privacy = MASKED) -> Lesson:
    """A draft in the flag's project, with the passage as its evidence. Its words are the note, else the passage."""
    content = flag.note or privacy.for_storage.clean(flag.text)
    title = content if one_line(content, 80) == content else MASKED.line(content, 80)  # half a secret would show
    return Lesson(title, content, project=flag.project, evidence=(_flag_evidence(flag),), source="flag")


def edit_lesson(
    data: UserData, lesson_id: int, changes: dict[str, Any], absorb: int | None = None, privacy: Privacy = MASKED
) -> Lesson:
    """Change some fields; evidence is added to. `absorb` is another lesson's id: all that it holds moves here."""
    if absorb == lesson_id:
        raise BadInput("A lesson cannot absorb itself.")
    with data.writing() as connection:
        stored = _stored(connection, lesson_id)
        for name in changes.keys() & {"title", "content"}:
            changes = changes | {name: with_secrets_of(getattr(stored, name), changes[name])}
        # Only new evidence is masked: a secret that was stored on purpose survives an edit of something else.
        new = _checked(replace(stored, **{"evidence": ()} | changes), privacy.for_storage)
        changes = {name: getattr(new, name) for name in changes} | {"evidence": (*stored.evidence, *new.evidence)}
        lesson = replace(stored, updated=time.time(), **changes)
        if absorb is not None:
            lesson = _merged(lesson, _stored(connection, absorb))
            connection.execute("DELETE FROM lessons WHERE id = ?", (absorb,))
        lesson = _checked(lesson, UNMASKED)
        connection.execute(f"UPDATE lessons SET ({_COLUMNS}) = ({_VALUES}) WHERE id = ?", (*_row_of(lesson), lesson_id))
        remember_project(connection, changes.get("project"))
    return lesson


def remove_lesson(data: UserData, lesson_id: int) -> Lesson:
    """Returns what was removed. Its id is never given out again."""
    with data.writing() as connection:
        lesson = _stored(connection, lesson_id)
        connection.execute("DELETE FROM lessons WHERE id = ?", (lesson_id,))
    return lesson


def all_lessons(data: UserData) -> list[Lesson]:
    """Oldest first."""
    return [_lesson_of(row) for row in data.rows(f"{_SELECT} ORDER BY id")]


def lessons_today(cache: SessionCache, asked: str | None = None) -> list[Lesson]:
    """All of them, each under the path that its project now goes by."""
    today = project_finder(cache, asked)
    return [
        replace(
            each,
            project=today(each.project),
            evidence=tuple(replace(one, project=today(one.project)) for one in each.evidence),
        )
        for each in all_lessons(cache.data)
    ]


def belongs_to(lesson: Lesson, project: str) -> bool:
    """Whether a lesson, or its evidence, is from a project.

    Folders above and below count too, since the project that a folder is grouped under changes as logs come and go.
    """
    return any(_is_same(path, project) for path in (lesson.project, *(each.project for each in lesson.evidence)))


def fit_for(project: str | None, lessons: Iterable[Lesson]) -> list[Lesson]:
    """What may be written into a project: its own lessons, and those for everywhere without other projects' turns."""
    if project is None:
        return list(lessons)
    return [
        each
        if each.project
        else replace(each, evidence=tuple(one for one in each.evidence if _is_same(one.project, project)))
        for each in lessons
        if each.project is None or _is_same(each.project, project)
    ]


def presentable_lesson(lesson: Lesson, privacy: Privacy = MASKED) -> Lesson:
    """A lesson fit to show: it is stored as it was typed, secrets and all."""
    clean: Lesson = privacy.clean_all(lesson)
    title, content = " ".join(clean.title.split()), clean.content.strip("\n").rstrip()
    evidence = tuple(dict.fromkeys(clean.evidence))
    return replace(clean, title=title, content=content, tags=split_tags(clean.tags), evidence=evidence)


def split_tags(tags: Iterable[str]) -> tuple[str, ...]:
    """Each tag once, whatever its case, from a list or from text with commas."""
    distinct: dict[str, str] = {}
    for piece in (tags if isinstance(tags, str) else ",".join(tags)).split(","):
        if tag := " ".join(piece.strip().removeprefix("#").split()):
            distinct.setdefault(tag.casefold(), tag)
    return tuple(distinct.values())


def _is_same(path: str | None, project: str) -> bool:
    if not path:
        return False
    own, asked = presentable(path), presentable(project)
    return spelled(own) == spelled(asked) or _takes_in(own, asked) or _takes_in(asked, own)


def _takes_in(folder: str, path: str) -> bool:
    """A repository is a project of its own, whatever folder it lies in."""
    return not is_home_or_above(folder) and is_within(path, folder) and not os.path.isdir(os.path.join(path, ".git"))


def _checked(lesson: Lesson, privacy: Privacy) -> Lesson:
    for name, size, most in (
        ("title", len(lesson.title), LONGEST_TITLE),
        ("content", len(lesson.content), LONGEST_CONTENT),
        ("tags", sum(map(len, lesson.tags)), LONGEST_TAGS),
        ("evidence", sum(len(each.text) for each in lesson.evidence), LONGEST_EVIDENCE),
    ):
        if size > most:
            raise BadInput(f"A lesson's {name} can hold {most:,} characters, and this is {size:,}. Nothing was saved.")
    # What was typed is kept whole, and masked when it is shown. What came out of a log is masked now.
    is_from_logs = lesson.source.startswith(FINDING_SOURCE) and not lesson.id
    lesson = replace(lesson, evidence=privacy.clean_all(lesson.evidence))
    lesson = presentable_lesson(lesson, privacy if is_from_logs else UNMASKED)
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
    row = connection.execute(f"{_SELECT} WHERE id = ?", (str(lesson_id),)).fetchone()
    if row is None:
        raise BadInput(f"There is no lesson {lesson_id}. `sondage lessons recall --global` shows their ids.")
    return _lesson_of(row)


def _lesson_of(row: Sequence[Any]) -> Lesson:
    values = dict(zip(Lesson.__struct_fields__, row, strict=True))
    values["tags"] = msgspec.json.decode(values["tags"], type=tuple[str, ...])
    values["evidence"] = msgspec.json.decode(values["evidence"], type=tuple[Evidence, ...])
    return Lesson(**values)


def _row_of(lesson: Lesson) -> list[Any]:
    values = msgspec.structs.astuple(lesson)[:-1]
    return [msgspec.json.encode(value).decode() if isinstance(value, tuple) else value for value in values]

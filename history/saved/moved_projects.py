"""Flags and lessons are stored under a project's path. This finds the project when it has come to go by another."""

import os
import sqlite3
from collections.abc import Callable
from functools import cache

from ..base.repositories import marks_of
from ..sessions.cache import SessionCache


def remember_project(connection: sqlite3.Connection, path: str | None) -> None:
    if path and (marks := marks_of(path)):
        connection.execute("DELETE FROM project_marks WHERE path = ?", (path,))
        connection.executemany("INSERT INTO project_marks VALUES (?, ?)", [(path, mark) for mark in marks])


def project_finder(sessions: SessionCache, asked: str | None) -> Callable[[str | None], str | None]:
    """Gives today's path for a stored one. `asked` is the project in question, which may have no sessions."""
    catalog, stored = sessions.catalog, sessions.data.rows("SELECT path, mark FROM project_marks")
    asked_marks = set(marks_of(asked) if asked else ())

    @cache
    def today(path: str | None) -> str | None:
        if not path:
            return path
        marks = [mark for own, mark in stored if own == path]
        if not asked_marks.isdisjoint(marks):
            return asked
        renamed = None if os.path.isdir(path) else catalog.grouping.project_with(marks)
        return renamed or catalog.project_of(path) or path

    return today

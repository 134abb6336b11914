"""Checks that hold for any format that keeps many sessions in one file."""

import sqlite3
from contextlib import closing

from sondage.parsers.core.format import Home, LogFinder
from sondage.parsers.registry import FORMATS
from support.line_logs import assert_sound


def run_sql(path, sql, *values):
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("PRAGMA synchronous = OFF")
        return database.execute(sql, values).fetchall()


def stamps_of(home, agent):
    logs = FORMATS[agent].find(Home(home), LogFinder())
    return {key: stamp for log in logs for key, stamp in FORMATS[agent].sessions_in(log).items()}


def watch_queries(monkeypatch):
    """The tables read, and the statements run with their values filled in, by connections opened from now on."""
    tables, statements, connect = set(), [], sqlite3.connect

    def note(action, table, *_):
        if action == sqlite3.SQLITE_READ:
            tables.add(table)
        return sqlite3.SQLITE_OK

    def watched(*arguments, **settings):
        connection = connect(*arguments, **settings)
        connection.set_authorizer(note)
        connection.set_trace_callback(statements.append)
        return connection

    monkeypatch.setattr(sqlite3, "connect", watched)
    return tables, statements


def assert_all_sound(sessions):
    for out, turns in sessions:
        assert_sound(out, turns)

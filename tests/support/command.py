"""Runs the command line inside the test's own process."""

import io
import json
from contextlib import redirect_stderr, redirect_stdout
from typing import NamedTuple

from sondage.app.cli import run_command
from sondage.history.base.app_dirs import AppDirs
from sondage.history.indexing.refresh import refresh
from sondage.history.sessions.cache import SessionCache
from sondage.history.sources.homes import Homes


class Outcome(NamedTuple):
    code: int
    out: str
    err: str


def sondage(*arguments):
    """Reads the scratch HOME unless --home says otherwise."""
    out, err = io.StringIO(), io.StringIO()
    with redirect_stdout(out), redirect_stderr(err):
        code = run_command([str(argument) for argument in arguments])
    return Outcome(code, out.getvalue(), err.getvalue())


def text_of(*arguments):
    outcome = sondage(*arguments)
    assert outcome.code == 0, outcome.err
    return outcome.out


def json_of(*arguments):
    return json.loads(text_of(*arguments, "--json"))


def fresh_cache():
    """An up-to-date cache over the scratch HOME."""
    cache = SessionCache(Homes.of_user(AppDirs.of_user()))
    refresh(cache.homes)
    cache.reload()
    return cache

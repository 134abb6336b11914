"""Where does the agent go wrong?"""

from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from ...history.base.repositories import locate
from ...history.heatmap.scan import Scan, Subsystem, scan_sessions
from ...history.heatmap.subsystem_file import IN_PROJECT
from ...history.heatmap.subsystem_map import SubsystemMaps
from ...history.index.summary import LocatedSignal, Session
from ...history.sessions.cache import SessionCache
from ...history.sessions.copies import CopyFilter, oldest_first
from ...history.sessions.scope import Scope
from .history import History


class ListedSignal(NamedTuple):
    session: Session
    signal: LocatedSignal
    is_copy: bool


def signals_in(history: History, scope: Scope, sessions: Sequence[Session]) -> list[ListedSignal]:
    """The newest session's first, and within a session in turn order."""
    copies, by_session = CopyFilter(), []
    for session in oldest_first(each for each in sessions if each.strip):
        signals = [each for each in history.cache.troubles(session) if scope.covers(each.time)]
        originals = {each.turn for each in copies.originals(signals)}
        by_session.append([ListedSignal(session, each, each.turn not in originals) for each in signals])
    return [each for signals in reversed(by_session) for each in signals]


def scan_trouble(
    history: History,
    scope: Scope,
    sessions: Sequence[Session] | None = None,
    file: Path | None = None,
    derive: bool = False,
    give_way: Callable[[], None] = lambda: None,
    inside: Subsystem | None = None,
    are_picked: bool = False,
) -> Scan:
    """Subsystems and sessions by trouble. `file` defines the subsystems; `derive` takes them from folders alone.

    With `inside`, the subsystems are that one's folders and files. Sessions that `are_picked`, as by a search, are
    compared with the whole scope.
    """
    sessions = history.cache.catalog.select(scope, subagents=True) if sessions is None else sessions
    others = set(history.cache.catalog.select(scope, subagents=True)).difference(sessions) if are_picked else ()
    if inside:
        maps = _kept_maps(history.cache, None, None, True, inside.path)
        return scan_sessions(
            maps, [each for each in sessions if each.project == inside.project], scope, give_way, others
        )
    file = None if derive else file or subsystems_file(history, scope)
    edited = file.stat().st_mtime_ns if file and file.is_file() else None
    return scan_sessions(_kept_maps(history.cache, file, edited, derive, None), sessions, scope, give_way, others)


def subsystems_file(history: History, scope: Scope) -> Path | None:
    """This checkout's file: for its own project, and for every project where it has no sessions of its own."""
    project, checkout = locate(history.folder)
    has_sessions = any(each.path == project for each in history.cache.catalog.projects)
    applies = not has_sessions if scope.project is None else history.is_here(scope)
    return path if applies and (path := Path(checkout) / IN_PROJECT).is_file() else None


@lru_cache(maxsize=3)
def _kept_maps(
    cache: SessionCache, file: Path | None, edited: int | None, derive: bool, within: str | None
) -> SubsystemMaps:
    return SubsystemMaps(cache, file, derive, within)

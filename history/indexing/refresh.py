"""Brings the index up to date with the logs."""

import os
from collections.abc import Callable
from contextlib import suppress

from ..base.app_dirs import private_folder
from ..base.errors import MOVE_ADVICE, IndexDamaged, SondageError, describe
from ..index.sqlite_store import IndexStore, current_build
from ..index.term_index import has_rotted
from ..sources.homes import Homes, Survey, stamp_of
from .progress import Progress


def is_current(homes: Homes, survey: Survey) -> bool:
    """Whether the index already matches the logs. Takes no lock, and writes nothing."""
    build = current_build(homes.index_folder)
    if build is None:
        return False
    try:
        store = IndexStore(build)
        try:
            indexed = dict(store.rows("SELECT path, stamp FROM logs"))
            return not store.is_dirty() and indexed == {path: stamp_of(log) for path, log in survey.logs.items()}
        finally:
            store.close()
    except IndexDamaged:
        return False


def needs_rebuild(homes: Homes) -> bool:
    """The thorough check, for when nobody is waiting for an answer."""
    with suppress(OSError):  # not written yet or merged away; else the refresh will name the cause
        return bool((build := current_build(homes.index_folder)) and has_rotted(build))
    return False


def refresh(homes: Homes, rebuild: bool = False, report: Callable[[Progress], None] | None = None) -> Survey:
    """Index whatever changed, waiting for any other writer. A damaged or outdated index is built again."""
    with suppress(OSError):
        os.utime(homes.index_folder)  # shows other versions that this one is in use
    try:
        if not rebuild and current_build(homes.index_folder) and is_current(homes, survey := homes.survey()):
            return survey
        return _refresh_locked(homes, rebuild, report or (lambda progress: None))
    except OSError as error:
        raise SondageError(f"cannot write the index: {describe(error)}. {MOVE_ADVICE}") from error


def _refresh_locked(homes: Homes, rebuild: bool, report: Callable[[Progress], None]) -> Survey:
    from filelock import FileLock, Timeout

    from .writer import IndexWriter, delete_unused_versions, start_afresh

    folder = private_folder(homes.index_folder)
    lock = FileLock(folder / "writer.lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        report(Progress(waiting=True))
        lock.acquire()
    try:
        delete_unused_versions(homes)
        survey = homes.survey()
        if not rebuild and (build := current_build(folder)):
            try:
                IndexWriter(build, report).run(survey)
                return survey
            except IndexDamaged:
                pass
        IndexWriter(start_afresh(folder), report).run(survey)
        return survey
    finally:
        lock.release()

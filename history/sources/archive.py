"""Keeps compressed copies of the logs that their agents would purge, asked or unasked."""

import os
from collections.abc import Callable, Container, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from ...parsers.core.format import Log, LogFinder
from ..base.app_dirs import DRAFT, AppDirs, private_folder
from ..base.errors import SondageError, describe
from .archive_copier import ArchiveReport, Copier
from .archive_holdings import Holdings, folder_identity, is_same
from .archive_layout import COPY, FORGOTTEN, PURGING, Mirror, archive_folder, original_path
from .archive_register import KeptCopy, Register, Shelf, names_of, scan_archive
from .homes import Homes

OnCopied = Callable[[int, int], None]


@contextmanager
def _opened(dirs: AppDirs, waits: bool = True) -> Iterator[Register]:
    folder = archive_folder(dirs)
    try:
        with FileLock(private_folder(folder) / "archive.lock", mode=0o600, blocking=waits):
            for draft in list(LogFinder().files(folder, DRAFT)):  # left by a run that was killed
                if os.path.basename(draft).startswith("."):
                    os.unlink(draft)
            register = scan_archive(dirs, finder := LogFinder())
            for path, reason in finder.problems.items():  # saved now, the register would lose sight of those copies
                raise OSError(0, reason, path)
            try:
                yield register
            finally:
                register.save(dirs)
    except OSError as error:
        raise SondageError(f"Cannot write the archive: {describe(error)}") from error


def look_over_archive(dirs: AppDirs) -> None:
    """Notice the copies that were added, changed or removed by hand, unless another process is at work on them."""
    if archive_folder(dirs).exists():
        with suppress(SondageError), _opened(dirs, waits=False):
            pass


def tend_archive(homes: Homes, report: OnCopied = lambda done, total: None) -> ArchiveReport:
    """What needs no asking: follow deletions and moves, mend copies, and make those that are due."""

    def is_chosen(holdings: Holdings, root: str, shelf: Shelf, log: Log) -> bool:
        copy = shelf.copies.get(log.path)
        needs_checking = copy and not copy.stamp and (copy.size < 0 or is_same(copy, log))
        return bool(needs_checking) or (holdings.is_own and homes.auto_archive and holdings.is_due(root, shelf, log))

    return _update(homes, is_chosen, True, report)


def archive_logs(homes: Homes, only: Container[str] | None, report: OnCopied) -> ArchiveReport:
    """Copies that the user asked for: of every log, or of those with some paths. They are never deleted unasked."""
    return _update(homes, lambda holdings, root, shelf, log: only is None or log.path in only, False, report)


def _update(
    homes: Homes, is_chosen: Callable[[Holdings, str, Shelf, Log], bool], is_automatic: bool, report: OnCopied
) -> ArchiveReport:
    result, dirs = ArchiveReport(), homes.dirs
    with _opened(dirs) as register:
        copiers = {agent: Copier(dirs, agent, register, result) for agent in PURGING}
        everything, pending = homes.holdings(register, LogFinder()), []
        for holdings in everything:
            _follow_deletions(holdings, copiers[holdings.format.name])
            for root in holdings.roots:
                for log in holdings.logs_in(root):
                    shelf = register.shelves.setdefault(root, Shelf(log.agent))
                    is_allowed = log.size > 0 and not register.is_forgotten(log.agent, log.path)
                    if is_allowed and is_chosen(holdings, root, shelf, log):
                        shelf.copies.setdefault(log.path, KeptCopy(is_automatic))
                        pending.append((log, shelf))
            if not is_automatic:
                _mark_as_asked(holdings, {log.path for log, _ in pending})
            _note_places(holdings, register)
        register.save(dirs)  # or a killed run's automatic copies would pass for asked ones
        for done, (log, shelf) in enumerate(sorted(pending, key=lambda item: item[0].modified), 1):
            try:
                copiers[log.agent].keep(log)
            except OSError as error:
                if os.path.lexists(log.path):
                    result.failed[log.path] = describe(error)
                if not shelf.copies[log.path].own_stamp:
                    del shelf.copies[log.path]
            report(done, len(pending))
        for holdings in everything:
            _follow_moves(holdings, register, copiers[holdings.format.name])
    return result


def _follow_deletions(holdings: Holdings, copier: Copier) -> None:
    copier.remove(holdings.deleted_copies)
    for root, paths in holdings.vanished.items():
        shelf = holdings.shelves[root]
        for path in paths:  # the verdict is final, so that no later setting can overturn it
            del shelf.watched[path]
        if shelf.deleted or holdings.deletions:
            left = {names_of(log.agent, log.path)[0] for log in holdings.logs_in(root)} - holdings.live_sessions
            shelf.deleted = (shelf.deleted | holdings.deletions) & left


def _mark_as_asked(holdings: Holdings, paths: Container[str]) -> None:
    for shelf in holdings.shelves.values():
        for path, copy in shelf.copies.items():
            if copy.is_automatic and (log := holdings.twin(original_path(path))) and log.path in paths:
                copy.is_automatic = False


def _note_places(holdings: Holdings, register: Register) -> None:
    """All that a later run needs to tell a purge from a deletion or a move."""
    agent = holdings.format.name
    for root, shelf in holdings.shelves.items():
        if root not in holdings.roots:
            shelf.heirs.update(holdings.roots)
    sessions = {names_of(agent, path)[0] for path, copy in register.copies_of(agent) if copy.is_automatic}
    for root in register.shelves.keys() & holdings.roots:
        shelf, logs = register.shelves[root], holdings.logs_in(root)
        if logs:
            inode, shelf.changed = folder_identity(root)
            unseen = shelf.watched.keys() - holdings.live.keys() if inode == shelf.inode else ()
            shelf.inode, shelf.is_own = inode, shelf.is_own or holdings.is_own
            shelf.watched = {path: shelf.watched[path] for path in unseen} | {
                log.path: (used := holdings.format.last_used(log), holdings.retention(root, log.hints).purge_time(used))
                for log in logs
                if names_of(agent, log.path)[0] in sessions
            }


def _follow_moves(holdings: Holdings, register: Register, copier: Copier) -> None:
    """Once a log that moved has a copy at its new place, the automatic one at the old place is spare."""
    spare = []
    for shelf in holdings.shelves.values():
        for path, copy in shelf.copies.items():
            log = holdings.twin(path) if copy.is_automatic and path not in holdings.live else None
            if not log or not is_same(register.shelf_for(log.agent, log.path).copies.get(log.path), log):
                continue
            if os.path.exists(log.path) and copier.is_held_by(path, log.path):
                copier.share_side_files(path, log.path)
                spare.append(path)
    copier.remove(spare)


def forget(dirs: AppDirs, agent: str, paths: Iterable[str]) -> int:
    """Delete every copy of some logs, and keep them from being copied again. Returns how many there were."""
    if agent not in PURGING:
        return 0
    mirror = Mirror(dirs, agent)
    with _opened(dirs) as register:
        for path in paths:
            log = original_path(mirror.path(path.removesuffix(COPY)))
            marker = Path(mirror.stem(log) + FORGOTTEN)
            private_folder(marker.parent)
            marker.touch(0o600)
            register.forgotten.add(names_of(agent, log)[-1])
        forgotten = [path for path, _ in register.copies_of(agent) if register.is_forgotten(agent, path)]
        return Copier(dirs, agent, register, ArchiveReport()).remove(forgotten)

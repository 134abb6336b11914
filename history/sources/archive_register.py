"""What is known about the copies, in one file, so that no command has to walk the archive.

It can be made again from the copies. They then all count as asked for, so its loss never deletes one.
"""

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from ...parsers.core.format import LogFinder
from ...parsers.core.json_values import as_text
from ...parsers.core.side_files import side_record
from ..base.app_dirs import AppDirs, replacing
from .archive_layout import COPY, FORGOTTEN, HINTS, PURGING, Mirror, archive_folder, original_path, original_size


class KeptCopy(Struct, array_like=True, gc=False):
    is_automatic: bool = False
    size: int = -1  # this and the next three are the log's, when it was copied
    modified: float = 0
    stamp: str = ""  # empty until the copy has been compared with its log
    tail: int | None = None
    own_stamp: str = ""
    hints: dict[str, str] | None = None


class Shelf(Struct):
    """The copies from one folder of logs."""

    agent: str
    copies: dict[str, KeptCopy] = {}
    # The logs of sessions with an automatic copy, while they last: when each was used, and when it will be purged.
    watched: dict[str, tuple[float, float]] = {}
    deleted: set[str] = set()  # sessions that were deleted on purpose, but left their subagents' logs
    is_own: bool | None = None  # from the user's own home, if that is known
    inode: int = 0  # this and the next are the folder's
    changed: int = 0
    heirs: set[str] = set()  # the folders that it has moved to


class Register(Struct):
    shelves: dict[str, Shelf] = {}  # by folder
    forgotten: set[str] = set()
    saved: float = 0

    def shelf_for(self, agent: str, path: str) -> Shelf:
        return self.shelves.setdefault(PURGING[agent].place_of(original_path(path)).root, Shelf(agent))

    def copies_of(self, agent: str) -> Iterator[tuple[str, KeptCopy]]:
        return (item for shelf in self.shelves.values() if shelf.agent == agent for item in shelf.copies.items())

    def is_forgotten(self, agent: str, path: str) -> bool:
        return bool(self.forgotten) and not self.forgotten.isdisjoint(names_of(agent, path))

    def save(self, dirs: AppDirs) -> None:
        self.saved = time.time()
        if not (shelves := {root: shelf for root, shelf in self.shelves.items() if shelf.copies or shelf.deleted}):
            return _file(dirs).unlink(missing_ok=True)
        with replacing(_file(dirs)) as file:
            file.write(msgspec.msgpack.encode(Register(shelves, self.forgotten, self.saved)))


def names_of(agent: str, path: str) -> list[str]:
    """What a log is called wherever it moves: by its session, and then by itself if it is a subagent's."""
    place = PURGING[agent].place_of(original_path(path))
    session = f"{agent} {place.session}"
    return [session, f"{session} {os.path.basename(path)}"] if place.is_subagent else [session]


def load_register(dirs: AppDirs, finder: LogFinder) -> Register:
    return _saved(dirs) or scan_archive(dirs, finder)


def scan_archive(dirs: AppDirs, finder: LogFinder) -> Register:
    """The register, put right by what is on disk."""
    register = _saved(dirs) or Register()
    register.forgotten = set()
    for agent in PURGING:
        mirror, known = Mirror(dirs, agent), dict(register.copies_of(agent))
        for shelf in register.shelves.values():
            if shelf.agent == agent:
                shelf.copies = {}
        for file in finder.logs(agent, finder.files(mirror.folder, (f".json{COPY}", f".jsonl{COPY}", FORGOTTEN))):
            stem, suffix = os.path.splitext(file.path)
            if not is_text(path := mirror.path(stem)):
                continue
            if suffix == FORGOTTEN:
                register.forgotten.add(names_of(agent, path)[-1])
                continue
            copy = known.get(path) or KeptCopy()
            if copy.own_stamp != file.stamp:
                hints = side_record(stem + HINTS) or side_record(mirror.stem(original_path(path)) + HINTS)
                copy = KeptCopy(copy.is_automatic, original_size(file.path), file.modified, own_stamp=file.stamp)
                copy.hints = {name: as_text(value) for name, value in hints.items()} or None
            register.shelf_for(agent, path).copies[path] = copy
    return register


def is_text(path: str) -> bool:
    return path.encode(errors="ignore").decode() == path


def _file(dirs: AppDirs) -> Path:
    return archive_folder(dirs) / "register"


def _saved(dirs: AppDirs) -> Register | None:
    with suppress(OSError, ValueError):
        return msgspec.msgpack.decode(_file(dirs).read_bytes(), type=Register)
    return None

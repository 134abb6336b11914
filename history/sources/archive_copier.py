"""Writes and removes one agent's copies, and keeps the register in step. The caller holds the archive's lock."""

import os
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

import msgspec
import zstandard
from msgspec import Struct

from ...parsers.core.format import Log, LogFinder
from ...parsers.core.retention import begins_with
from ...parsers.core.side_files import side_stamp
from ..base.app_dirs import AppDirs, private_folder, replacing
from .archive_layout import COPY, HINTS, PURGING, Mirror, earlier_path, tail_checksum
from .archive_register import KeptCopy, Register

_LEVEL = 7


class ArchiveReport(Struct):
    copied: int = 0
    unchanged: int = 0
    kept_longer: list[str] = []  # logs that are now only the beginning of their copy
    bytes_read: int = 0
    bytes_written: int = 0
    failed: dict[str, str] = {}


class Copier:
    def __init__(self, dirs: AppDirs, agent: str, register: Register, report: ArchiveReport) -> None:
        self._format, self._mirror = PURGING[agent], Mirror(dirs, agent)
        self._agent, self._register, self._report = agent, register, report
        self._side_files_done: set[str] = set()  # subagents share their parent's

    def keep(self, log: Log) -> None:
        """Bring a log's copy up to date. The register already says whether it is automatic."""
        copies, stem = self._register.shelf_for(self._agent, log.path).copies, self._mirror.stem(log.path)
        copy, report = copies[log.path], self._report
        is_written = copy.stamp != log.stamp and self._keep_log(log, stem, copies)
        copy = copies[log.path]
        is_written |= self._keep_side_files(log, stem, copy)
        copy.stamp = log.stamp
        if copy.size > log.size and not is_written:
            report.kept_longer.append(log.path)
        elif is_written:
            report.copied += 1
        else:
            report.unchanged += 1

    def _keep_log(self, log: Log, stem: str, copies: dict[str, KeptCopy]) -> bool:
        copy = copies[log.path]
        with open(log.path, "rb") as source:
            state = os.fstat(source.fileno())
            length = _unpacked_length(stem + COPY)
            if length and not self.is_held_by(log.path, log.path):
                with zstandard.open(stem + COPY, "rb") as kept:
                    if length == copy.size > state.st_size and begins_with(kept, source):
                        return False
                self._set_aside(log.path, copies)
                copy, length = copies[log.path], 0
            is_whole = length == copy.size == state.st_size and self._is_start_of(log.path, source)
            if not is_whole:
                self._report.bytes_read += state.st_size
                self._report.bytes_written += _pack(source, state.st_size, Path(stem + COPY))
        os.utime(stem + COPY, ns=(state.st_atime_ns, state.st_mtime_ns))
        (file,) = LogFinder().logs(self._agent, [stem + COPY])
        copy.size, copy.modified, copy.own_stamp = state.st_size, state.st_mtime, file.stamp
        copy.tail = tail_checksum(log.path, state.st_size)
        return not is_whole

    def is_held_by(self, path: str, log: str) -> bool:
        """Whether a log has all that the copy at `path` has."""
        with open(log, "rb") as source, zstandard.open(self._mirror.stem(path) + COPY, "rb") as kept:
            try:
                return self._format.holds_all_of(log, source, kept)
            except zstandard.ZstdError:
                return False

    def _is_start_of(self, path: str, source: BinaryIO) -> bool:
        source.seek(0)
        with zstandard.open(self._mirror.stem(path) + COPY, "rb") as kept:
            return begins_with(source, kept)

    def _set_aside(self, path: str, copies: dict[str, KeptCopy]) -> None:
        """The log was written anew, so its copy holds what it no longer does."""
        old = self._mirror.stem(path)
        moment = os.stat(old + COPY).st_mtime_ns
        while (earlier := earlier_path(path, moment)) in copies:
            moment += 1
        new = self._mirror.stem(earlier)
        private_folder(Path(new).parent)
        self.share_side_files(path, earlier)
        if os.path.exists(old + HINTS):
            _copy_file(old + HINTS, new + HINTS)
        os.rename(old + COPY, new + COPY)
        copies[earlier], copies[path] = copies[path], KeptCopy(copies[path].is_automatic)

    def _keep_side_files(self, log: Log, stem: str, copy: KeptCopy) -> bool:
        if log.hints and log.hints != copy.hints:
            with replacing(Path(stem + HINTS)) as file:
                file.write(msgspec.json.encode(log.hints))
            copy.hints = log.hints
        is_written = False
        for path in self._format.companions(log.path):
            if path not in self._side_files_done and os.path.isfile(path) and not os.path.islink(path):
                self._side_files_done.add(path)
                if side_stamp(path) != side_stamp(kept := self._mirror.stem(path)):
                    _copy_file(path, kept)
                    is_written = True
        return is_written

    def share_side_files(self, path: str, other: str) -> None:
        """Give the copy at `other` those that only the copy at `path` has."""
        old, new = self._mirror.stem(path), self._mirror.stem(other)
        for file in filter(os.path.isfile, self._format.companions(old)):
            target = os.path.normpath(os.path.join(os.path.dirname(new), os.path.relpath(file, os.path.dirname(old))))
            if not os.path.exists(target):
                _copy_file(file, target)

    def remove(self, paths: Iterable[str]) -> int:
        """Delete copies, with the side files that no other needs. Returns how many there were."""
        stems = {self._mirror.stem(path): path for path in paths}
        removed = sum(os.path.exists(stem + COPY) for stem in stems)
        side_files = {file for stem in stems for file in self._format.companions(stem)}
        for path, _ in self._register.copies_of(self._agent) if side_files else ():
            if (stem := self._mirror.stem(path)) not in stems:
                side_files.difference_update(self._format.companions(stem))
        # The copies go last, so that an interrupted run finds the rest again.
        for file in (*side_files, *(stem + suffix for suffix in (HINTS, COPY) for stem in stems)):
            Path(file).unlink(missing_ok=True)
            with suppress(OSError):  # it ends at the first that holds something, at the latest the lock's
                os.removedirs(os.path.dirname(file))
        for path in stems.values():
            self._register.shelf_for(self._agent, path).copies.pop(path, None)
        return removed


def _unpacked_length(copy: str) -> int:
    """How much can be read from a copy: less than its header says if it was cut, and 0 if it is garbled or missing."""
    try:
        with zstandard.open(copy, "rb") as kept:
            return sum(map(len, iter(lambda: kept.read(1 << 20), b"")))
    except (FileNotFoundError, zstandard.ZstdError):
        return 0


def _pack(source: BinaryIO, size: int, copy: Path) -> int:
    private_folder(copy.parent)
    source.seek(0)
    with replacing(copy) as file:
        packer = zstandard.ZstdCompressor(_LEVEL, write_checksum=True).compressobj(size)
        while size:  # the log may be growing: copy just what was there
            if not (data := source.read(min(size, 1 << 20))):
                raise OSError("it was cut short while it was being copied")
            size -= len(data)
            file.write(packer.compress(data))
        file.write(packer.flush())
        return file.tell()


def _copy_file(path: str, target: str) -> None:
    private_folder(Path(target).parent)
    with open(path, "rb") as source, replacing(Path(target)) as file:
        state = os.fstat(source.fileno())
        shutil.copyfileobj(source, file)
    os.utime(target, ns=(state.st_atime_ns, state.st_mtime_ns))

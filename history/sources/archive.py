"""Keeps compressed copies of the logs that their agents would delete."""

import os
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

import msgspec
import zstandard
from msgspec import Struct

from ...parsers.core.format import Log
from ...parsers.registry import FORMATS
from ..base.app_dirs import AppDirs, private_folder, replacing
from ..base.errors import SondageError, describe
from .archive_layout import COPY, FORGOTTEN, HINTS, archive_folder, is_behind, mirror_of, original_size

WARNING_DAYS = 7
_LEVEL = 7


class ArchiveReport(Struct):
    copied: int = 0
    unchanged: int = 0
    kept_longer: list[str] = []  # logs that are now shorter than their copy
    bytes_read: int = 0
    bytes_written: int = 0
    failed: dict[str, str] = {}


def perishable(dirs: AppDirs, logs: Iterable[Log]) -> Iterator[tuple[Log, str]]:
    """The logs that an agent will delete, each with its place in the archive. Forgotten ones are left out."""
    archive = str(archive_folder(dirs))
    for log in logs:
        if FORMATS[log.agent].deletes_after_days and log.size and not log.path.startswith(archive):
            stem = mirror_of(dirs, log.agent, log.path)
            if not os.path.exists(stem + FORGOTTEN):
                yield log, stem


def at_risk(dirs: AppDirs, logs: Iterable[Log]) -> list[Log]:
    """Logs in the last week before their deletion, or past it, with no full copy."""
    now = time.time()

    def is_due(log: Log) -> bool:
        days = FORMATS[log.agent].deletes_after_days or 0
        return days - WARNING_DAYS <= (now - log.modified) / 86400

    return [log for log, stem in perishable(dirs, filter(is_due, logs)) if original_size(stem + COPY) < log.size]


def archive_logs(dirs: AppDirs, logs: Iterable[Log], report: Callable[[int, int], None]) -> ArchiveReport:
    from filelock import FileLock

    result = ArchiveReport()
    pending = list(perishable(dirs, logs))
    try:
        lock = FileLock(private_folder(archive_folder(dirs)) / "archive.lock").acquire()
    except OSError as error:
        raise SondageError(f"Cannot write the archive: {describe(error)}") from error
    with lock:
        for done, (log, stem) in enumerate(pending, 1):
            try:
                _archive(log, stem, result)
            except OSError as error:
                result.failed[log.path] = describe(error)
            report(done, len(pending))
    return result


def _archive(log: Log, stem: str, result: ArchiveReport) -> None:
    copy = Path(stem + COPY)
    held = original_size(str(copy))
    if held == log.size and not is_behind(copy.stat().st_mtime, log):
        result.unchanged += 1
        return
    with open(log.path, "rb") as source:
        state = os.fstat(source.fileno())
        if state.st_size < held:
            result.kept_longer.append(log.path)
            return
        private_folder(copy.parent)
        if held > 0 and log.path.endswith(".jsonl") and not _begins_with(source, copy):
            earlier = private_folder(copy.parent / f"earlier-{copy.stat().st_mtime_ns}")
            copy.rename(earlier / copy.name)  # the log was written anew, so this holds what it no longer does
        if log.hints:
            with replacing(Path(stem + HINTS)) as file:
                file.write(msgspec.json.encode(log.hints))
        for companion in filter(os.path.isfile, FORMATS[log.agent].companions(log.path)):
            with replacing(copy.with_name(os.path.basename(companion))) as file:
                file.write(Path(companion).read_bytes())
        with replacing(copy) as file:
            packer = zstandard.ZstdCompressor(_LEVEL, write_checksum=True).compressobj(state.st_size)
            left = state.st_size  # the log may be growing: copy just what was there
            while left:
                if not (data := source.read(min(left, 1 << 20))):
                    raise OSError("it was cut short while it was being copied")
                left -= len(data)
                file.write(packer.compress(data))
            file.write(packer.flush())
    os.utime(copy, ns=(state.st_atime_ns, state.st_mtime_ns))
    result.copied += 1
    result.bytes_read += state.st_size
    result.bytes_written += copy.stat().st_size


def _begins_with(source: BinaryIO, copy: Path) -> bool:
    try:
        with zstandard.open(copy, "rb") as kept:
            return all(data == source.read(len(data)) for data in iter(lambda: kept.read(1 << 20), b""))
    except zstandard.ZstdError:
        return False
    finally:
        source.seek(0)


def forget(dirs: AppDirs, agent: str, paths: Iterable[str]) -> int:
    """Delete the copies of some logs, and keep them from being copied again. Returns how many there were."""
    removed = 0
    for path in paths:
        is_copy = path.startswith(str(archive_folder(dirs)))
        stem = path.removesuffix(COPY) if is_copy else mirror_of(dirs, agent, path)
        private_folder(Path(stem).parent)
        Path(stem + FORGOTTEN).touch()
        removed += os.path.exists(stem + COPY)
        for kept in (stem + COPY, stem + HINTS, *FORMATS[agent].companions(stem)):
            Path(kept).unlink(missing_ok=True)
    return removed

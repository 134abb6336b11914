"""Where archived copies lie: archive/v1/<agent>/<the log's whole path>.zst, with the log's own time.

The layout describes itself, so no catalogue can be lost, and `zstd -d` gets any log back.
"""

import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import zstandard

from ...parsers.core.format import Format, Log, LogFinder
from ...parsers.core.json_values import as_text
from ...parsers.core.side_files import side_record
from ..base.app_dirs import AppDirs

COPY, HINTS, FORGOTTEN = ".zst", ".hints", ".forgotten"


def archive_folder(dirs: AppDirs) -> Path:
    return dirs.data / "archive" / "v1"


def mirror_of(dirs: AppDirs, agent: str, path: str) -> str:
    """A log's place in the archive, before its suffix."""
    drive, rest = os.path.splitdrive(path)
    return os.path.join(archive_folder(dirs), agent, drive.strip(":\\"), rest.lstrip(os.sep))


def original_size(copy: str) -> int:
    """How long the log was when it was copied, or -1 if there is no readable copy."""

    try:
        with open(copy, "rb") as file:
            return zstandard.frame_content_size(file.read(18))
    except (OSError, zstandard.ZstdError):
        return -1


def copies_to_read(
    dirs: AppDirs, roots: Iterable[tuple[Format, Path]], live: Mapping[str, Log], finder: LogFinder
) -> Iterator[Log]:
    """The copies whose originals are gone, or have been cut short."""
    for each, root in roots:
        if each.deletes_after_days is None:
            continue
        mirror = mirror_of(dirs, each.name, str(root))
        for copy in finder.logs(each.name, finder.files(mirror, COPY)):
            stem = copy.path.removesuffix(COPY)
            original = live.get(str(root) + stem[len(mirror) :])
            if original is None or (is_behind(copy.modified, original) and original_size(copy.path) > original.size):
                copy.hints = {name: as_text(value) for name, value in side_record(stem + HINTS).items()}
                yield copy


def is_behind(copied: float, log: Log) -> bool:
    return abs(copied - log.modified) > 1e-5

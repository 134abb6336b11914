"""Where archived copies lie: archive/v1/<agent>/<the log's whole path>.zst, with the log's own time.

Side files lie round a copy as they do round its log. A copy that a rewritten log displaced has `earlier-<time>` in its
path. The layout describes itself, so `zstd -d` gets any log back.
"""

import os
import re
from pathlib import Path
from zlib import crc32

import zstandard

from ...parsers.core.retention import PurgingFormat
from ...parsers.registry import FORMATS
from ..base.app_dirs import AppDirs

COPY, HINTS, FORGOTTEN = ".zst", ".hints", ".forgotten"
PURGING = {name: each for name, each in FORMATS.items() if isinstance(each, PurgingFormat)}
_EARLIER = re.compile(r"[/\\]earlier-\d{9,}(?=[/\\])")
_TAIL = 4096  # bytes


def archive_folder(dirs: AppDirs) -> Path:
    return dirs.data / "archive" / "v1"


class Mirror:
    """One agent's part of the archive. A copy goes by the path of the log that it mirrors."""

    def __init__(self, dirs: AppDirs, agent: str) -> None:
        self.folder = str(archive_folder(dirs) / agent)

    def stem(self, path: str) -> str:
        """A log's place in the archive, before its suffix."""
        drive, rest = os.path.splitdrive(path)
        return self.folder + os.sep + (drive.strip(":\\") + rest).lstrip(os.sep)

    def path(self, stem: str) -> str:
        """The other way round. A path outside the archive comes back as it is."""
        rest = stem.removeprefix(self.folder)
        if os.name != "nt" or rest == stem:
            return rest
        return f"{rest[1]}:{rest[2:]}" if rest[2] == os.sep else os.sep + rest


def earlier_path(path: str, moment: int) -> str:
    drive, rest = os.path.splitdrive(path)
    return f"{drive}{os.sep}earlier-{moment:019}{rest}"


def original_path(path: str) -> str:
    return _EARLIER.sub("", path)


def original_size(copy: str) -> int:
    """How long the log was when it was copied, or -1 if there is no readable copy."""
    try:
        with open(copy, "rb") as file:
            return zstandard.frame_content_size(file.read(18))
    except (OSError, zstandard.ZstdError):
        return -1


def tail_checksum(path: str, end: int) -> int | None:
    """Of the bytes before an offset. It tells a log that has grown from one written anew, without unpacking a copy."""
    try:
        with open(path, "rb") as file:
            return crc32(file.read(end - file.seek(max(0, end - _TAIL))))
    except OSError:
        return None

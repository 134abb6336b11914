"""Ages logs, and looks into the archive."""

import os
import time

from sondage.history.base.app_dirs import AppDirs
from sondage.history.sources.archive_layout import archive_folder


def age(log, days):
    os.utime(log.path, (time.time() - days * 86400,) * 2)
    return log


def copies():
    return sorted(archive_folder(AppDirs.of_user()).rglob("*.zst"))


def copy_of(log):
    return next((copy for copy in copies() if copy.stem == log.path.name), None)


def kept_files():
    """The names of those in the archive that hold anything."""
    files = archive_folder(AppDirs.of_user()).rglob("*")
    return sorted(path.name for path in files if path.is_file() and path.stat().st_size)


def spill(log, output, parent=None):
    """A call of a Claude Code log whose output went to a side file."""
    path = (parent or log).path.with_suffix("") / "tool-results" / f"{log.last_uuid}.txt"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(output)
    notice = f"Output too large (60KB). Full output saved to: {path}\n\nPreview (first 2KB):\n..."
    return log.shell("make", f"<persisted-output>\n{notice}\n</persisted-output>")

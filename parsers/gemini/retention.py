"""How long Gemini CLI keeps a session, by `general.sessionRetention` in its settings."""

import math
import os
import re
from pathlib import Path

from ..core.format import Home
from ..core.json_values import Record, as_record, as_text, iso_time
from ..core.retention import FOR_EVER, UNKNOWN_RETENTION, Retention, read_settings, system_settings

_KEY = "sessionRetention"
_SYSTEM = "/etc/gemini-cli", "/Library/Application Support/GeminiCli", "C:/ProgramData/gemini-cli"
_UPDATED = re.compile(rb'"lastUpdated"\s*:\s*"([\w:.+-]+)"')
_END = 1 << 14  # bytes
_DAYS = {"h": 1 / 24, "d": 1, "w": 7, "m": 30}


def retention_in(home: Home, cwd: str) -> Retention:
    system = system_settings(home, *_SYSTEM)
    own = [home.folder("GEMINI_CLI_HOME"), *([Path(cwd)] if cwd and "\0" not in cwd else [])]
    files = [each / "system-defaults.json" for each in system]
    files += [each / "settings.json" for each in (*(folder / ".gemini" for folder in own), *system)]
    chosen: Record = {"maxAge": "30d"}
    for path in files:  # each overrides those before it
        if (settings := read_settings(path, _KEY)) is None:
            return UNKNOWN_RETENTION
        chosen |= as_record(as_record(settings.get("general")).get(_KEY) or settings.get(_KEY))
    days = _days(chosen["maxAge"]) if chosen["maxAge"] else math.inf
    most = count if isinstance(count := chosen.get("maxCount"), int) else None
    # With a value that it refuses, it purges nothing.
    is_refused = days < (_days(chosen.get("minRetention")) or 1) or (most is not None and most < 1)
    return FOR_EVER if chosen.get("enabled") is False or is_refused else Retention(days, most)


def last_updated(path: str) -> float | None:
    """What it goes by, whatever the file's own time: at the head of a document, or at the end of a journal."""
    try:
        with open(path, "rb") as file:
            ends = file.read(_END)
            file.seek(max(len(ends), file.seek(0, os.SEEK_END) - _END))
            ends += file.read()
    except OSError:
        return None
    return max(filter(None, (iso_time(each.decode()) for each in _UPDATED.findall(ends))), default=None)


def _days(period: object) -> float:
    found = re.fullmatch(r"([0-9]+)([hdwm])", as_text(period))
    return float(found[1]) * _DAYS[found[2]] if found else 0

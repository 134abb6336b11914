"""Exports flags to a notes file, by appending and nothing else."""

import os
import re
import shlex
from collections.abc import Iterable
from pathlib import Path

from ...analysis.text.formatting import day_and_time
from ...analysis.text.hashing import stable_hash
from ...analysis.text.privacy import MASKED, Privacy
from ...analysis.text.quoting import block_quote, code_span, inline
from ...analysis.text.redaction import presentable
from ...analysis.text.sanitise import one_line
from ..base.app_dirs import private_folder
from ..base.errors import SondageError
from ..base.repositories import folder_name
from ..sessions.cache import SessionCache
from .flags import Flag, place_of

_MARKER = re.compile(rb"<!-- sondage ([0-9a-f]{16}) ([0-9a-f]{8}) -->")


def open_command(session_id: str, turn: int, is_demo: bool = False) -> str:
    address = shlex.quote(f"{one_line(session_id, 500)}:{turn}")
    command = f"sondage open -- {address}" if session_id.startswith("-") else f"sondage open {address}"
    return f"{command} --demo" if is_demo else command


def export_flags(cache: SessionCache, flags: Iterable[Flag], path: Path, privacy: Privacy = MASKED) -> int:
    """Append the flags that the file does not hold yet, and return how many that was."""
    from filelock import FileLock

    try:
        if path.exists() and not path.is_file():
            raise SondageError(f"Cannot write {path}: it is a folder or a device, not a file.")
        # Two explorers must not both decide that a passage is missing.
        with FileLock(private_folder(cache.homes.dirs.data) / "notes.lock"), open(path, "a+b", buffering=0) as file:
            file.seek(0)
            held = file.read()
            if held.startswith((b"\xff\xfe", b"\xfe\xff")):
                raise SondageError(f"{path} is saved as UTF-16. Save it as UTF-8, and export again.")
            marks = {(passage.decode(), note.decode()) for passage, note in _MARKER.findall(held)}
            marks |= {(passage, "") for passage, _ in marks}
            entries = [entry for flag in flags if (entry := _addition(cache, flag, marks, privacy))]
            if entries:
                gap = "" if not held else "\n" if held.endswith(b"\n") else "\n\n"
                text = gap + "\n".join(entries)
                _append(file.fileno(), text.replace("\n", "\r\n" if b"\r\n" in held else "\n").encode(), len(held))
            return len(entries)
    except OSError as error:
        raise SondageError(f"Cannot write {error.filename or path}: {error.strerror or error}") from error


def _append(descriptor: int, data: bytes, length: int) -> None:
    try:
        while data:
            data = data[os.write(descriptor, data) :]
        os.fsync(descriptor)
    except BaseException:
        os.ftruncate(descriptor, length)  # neither a full disk nor Ctrl+C leaves half an entry
        raise


def _addition(cache: SessionCache, flag: Flag, marks: set[tuple[str, str]], privacy: Privacy) -> str:
    """What the file lacks of a flag: all of it, a note that was written since, or nothing. Adds to `marks`."""

    passage = f"{stable_hash(f'{flag.session} {flag.first_anchor} {flag.last_anchor} {presentable(flag.text)}'):016x}"
    note = f"{stable_hash(flag.note) & 0xFFFFFFFF:08x}"
    place = place_of(cache, flag)
    link = code_span(open_command(flag.session, place.first if place else flag.turn, cache.homes.is_demo))
    marker = f"<!-- sondage {passage} {note} -->"
    note_line = f"**Note:** {inline(privacy.clean(flag.note))}\n\n" if flag.note else ""
    has_passage, has_note = (passage, "") in marks, (passage, note) in marks
    marks |= {(passage, ""), (passage, note)}
    if has_passage:
        return "" if has_note or not flag.note else f"{note_line}— on {link} above {marker}\n"
    day = day_and_time(flag.time) if flag.time else ""
    project = folder_name(flag.project) if flag.project else ""
    facts = (flag.speaker, project, flag.title, flag.agent, day, flag.phase)
    citation = " · ".join(inline(privacy.clean(fact)) for fact in facts if fact)
    heading = inline(privacy.line(flag.title, 80))
    return f"## {heading}\n\n{block_quote(privacy.clean(flag.text))}\n\n{note_line}— {citation} · {link} {marker}\n"

"""Exports flags to a notes file, by appending and nothing else."""

import os
import shlex
import time
from collections.abc import Callable, Iterable
from pathlib import Path

from ..analysis.outline import digest
from ..analysis.plain import one_line
from ..analysis.quoting import block_quote, inline
from ..analysis.redaction import presentable
from .cache import SessionCache
from .errors import SondageError, describe
from .flags import Flag, place_of
from .folders import folder_name
from .places import private_folder


def open_command(session_id: str, turn: int) -> str:
    return f"sondage open {'-- ' * session_id.startswith('-')}{shlex.quote(f'{one_line(session_id, 500)}:{turn}')}"


def export_flags(
    cache: SessionCache, flags: Iterable[Flag], path: Path, mask: bool = True, scrub: Callable[[str], str] = str
) -> int:
    """Append the flags that the file does not hold yet, and return how many that was."""
    from filelock import FileLock

    try:
        # Two explorers must not both decide that a passage is missing.
        with FileLock(private_folder(cache.library.places.data) / "notes.lock"), open(path, "a+b", buffering=0) as file:
            file.seek(0)
            held = file.read()
            if held.startswith((b"\xff\xfe", b"\xfe\xff")):
                raise SondageError(f"{path} is saved as UTF-16. Save it as UTF-8, and export again.")
            entries = [entry for flag in flags if (entry := _addition(cache, flag, held, mask, scrub))]
            entries = list(dict.fromkeys(entries))
            if entries:
                gap = "" if not held else "\n" if held.endswith(b"\n") else "\n\n"
                text = gap + "\n".join(entries)
                _append(file.fileno(), text.replace("\n", "\r\n" if b"\r\n" in held else "\n").encode(), len(held))
            return len(entries)
    except OSError as error:
        raise SondageError(
            f"Cannot write {describe(error) if error.filename else f'{path}: {describe(error)}'}"
        ) from error


def _append(descriptor: int, data: bytes, length: int) -> None:
    try:
        while data:
            data = data[os.write(descriptor, data) :]
        os.fsync(descriptor)
    except OSError:
        os.ftruncate(descriptor, length)  # a full disk leaves no half entry
        raise


def _addition(cache: SessionCache, flag: Flag, held: bytes, mask: bool, scrub: Callable[[str], str]) -> str:
    """What the file lacks of a flag: all of it, a note that was written since, or nothing."""

    def shown(text: str) -> str:
        return scrub(presentable(text, mask))

    passage = f"{digest(f'{flag.session} {flag.first_anchor} {flag.last_anchor} {presentable(flag.text)}'):016x}"
    note = f"{digest(flag.note) & 0xFFFFFFFF:08x}"
    place = place_of(cache, flag)
    command = open_command(flag.session, place.first if place else flag.turn)
    link = f"`` {command} ``" if "`" in command else f"`{command}`"
    marker = f"<!-- sondage {passage} {note} -->"
    note_line = f"**Note:** {inline(shown(flag.note))}\n\n" if flag.note else ""
    if f"<!-- sondage {passage} ".encode() in held:
        return "" if not flag.note or marker.encode() in held else f"{note_line}— on {link} above {marker}\n"
    day = time.strftime("%Y-%m-%d %H:%M", time.localtime(flag.time)) if flag.time else ""
    project = folder_name(flag.project) if flag.project else ""
    facts = (flag.speaker, project, flag.title, flag.agent, day, flag.phase)
    citation = " · ".join(inline(shown(fact)) for fact in facts if fact)
    heading = inline(one_line(shown(flag.title), 80))
    return f"## {heading}\n\n{block_quote(shown(flag.text))}\n\n{note_line}— {citation} · {link} {marker}\n"

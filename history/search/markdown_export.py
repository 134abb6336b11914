"""Sessions as Markdown, one at a time or a folder of them."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from msgspec import Struct

from ...analysis.text.formatting import day_and_time
from ...analysis.text.hashing import stable_hash
from ...analysis.text.privacy import MASKED, Privacy
from ...analysis.text.quoting import block_quote, fenced, inline, speaker_of
from ..base.app_dirs import replacing
from ..base.errors import SondageError, describe
from ..index.summary import Session
from ..sessions.scope import local_day
from .excerpts import Excerpt

_MARK = re.compile(rb"\n<!-- sondage extract ([0-9a-f]{16}) -->\n\Z")


def as_markdown(
    session: Session, excerpts: Iterable[Excerpt], privacy: Privacy = MASKED, quoted: bool = False
) -> Iterator[str]:
    """`quoted` is for files: there no turn may pass for a heading, a picture or HTML."""
    escape = inline if quoted else str
    facts = (session.agent, session.project, session.branch, day_and_time(session.started), session.id)
    yield f"# {escape(session.shown_title(privacy))}\n\n{' · '.join(escape(fact) for fact in facts if fact)}\n"
    phase = None
    for excerpt in excerpts:
        if excerpt.phase != phase:
            phase = excerpt.phase
            label = f" · {escape(phase.label)}" if phase.label else " (inferred)" if phase.inferred else ""
            yield f"**{phase.name}{label}**\n"
        text = fenced(excerpt.text) if excerpt.turn.call else block_quote(excerpt.text) if quoted else excerpt.text
        remark = " (abandoned)" if excerpt.abandoned else ""
        remark += f" ({excerpt.cut:,} characters cut)" if excerpt.cut else ""
        yield f"## {speaker_of(excerpt.turn)} · turn {excerpt.number}{remark}\n\n{text}\n"


class FolderReport(Struct):
    written: list[str] = []
    removed: list[str] = []
    left_alone: list[str] = []  # not ours, or edited since


def write_folder(
    folder: Path, sessions: Iterable[Session], render: Callable[[Session], str], clean: bool
) -> FolderReport:
    """One file a session. Each ends with a checksum, so only files that we wrote and nobody edited are touched."""
    report = FolderReport()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for session in sessions:
            if not (body := render(session)):
                continue
            path = folder / f"{local_day(session.started)}_{_safe_name(session)}.md"
            if os.path.lexists(path) and not _is_ours(path):
                report.left_alone.append(str(path))
                continue
            with replacing(path) as file:
                file.write(f"{body}\n<!-- sondage extract {stable_hash(body):016x} -->\n".encode())
            report.written.append(str(path))
        current = set(report.written)
        for path in sorted(folder.glob("*.md")) if clean else ():
            if str(path) not in current and _is_ours(path):
                path.unlink()
                report.removed.append(str(path))
    except OSError as error:
        raise SondageError(f"Cannot write the extracts: {describe(error)}") from error
    return report


def _safe_name(session: Session) -> str:
    name = re.sub(r"[^A-Za-z0-9_-]", "_", session.id)[:80]
    return f"{session.agent}_{name}" + ("" if name == session.id else f"_{stable_hash(session.id) & 0xFFFFFF:06x}")


def _is_ours(path: Path) -> bool:
    if path.is_symlink() or not path.is_file():
        return False
    data = path.read_bytes()
    mark = _MARK.search(data, max(0, len(data) - 60))
    return mark is not None and int(mark[1], 16) == stable_hash(data[: mark.start()].decode(errors="replace"))

"""The outline: all that analysis needs to know about each turn, without its text."""

from binascii import b2a_base64
from collections.abc import Iterable
from hashlib import blake2b

from msgspec import Struct

from ..parsers.model import Kind, Reply, Role, Status, ToolKind, Turn
from .clues import Clues, clues_of
from .gist import Gist, gist_of
from .steps import Step, step_of
from .task_script import Boundary, boundaries_of


class Entry(Struct, array_like=True, omit_defaults=True, gc=False):
    """One turn, worked out from that turn alone so that a growing log never changes earlier entries."""

    kind: Kind
    role: Role
    time: float | None
    line: int | None
    size: int  # characters, a call's result included
    anchor: int  # what stored data points at
    identity: int  # the same in every log that copies the turn
    aside: bool = False
    planning: bool = False
    model: str | None = None
    clues: Clues | None = None
    tool: str = ""
    tool_kind: ToolKind | None = None
    status: Status | None = None
    files: tuple[str, ...] = ()
    output_size: int = 0
    output_line: int | None = None
    step: Step | None = None
    child: str | None = None
    boundaries: tuple[Boundary, ...] = ()
    gist: Gist | None = None


class Outline(Struct, array_like=True):
    entries: list[Entry] = []  # turn N is entries[N - 1]
    replies: list[Reply] = []


def digest(text: str) -> int:
    """A 63-bit hash. Users' flags and verdicts hold anchors made with it, so it must never change."""
    return int.from_bytes(blake2b(text.encode(errors="replace"), digest_size=8).digest()) >> 1


def short_digest(text: str) -> str:
    """Stands in for an id that is only ever compared, at half its size."""
    return b2a_base64(blake2b(text.encode(errors="replace"), digest_size=9).digest(), newline=False).decode()


def anchor_of(turn: Turn) -> int:
    """The record's own id, else its time and text: either outlives a renumbering."""
    if turn.uid:
        return digest(f"{turn.kind} {turn.uid}")
    return digest(f"{turn.kind} {turn.time} {turn.input_text}")


def entry_of(turn: Turn, session_id: str, number: int, before: Entry | None) -> Entry:
    anchor = anchor_of(turn)
    if turn.call and turn.origin:
        identity = anchor if turn.origin == turn.uid else digest(f"tool {turn.origin}")
    elif turn.origin:
        identity = digest(f"{turn.origin} {turn.kind} {turn.text[:80]}")
    elif turn.time:
        # Two sessions can say "yes" at the same moment; only a copy also has the same turn before it.
        identity = digest(f"{turn.time} {turn.input_text[:200]} {before.identity if before else ''}")
    else:
        identity = digest(f"{session_id} {number}")
    entry = Entry(
        turn.kind,
        turn.role,
        turn.time,
        turn.line,
        len(turn.text),
        anchor,
        identity,
        turn.aside,
        turn.planning,
        turn.model,
        clues_of(turn),
        boundaries=boundaries_of(turn),
    )
    if call := turn.call:
        entry.size += len(call.subject) + len(call.output) + sum(len(e.old) + len(e.new) for e in call.edits)
        entry.tool, entry.tool_kind, entry.status, entry.files = call.name, call.kind, call.status, call.files
        entry.output_size, entry.output_line, entry.child = len(call.output), call.output_line, call.child
        entry.step = step_of(turn, call)
    else:
        entry.gist = gist_of(turn)
    return entry


def entries_of(turns: Iterable[Turn], session_id: str = "") -> list[Entry]:
    entries: list[Entry] = []
    for number, turn in enumerate(turns, 1):
        entries.append(entry_of(turn, session_id, number, entries[-1] if entries else None))
    return entries

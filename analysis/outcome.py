"""How a session ended, and the evidence for saying so."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from .outline import Entry
from .signals import Signal

Result = Literal["success", "partial", "failure", "unknown"]


class Outcome(Struct, array_like=True, frozen=True, gc=False):
    result: Result
    evidence: str = ""
    turn: int | None = None


def outcome_of(entries: Sequence[Entry], signals: Sequence[Signal]) -> Outcome:
    return Outcome("unknown")

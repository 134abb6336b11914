"""Evidence of trouble, turn by turn, and what it adds up to."""

from collections.abc import Iterable, Sequence
from typing import Literal

from msgspec import Struct

from .outline import Entry

SignalKind = Literal["correction", "interruption", "refusal", "confusion", "failure", "loop"]
HUMAN_SIDE = frozenset({"correction", "interruption", "refusal"})
HUMAN_WEIGHT = 3
HOTSPOT_SCORE = 20


class Signal(Struct, array_like=True, gc=False):
    turn: int
    kind: SignalKind
    reason: str
    incident: int  # the first turn of the incident that it is part of; an incident stays on one side

    @property
    def weight(self) -> int:
        return HUMAN_WEIGHT if self.kind in HUMAN_SIDE else 1


def find_signals(entries: Sequence[Entry]) -> list[Signal]:
    """At most one signal a turn, in turn order."""
    signals = []
    for number, entry in enumerate(entries, 1):
        if entry.status == "failed":
            signals.append(Signal(number, "failure", f"{entry.tool} failed", number))
        elif entry.status == "refused":
            signals.append(Signal(number, "refusal", f"you refused {entry.tool}", number))
    return signals


def counted(signals: Iterable[Signal]) -> list[Signal]:
    """The first signal of each incident: what counts and scores are made of."""
    first: dict[int, Signal] = {}
    for signal in signals:
        first.setdefault(signal.incident, signal)
    return list(first.values())

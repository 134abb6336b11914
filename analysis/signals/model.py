"""A signal is evidence of trouble on one turn. This is what signals add up to."""

from collections.abc import Iterable
from typing import Literal, TypeVar

from msgspec import Struct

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


_AnySignal = TypeVar("_AnySignal", bound=Signal)


def counted(signals: Iterable[_AnySignal]) -> list[_AnySignal]:
    """The first signal of each incident: what counts and scores are made of."""
    first: dict[int, _AnySignal] = {}
    for signal in signals:
        first.setdefault(signal.incident, signal)
    return list(first.values())

"""The marks on the transcript's scrollbar."""

from bisect import bisect_left
from collections.abc import Sequence

from ...analysis.signals.model import HUMAN_SIDE
from ..base.palette import StyledText
from .turn_block import Document


class ScrollbarMarks:
    def __init__(self, document: Document, hits: Sequence[int]) -> None:
        troubles = document.troubles
        self._kinds = (
            (sorted(document.flags), ("⚑", "accent")),
            (hits, ("◂", "you bold")),
            ([number for number, each in troubles.items() if each.kind in HUMAN_SIDE], ("▪", "bad")),
            (list(troubles), ("▪", "warn")),
        )
        self._height = 0
        self._lines: dict[int, StyledText] = {}

    def of(self, turns: Sequence[int]) -> StyledText | None:
        """The first kind of mark that any of some turns has."""
        for numbers, mark in self._kinds if turns else ():
            within = numbers[bisect_left(numbers, turns[0]) : bisect_left(numbers, turns[-1] + 1)]
            if any(number in turns for number in within):
                return mark
        return None

    def by_line(self, order: Sequence[int], height: int) -> dict[int, StyledText]:
        """Each line of the bar stands for its share of the turns, which must be the same at every call."""
        if height != self._height:
            shares = (order[-(-y * len(order) // height) : -(-(y + 1) * len(order) // height)] for y in range(height))
            self._height, self._lines = height, {y: mark for y, each in enumerate(shares) if (mark := self.of(each))}
        return self._lines

"""What one turn's text shows of trouble, before its neighbours are considered."""

from msgspec import Struct

from ..parsers.model import Turn


class Clues(Struct, array_like=True, omit_defaults=True, gc=False):
    cues: int = 0


def clues_of(turn: Turn) -> Clues | None:
    return None

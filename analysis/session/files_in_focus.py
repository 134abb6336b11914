"""Which files were being worked on around each turn. "No, that's wrong" names nothing; its neighbours do."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from functools import cache

from msgspec import Struct

from ..turns.facts import TurnFacts

LOOK_BACK = 20  # turns for which a touched file stays in focus
LOOK_AHEAD = 8
MOST_FILES = 3


class Stretch(Struct, array_like=True, frozen=True, gc=False):
    """Runs from turn `first` to the next stretch."""

    first: int
    files: tuple[str, ...]
    is_edited: bool = False  # whether the session changed any of them


def find_stretches(entries: Sequence[TurnFacts], locate: Callable[[str], str | None]) -> list[Stretch]:
    """`locate` gives a file's path within the project, or None for one outside it."""
    located = cache(lambda files: tuple(filter(None, map(locate, files))))
    focus: list[tuple[str, ...]] = []
    edited: tuple[str, ...] = ()
    read: tuple[str, ...] = ()
    ever_edited: set[str] = set()
    edited_at = read_at = -LOOK_BACK - 1
    for position, entry in enumerate(entries):
        own = located(entry.files) if entry.files else ()
        if position - edited_at > LOOK_BACK:
            edited = ()
        if own:
            if entry.tool_kind == "read":
                read, read_at = own, position
            else:
                edited, edited_at = tuple(dict.fromkeys(own + edited))[:MOST_FILES], position
                ever_edited.update(own)
            for earlier in range(position - 1, max(-1, position - 1 - LOOK_AHEAD), -1):
                if focus[earlier]:
                    break
                focus[earlier] = own
        focus.append(own or edited or (read if position - read_at <= LOOK_BACK else ()))
    changes = ((at, files) for at, files in enumerate(focus) if not at or files != focus[at - 1])
    return [Stretch(at + 1, files, not ever_edited.isdisjoint(files)) for at, files in changes]


def files_around(stretches: Sequence[Stretch], number: int) -> tuple[str, ...]:
    position = bisect_right(stretches, number, key=lambda stretch: stretch.first)
    return stretches[position - 1].files if position else ()

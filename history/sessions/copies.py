"""A turn that a resumed or forked log repeats counts once."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from operator import attrgetter
from typing import Any, TypeVar

from ..index.summary import Session

T = TypeVar("T")


class CopyFilter:
    """Given one session's items after another, it passes on those that no earlier session had."""

    def __init__(self, identity: Callable[[Any], Hashable] = attrgetter("identity")) -> None:
        self._identity = identity
        self._seen: set[Hashable] = set()

    def originals(self, items: Sequence[T]) -> Sequence[T]:
        identities = list(map(self._identity, items))
        if not self._seen.isdisjoint(identities):
            items = [item for item, identity in zip(items, identities, strict=True) if identity not in self._seen]
        self._seen.update(identities)
        return items


def oldest_first(sessions: Iterable[Session]) -> list[Session]:
    """The order in which originals come before their copies."""
    return sorted(sessions, key=attrgetter("started", "ended", "id"))

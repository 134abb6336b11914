"""The activity of a scope's sessions, with each turn once however many resumed or forked logs repeat it."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Generic, NamedTuple, TypeVar

from ...analysis.activity.model import CHARACTERS_A_TOKEN, Activity, Event
from ...analysis.session.outcome import RESULTS
from ...analysis.text.redaction import presentable
from ..base.repositories import relative_to_checkout
from ..index.summary import Session
from ..sessions.cache import SessionCache
from ..sessions.copies import CopyFilter, oldest_first
from ..sessions.scope import Scope

M = TypeVar("M", bound=Event, covariant=True)


class TurnRef(NamedTuple):
    session: Session
    turn: int


class Occurrence(NamedTuple, Generic[M]):
    session: Session
    root: Session  # a subagent's work counts towards the session that started it
    event: M

    @property
    def place(self) -> TurnRef:
        return TurnRef(self.session, self.event.turn)

    @property
    def time(self) -> float:
        return self.event.time or self.session.ended


class Activities:
    def __init__(self, cache: SessionCache, scope: Scope, about: Collection[Session] | None = None) -> None:
        """`about` narrows the scope to those sessions and their subagents."""
        self.cache, self.scope = cache, scope
        root = cache.catalog.root
        wanted = None if about is None else set(map(root, about))
        sessions = oldest_first(cache.catalog.select(scope, subagents=True))
        self.sessions = {each: root(each) for each in sessions if wanted is None or root(each) in wanted}
        self.roots = oldest_first(set(self.sessions.values()))
        self.by_session = {each: cache.activity(each) for each in self.sessions}

    def own(self, pick: Callable[[Activity], Sequence[M]]) -> Iterable[tuple[Session, Session, Sequence[M]]]:
        """Each session, its root, and those of its events that no earlier log holds."""
        copies, is_dated = CopyFilter(), self.scope.since or self.scope.until
        for session, activity in self.by_session.items():
            events = [each for each in pick(activity) if self.scope.covers(each.time)] if is_dated else pick(activity)
            if events := copies.originals(events):
                yield session, self.sessions[session], events

    def cases(self, pick: Callable[[Activity], Sequence[M]]) -> list[Occurrence[M]]:
        return [Occurrence(session, root, event) for session, root, events in self.own(pick) for event in events]


def roots_of(cases: Iterable[Occurrence[Event]]) -> list[Session]:
    return list(dict.fromkeys([case.root for case in cases]))


def one_a_session(cases: Iterable[Occurrence[M]], most: int) -> list[Occurrence[M]]:
    """The first case of each session, up to `most`."""
    first: dict[Session, Occurrence[M]] = {}
    for case in cases:
        first.setdefault(case.root, case)
    return list(first.values())[:most]


def outcomes_of(sessions: Iterable[Session]) -> dict[str, int]:
    counts = Counter(session.outcome.result for session in sessions)
    return {result: counts[result] for result in RESULTS}


def outcomes_text(outcomes: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {result}" for result, count in outcomes.items() if count)


def tokens_in(characters: int) -> int:
    """An estimate: logs record tokens by the request, not by the call."""
    return round(characters / CHARACTERS_A_TOKEN)


def short_path(session: Session, path: str) -> str:
    """Relative to the session's checkout where it lies inside it, with secrets masked."""
    return presentable(relative_to_checkout(path, session.cwd or "", session.checkout or "") or path)

"""What a search found."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Set
from functools import cached_property
from typing import Literal, Protocol

from msgspec import Struct
from msgspec.structs import replace

from ...parsers.core.model import Turn
from ..index.summary import Session
from ..index.tokenizer import folded
from ..query.highlight import Highlighter
from ..query.parse import Query
from ..sessions.catalog import Catalog
from ..sessions.scope import Scope

Match = Literal["all", "some", "meaning"]


class Hit(Struct, frozen=True, gc=False):
    session: Session
    turn: int
    score: float = 0.0
    time: float | None = None
    digest: int = 0  # the same for turns with the same text

    def order(self) -> tuple[float, float, str, int]:
        return -round(self.score, 3), -self.session.ended, self.session.id, self.turn

    def with_score(self, score: float) -> "Hit":
        return replace(self, score=score)


class Hits(Protocol):
    counts: dict[int, int]  # by sid, in every scope

    def best(self, sids: Set[int], limit: int) -> list[Hit]:
        """At least the best `limit` in these sessions, in any order; with 0, all of them."""

    def turns_in(self, session: Session) -> list[int]: ...


class ListedHits:
    def __init__(self, hits: Iterable[Hit] = ()) -> None:
        self._hits = list(hits)
        self.counts: dict[int, int] = Counter(hit.session.sid for hit in self._hits)

    def best(self, sids: Set[int], limit: int) -> list[Hit]:
        return [hit for hit in self._hits if hit.session.sid in sids]

    def turns_in(self, session: Session) -> list[int]:
        return sorted(hit.turn for hit in self._hits if hit.session.sid == session.sid)


class SearchResult(Struct, frozen=True, dict=True, eq=False):
    """One query's hits in one state of the index. `scope` is where they are wanted."""

    catalog: Catalog
    query: Query
    scope: Scope
    highlighter: Highlighter = Highlighter()
    hits: Hits = ListedHits()  # those that hold every word, which are the ones that are counted
    leaders: tuple[Hit, ...] = ()  # the best in scope, whatever words they lack
    every_word: tuple[str, ...] = ()  # a pattern for each
    missing: tuple[str, ...] = ()  # the words that no turn holds
    near_misses: Callable[[], dict[int, int]] = dict  # by sid outside the scope: turns with most of the words
    has_leaders_only: bool = False

    @cached_property
    def sessions(self) -> list[Session]:
        """Those in scope, with or without hits."""
        sessions = self.catalog.select(self.scope, subagents=True)
        return list(filter(self._is_admitted, sessions)) if self.query.filters else sessions

    @cached_property
    def counts(self) -> dict[int, int]:
        """The number of hits in each session in scope that has any, by sid."""
        return self.counts_in(self.scope)

    @property
    def total(self) -> int:
        return sum(self.counts.values())

    @cached_property
    def found(self) -> dict[int, int]:
        """As `counts`, but at least as many as the session has among the best turns."""
        leading = Counter(hit.session.sid for hit in self.leaders)
        return self.counts | {sid: max(count, self.counts.get(sid, 0)) for sid, count in leading.items()}

    @property
    def elsewhere(self) -> int:
        """How many more turns hold every word in the other projects."""
        return sum(self.counts_in(self.scope.everywhere()).values()) - self.total

    def counts_in(self, scope: Scope) -> dict[int, int]:
        within, by_sid, counts = self.catalog.sids_in(scope), self.catalog.by_sid, self.hits.counts
        if not within.issuperset(counts):
            counts = {sid: count for sid, count in counts.items() if sid in within}
        return {sid: n for sid, n in counts.items() if self._is_admitted(by_sid[sid])} if self.query.filters else counts

    def best(self, limit: int = 0, session: Session | None = None) -> list[Hit]:
        """The best turns in scope or in one session, and then the others that hold every word. 0 gives them all."""
        hits = [hit for hit in self.leaders if session is None or hit.session.sid == session.sid]
        sids = self.counts.keys() if session is None else {session.sid} & self.hits.counts.keys()
        if sids and not self.has_leaders_only and not 0 < limit <= len(hits):
            listed = {(hit.session.sid, hit.turn) for hit in hits}
            rest = self.hits.best(sids, limit and limit + len(hits))
            hits += sorted((hit for hit in rest if (hit.session.sid, hit.turn) not in listed), key=Hit.order)
        return hits[: limit or None]

    def turns_in(self, session: Session) -> list[int]:
        return sorted(
            {*self.hits.turns_in(session), *(hit.turn for hit in self.leaders if hit.session.sid == session.sid)}
        )

    def match(self, text: str) -> Match:
        """How a hit's text answers the query."""
        text = folded(text)
        if all(re.search(pattern, text) for pattern in self.every_word):
            return "all"
        return "some" if any(re.search(pattern, text) for pattern in self.highlighter.patterns) else "meaning"

    def line_of(self, turn: Turn) -> int | None:
        """A call and its result are different records: this is the line of the one that holds the words."""
        if turn.call and turn.call.output_line:
            given = folded(turn.input_text)
            if not all(re.search(pattern, given) for pattern in self.highlighter.patterns):
                return turn.call.output_line if self.highlighter.spans(turn.call.output, 1) else turn.line
        return turn.line

    def _is_admitted(self, session: Session) -> bool:
        return self.query.admits(self.catalog.root(session))

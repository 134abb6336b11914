"""What a search found."""

import re
from collections import Counter
from collections.abc import Iterable, Set
from functools import cached_property
from typing import Protocol

from msgspec import Struct

from ...analysis.text.privacy import Privacy
from ...parsers.core.model import Turn
from ..index.summary import Session
from ..index.tokenizer import SEARCHABLE, folded
from ..query.highlight import Highlighter
from ..query.parse import Query
from ..sessions.catalog import Catalog
from ..sessions.scope import Scope


class Hit(Struct, frozen=True, gc=False):
    session: Session
    turn: int
    score: float = 0.0
    time: float | None = None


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
    highlighter: Highlighter
    hits: Hits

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

    @property
    def elsewhere(self) -> int:
        """How many more hits the other projects have."""
        return sum(self.counts_in(self.scope.everywhere()).values()) - self.total

    def counts_in(self, scope: Scope) -> dict[int, int]:
        within, by_sid, counts = self.catalog.sids_in(scope), self.catalog.by_sid, self.hits.counts
        if not within.issuperset(counts):
            counts = {sid: count for sid, count in counts.items() if sid in within}
        return {sid: n for sid, n in counts.items() if self._is_admitted(by_sid[sid])} if self.query.filters else counts

    def best(self, limit: int = 0, sessions: Iterable[Session] | None = None) -> list[Hit]:
        """The best hits in scope, or in the given sessions. A limit of 0 gives them all."""
        sids = self.counts.keys() if sessions is None else {each.sid for each in sessions} & self.hits.counts.keys()
        hits = self.hits.best(sids, limit) if sids else []
        hits = sorted(hits, key=lambda hit: (-round(hit.score, 3), -hit.session.ended, hit.session.id, hit.turn))
        return hits[: limit or None]

    def snippet(self, turn: Turn, width: int, privacy: Privacy) -> str:
        return self.highlighter.excerpt(privacy.clean(turn.full_text)[:SEARCHABLE], width)

    def line_of(self, turn: Turn) -> int | None:
        """A call and its result are different records: this is the line of the one that holds the words."""
        if turn.call and turn.call.output_line:
            given = folded(turn.input_text[:SEARCHABLE])
            if not all(re.search(pattern, given) for pattern in self.highlighter.patterns):
                return turn.call.output_line if self.highlighter.spans(turn.call.output[:SEARCHABLE], 1) else turn.line
        return turn.line

    def _is_admitted(self, session: Session) -> bool:
        return self.query.admits(self.catalog.root(session))

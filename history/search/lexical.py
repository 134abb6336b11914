"""Search by words: the turns that hold every word, best first."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Set
from functools import partial
from typing import Any

from tantivy import Occur
from tantivy import Query as TermQuery

from ...analysis.session.phases import phase_at
from ..base.errors import Abandoned
from ..index.summary import Session
from ..index.term_index import term_errors
from ..index.term_queries import all_of, in_sessions
from ..index.tokenizer import folded, searchable_text
from ..index.vocabulary import Vocabulary
from ..query.highlight import Highlighter
from ..query.parse import Query
from ..saved.flags import flagged_turns
from ..sessions.cache import SessionCache
from ..sessions.catalog import Catalog
from ..sessions.scope import Scope
from .expansion import Expansion
from .result import Hit, Hits, ListedHits, SearchResult
from .turn_query import TurnQuery

Helper = Callable[[Callable[[], list[Hit]]], Any]  # starts work on another thread, and gives its Future
_FEW = 300  # hits to fetch before fetching them all


def search_words(
    cache: SessionCache,
    query: Query,
    scope: Scope,
    is_abandoned: Callable[[], bool] = lambda: False,
    helper: Helper | None = None,
) -> SearchResult:
    """Given a `helper`, the best hits are ranked on it while the counting goes on here."""
    scope, catalog, vocabulary = query.narrow(scope), cache.catalog, cache.vocabulary()
    if vocabulary is None or not query.picks_turns:
        return SearchResult(catalog, query, scope, Highlighter(), ListedHits())
    for eager in (False, True):
        with term_errors():
            asked = TurnQuery(vocabulary, query, scope, eager)
        hits: Hits
        if query.values("phase") or query.has("is", "flagged") or any(each.literal for each in asked.expansions):
            candidates = _fetch(vocabulary, catalog, asked.ranking(), vocabulary.searcher.num_docs)
            hits = ListedHits(_checked(cache, query, asked.expansions, candidates, is_abandoned))
        else:
            hits = _IndexHits(vocabulary, catalog, asked, scope, None if query.filters else helper)
        result = SearchResult(catalog, query, scope, asked.highlighter, hits)
        if (result.counts if scope.only else hits.counts) or all(word.quoted for word in query.words):
            break
    return result


def unknown_words(cache: SessionCache, query: Query) -> list[str]:
    """The words that match nothing even alone."""
    return [word.text for word in query.words if not search_words(cache, Query((word,)), Scope()).total]


class _IndexHits:
    """Counted at once, and fetched only as they are wanted."""

    def __init__(
        self, vocabulary: Vocabulary, catalog: Catalog, asked: TurnQuery, scope: Scope, helper: Helper | None
    ) -> None:
        self._vocabulary, self._catalog, self._asked = vocabulary, catalog, asked
        self._in_scope = catalog.sids_in(scope)
        self._leading = helper(partial(self._leaders, scope != Scope())) if helper else None
        self.counts = vocabulary.count_by_session(asked.matching, len(catalog.by_sid))

    def best(self, sids: Set[int], limit: int) -> list[Hit]:
        if self._leading and 0 < limit <= _FEW and sids == self._in_scope & self.counts.keys():
            return list(self._leading.result())
        total = sum(map(self.counts.__getitem__, sids))
        # Equal scores are common, and the newer turn should win: so fetch more than was asked for.
        wanted = min(total, max(_FEW, limit)) if limit else total
        return _fetch(self._vocabulary, self._catalog, self._within(self._asked.ranking(), sids), wanted)

    def turns_in(self, session: Session) -> list[int]:
        if not (count := self.counts.get(session.sid)):
            return []
        numbers = self._vocabulary.turn_numbers(self._within(self._asked.matching, {session.sid}), count)
        return [number for number in numbers if number <= session.turns]

    def _leaders(self, is_scoped: bool) -> list[Hit]:
        """A lone word outranks all that it may stand for. Where it is common enough, those need no ranking."""
        asked, scoping = self._asked, [in_sessions(self._in_scope)] if is_scoped else []
        is_lone = len(asked.expansions) == len(asked.terms) == 1 and self._vocabulary.frequency(asked.terms[0]) >= _FEW
        for exact_only in (True, False) if is_lone else (False,):
            hits = _fetch(self._vocabulary, self._catalog, all_of(asked.ranking(exact_only), *scoping), _FEW)
            if len(hits) == _FEW:
                break
        return hits

    def _within(self, query: TermQuery, sids: Set[int]) -> TermQuery:
        if len(sids) == len(self.counts):
            return query
        is_most = 2 * len(sids) > len(self.counts)
        occur, listed = (Occur.MustNot, self.counts.keys() - sids) if is_most else (Occur.Must, sids)
        return TermQuery.boolean_query([(Occur.Must, query), (occur, in_sessions(listed))])


def _fetch(vocabulary: Vocabulary, catalog: Catalog, query: TermQuery, limit: int) -> list[Hit]:
    by_sid = catalog.by_sid
    return [
        Hit(by_sid[sid], number, score, time or None)
        for sid, number, score, time in vocabulary.best_turns(query, limit)
        if sid in by_sid and number <= by_sid[sid].turns
    ]


def _checked(
    cache: SessionCache, query: Query, words: list[Expansion], hits: list[Hit], is_abandoned: Callable[[], bool]
) -> Iterator[Hit]:
    """What the term index does not know: phases, flags and punctuation."""
    by_session: dict[Session, list[Hit]] = defaultdict(list)
    for hit in hits:
        by_session[hit.session].append(hit)
    phases = query.values("phase")
    flagged = flagged_turns(cache) if query.has("is", "flagged") else None
    literals = [each for each in words if each.literal]
    enough = any if query.any_word else all
    patterns = [re.compile(each.pattern) for each in (words if query.any_word else literals)]
    piece = literals[0].literal if literals and not query.any_word and literals[0].literal.isascii() else ""
    for session, found in by_session.items():
        if is_abandoned():
            raise Abandoned
        if flagged is not None:
            found = [hit for hit in found if hit.turn in flagged.get(session.key, ())]
        if phases and (known := cache.session_map(session).phases):
            found = [hit for hit in found if phase_at(known, hit.turn).name in phases]
        if literals and found:
            by_turn, found = {hit.turn: hit for hit in found}, []
            for number, turn in cache.turns(session, piece.encode(), with_margins=False):
                text = folded(searchable_text(turn)) if number in by_turn else None
                if text and piece in text and enough(pattern.search(text) for pattern in patterns):
                    found.append(by_turn[number])
        yield from found

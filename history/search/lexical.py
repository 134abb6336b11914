"""Search by words: the best turns, and the count of those that hold every word."""

import re
from collections import defaultdict
from collections.abc import Callable, Container, Iterator, Set
from functools import cache as memoised
from functools import partial

from tantivy import Query as TermQuery

from ..base.errors import Abandoned
from ..index.summary import Session
from ..index.term_documents import split_key
from ..index.term_index import term_errors
from ..index.term_queries import all_of, at_least, in_sessions, tagged, without
from ..index.tokenizer import folded, searchable_text
from ..index.vocabulary import Vocabulary
from ..query.highlight import Highlighter
from ..query.parse import Query
from ..sessions.cache import SessionCache
from ..sessions.catalog import Catalog
from ..sessions.scope import Scope
from .expansion import Expansion
from .ranking import Helper, Ranking, varied
from .result import Hit, Hits, ListedHits, SearchResult
from .turn_query import TurnQuery

Allowed = Callable[[Session], Container[int]]  # the turns that pass the filters of which the index knows nothing
_FEW = 300  # hits to fetch before fetching them all


def search_words(
    cache: SessionCache,
    query: Query,
    scope: Scope,
    allowed: Allowed | None = None,
    is_abandoned: Callable[[], bool] = lambda: False,
    helper: Helper | None = None,
) -> SearchResult:
    """Given a `helper`, the counting and the search of tool output go on there, while dialogue is ranked here."""
    scope, catalog, vocabulary = query.narrow(scope), cache.catalog, cache.vocabulary()
    result = SearchResult(catalog, query, scope)
    if vocabulary is None or not query.picks_turns:
        return result
    sids = {each.sid for each in result.sessions} if query.filters else catalog.sids_in(scope)
    allowed = memoised(allowed) if allowed else None
    for eager in (False, True):
        with term_errors():
            asked = TurnQuery(vocabulary, query, scope, None if len(sids) == len(catalog.by_sid) else sids, eager)
            count = partial(_matching_turns, cache, vocabulary, catalog, asked, allowed, is_abandoned)
            counting = helper(count).result if helper else count
            leaders, shares, missing = _leaders(cache, vocabulary, catalog, asked, query, allowed, helper)
            hits: Hits = counting()
        is_found = leaders or (hits.counts.keys() & sids if scope.only else hits.counts)
        if is_found or all(word.quoted for word in query.words):
            break
    highlighter = Highlighter([each.pattern for each in asked.telling], shares)
    every_word = tuple(each.pattern for each in asked.words)
    near = partial(_near_misses, vocabulary, asked, sids)
    return SearchResult(catalog, query, scope, highlighter, hits, tuple(leaders), every_word, missing, near)


def _leaders(
    cache: SessionCache,
    vocabulary: Vocabulary,
    catalog: Catalog,
    asked: TurnQuery,
    query: Query,
    allowed: Allowed | None,
    helper: Helper | None,
) -> tuple[list[Hit], list[float], tuple[str, ...]]:
    """The best turns, each word's share of the query, and the words that nothing in scope holds."""
    if not asked.telling:
        return [], [], ()

    def admits(key: int) -> bool:
        sid, number = split_key(key)
        return allowed is not None and sid in catalog.by_sid and number in allowed(catalog.by_sid[sid])

    ranking = Ranking(vocabulary, catalog, asked)
    hits = ranking.hits(admits if allowed else None, helper)
    if literals := [each for each in asked.telling if each.literal]:  # the index knows no punctuation
        strict = [each for each in literals if query.all_words or each.word.quoted]
        hits = [hit for hit in hits if _holds(cache, hit, all if strict else any, strict or asked.telling)]
    unsaid = (asked.telling[position] for position in ranking.unsaid())
    missing = tuple(each.word.text for each in unsaid if not vocabulary.count(each.anywhere))
    return varied(hits), ranking.shares, missing


def _near_misses(vocabulary: Vocabulary, asked: TurnQuery, sids: Set[int]) -> dict[int, int]:
    """By sid outside the scope, how many turns of dialogue hold most of the words."""
    most = at_least(len(asked.telling) * 2 // 3 + 1, *(each.anywhere for each in asked.telling))
    query = without(all_of(most, asked.required_anywhere, tagged("spoken")), in_sessions(sids))
    return vocabulary.count_by_session(query, 100_000) if asked.telling else {}


def _matching_turns(
    cache: SessionCache,
    vocabulary: Vocabulary,
    catalog: Catalog,
    asked: TurnQuery,
    allowed: Allowed | None,
    is_abandoned: Callable[[], bool],
) -> Hits:
    literals = [each for each in asked.words if each.literal]
    if not (allowed or literals):
        return _IndexHits(vocabulary, catalog, asked)
    by_session: dict[Session, dict[int, Hit]] = defaultdict(dict)
    for hit in _fetch(vocabulary, catalog, asked.by_exactness, vocabulary.searcher.num_docs):
        if allowed is None or hit.turn in allowed(hit.session):
            by_session[hit.session][hit.turn] = hit
    if not literals:
        return ListedHits(hit for hits in by_session.values() for hit in hits.values())
    return ListedHits(_with_literals(cache, asked, literals, by_session, is_abandoned))


def _with_literals(
    cache: SessionCache,
    asked: TurnQuery,
    literals: list[Expansion],
    candidates: dict[Session, dict[int, Hit]],
    is_abandoned: Callable[[], bool],
) -> Iterator[Hit]:
    enough = any if asked.any_word else all
    patterns = [re.compile(each.pattern) for each in (asked.words if asked.any_word else literals)]
    piece = literals[0].literal if not asked.any_word and literals[0].literal.isascii() else ""
    for session, hits in candidates.items():
        if is_abandoned():
            raise Abandoned
        for number, turn in cache.turns(session, piece.encode(), with_margins=False):
            if number in hits and piece in turn.full_text.lower():
                text = folded(searchable_text(turn)[0])
                if enough(pattern.search(text) for pattern in patterns):
                    yield hits[number]


def _holds(cache: SessionCache, hit: Hit, enough: Callable[..., bool], words: list[Expansion]) -> bool:
    turn = cache.turn(hit.session, hit.turn)
    text = folded(searchable_text(turn)[0]) if turn else ""
    return enough(re.search(each.pattern, text) for each in words)


class _IndexHits:
    """Counted at once, and fetched only as they are wanted."""

    def __init__(self, vocabulary: Vocabulary, catalog: Catalog, asked: TurnQuery) -> None:
        self._vocabulary, self._catalog, self._asked = vocabulary, catalog, asked
        self.counts = vocabulary.count_by_session(asked.matching, len(catalog.by_sid))

    def best(self, sids: Set[int], limit: int) -> list[Hit]:
        total = sum(map(self.counts.__getitem__, sids))
        # Equal scores are common, and the newer turn should win: so fetch more than was asked for.
        wanted = min(total, max(_FEW, limit)) if limit else total
        return _fetch(self._vocabulary, self._catalog, self._within(self._asked.by_exactness, sids), wanted)

    def turns_in(self, session: Session) -> list[int]:
        if not (count := self.counts.get(session.sid)):
            return []
        numbers = self._vocabulary.turn_numbers(self._within(self._asked.matching, {session.sid}), count)
        return [number for number in numbers if number <= session.turns]

    def _within(self, query: TermQuery, sids: Set[int]) -> TermQuery:
        if len(sids) == len(self.counts):
            return query
        is_most = 2 * len(sids) > len(self.counts)
        return without(query, in_sessions(self.counts.keys() - sids)) if is_most else all_of(query, in_sessions(sids))


def _fetch(vocabulary: Vocabulary, catalog: Catalog, query: TermQuery, limit: int) -> list[Hit]:
    found = vocabulary.scored_turns(query, limit, count=False)[1]
    times = vocabulary.facts_of([address for _, _, address in found], "time")
    hits = []
    for (key, score, _), (time,) in zip(found, times, strict=True):
        sid, number = split_key(key)
        if (session := catalog.by_sid.get(sid)) and number <= session.turns:
            hits.append(Hit(session, number, score, time or None))
    return hits

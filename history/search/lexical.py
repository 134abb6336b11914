"""Lexical search: the turns that hold every word, best first."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from functools import cached_property
from math import log
from operator import itemgetter
from typing import TYPE_CHECKING

from msgspec import Struct
from tantivy import FieldType, Occur, Order
from tantivy import Query as TermQuery

from ...analysis.session.phases import phase_at
from ...analysis.text.redaction import presentable
from ...parsers.core.model import Turn
from ..base.errors import Abandoned
from ..index.summary import Session
from ..index.term_documents import split_key, turn_key
from ..index.term_index import schema, term_errors
from ..index.tokenizer import SEARCHABLE, folded, searchable_text
from ..query.highlight import Highlighter
from ..query.parse import Query
from ..saved.flags import flagged_turns
from ..sessions.cache import SessionCache
from ..sessions.scope import Scope
from .expansion import EXACT, TYPO, Expansion, expand

if TYPE_CHECKING:
    from concurrent.futures import Executor, Future

# Added to a turn's score, on the scale of matching.EXACT: less than a whole word's step from exact to fuzzy.
_SPEAKERS = {"human": 30.0, "agent": 22.0, "thinking": 6.0}
_IN_ORDER = 12.0
_RELEVANCE = 0.4  # times BM25
_FEW = 300  # hits to fetch before fetching them all


class Hit(Struct, frozen=True, gc=False):
    session: Session
    turn: int
    score: float = 0.0
    time: float | None = None


class Search:
    """One query over one state of the index. `scope` is where its hits are wanted."""

    def __init__(
        self,
        cache: SessionCache,
        query: Query,
        scope: Scope,
        abandoned: Callable[[], bool] = lambda: False,
        helper: "Executor | None" = None,
    ) -> None:
        """Given a `helper`, the best hits are ranked on it while the counting goes on here."""
        self._helper = helper
        self._leading: Future[list[Hit]] | None = None
        self.cache, self.query, self.scope = cache, query, query.narrow(scope)
        self.catalog, self._terms, self._abandoned = cache.catalog, cache.terms(), abandoned
        self._expansions: list[Expansion] = []
        self._checked: list[Hit] | None = None  # every hit, where the index alone cannot tell
        self._counts: dict[int, int] = {}
        self.highlighter = Highlighter()
        if self._terms and query.picks_turns:
            self._run(eager=False)
            is_lost = not self._counts or (scope.only and not any(each.sid in self._counts for each in self.sessions))
            if is_lost and any(not word.quoted for word in query.words):
                self._run(eager=True)

    @cached_property
    def sessions(self) -> list[Session]:
        """Those in scope, with or without hits."""
        sessions = self.catalog.select(self.scope, subagents=True)
        return list(filter(self._is_admitted, sessions)) if self.query.filters else sessions

    @cached_property
    def counts(self) -> dict[int, int]:
        """The number of hits in each session in scope that has any, by sid."""
        return self._counts_in(self.scope)

    @property
    def total(self) -> int:
        return sum(self.counts.values())

    def counts_in(self, scope: Scope) -> dict[int, int]:
        """The same for another scope: what to suggest when this one has none."""
        return self.counts if scope == self.scope else self._counts_in(scope)

    def unknown_words(self) -> list[str]:
        """The words that match nothing even alone."""
        return [word.text for word in self.query.words if not Search(self.cache, Query((word,)), Scope()).total]

    def best(self, limit: int = 0, sessions: Iterable[Session] | None = None) -> list[Hit]:
        """The best hits in scope, or in the given sessions. A limit of 0 gives them all."""
        sids = self.counts.keys() if sessions is None else {each.sid for each in sessions if each.sid in self._counts}
        total = self.total if sessions is None else sum(map(self._counts.__getitem__, sids))
        if self._checked is not None:
            hits = [hit for hit in self._checked if hit.session.sid in sids]
        elif total and self._leading and sessions is None and 0 < limit <= _FEW and self._leading.result():
            hits = self._leading.result()[:]
        elif total:
            # Equal scores are common, and the newer turn should win: so fetch more than was asked for.
            wanted = min(total, max(_FEW, limit) if limit else total)
            hits = self._fetch(self._within(self._ranking, sids), wanted)
        else:
            hits = []
        hits.sort(key=lambda hit: (-round(hit.score, 3), -hit.session.ended, hit.session.id, hit.turn))
        return hits[: limit or None]

    def turns_in(self, session: Session) -> list[int]:
        """A session's hits, in turn order."""
        if self._checked is not None or not self._counts.get(session.sid):
            return sorted(hit.turn for hit in self._checked or () if hit.session.sid == session.sid)
        assert self._terms
        searcher, query = self._terms.searcher, self._within(self._matching, {session.sid})
        with term_errors():
            found = searcher.search(query, self._counts[session.sid], False, "key", order=Order.Asc).hits
        before = turn_key(session.sid, 0)
        return [int(key) - before for key, _ in found if key <= before + session.turns]

    def replace_hits(self, hits: list[Hit]) -> None:
        """Take the hits from another way of searching, keeping the rest of this one."""
        self._checked = hits
        self._counts = Counter(hit.session.sid for hit in hits)
        self.__dict__.pop("counts", None)

    def snippet(self, turn: Turn, width: int = 200, mask: bool = True) -> str:
        return self.highlighter.excerpt(presentable(turn.full_text, mask)[:SEARCHABLE], width)

    def line_of(self, turn: Turn) -> int | None:
        """A call and its result are different records: this is the line of the one that holds the words."""
        if turn.call and turn.call.output_line and self._expansions:
            given = folded(turn.input_text[:SEARCHABLE])
            if not all(re.search(pattern, given) for pattern in self.highlighter.patterns):
                return turn.call.output_line if self.highlighter.spans(turn.call.output[:SEARCHABLE], 1) else turn.line
        return turn.line

    def _counts_in(self, scope: Scope) -> dict[int, int]:
        within, by_sid = self.catalog.sids_in(scope), self.catalog.by_sid
        counts = self._counts
        if not within.issuperset(counts):
            counts = {sid: count for sid, count in counts.items() if sid in within}
        return {sid: n for sid, n in counts.items() if self._is_admitted(by_sid[sid])} if self.query.filters else counts

    def _is_admitted(self, session: Session) -> bool:
        return self.query.admits(self.catalog.root(session))

    def _run(self, eager: bool) -> None:
        assert self._terms
        with term_errors():
            found = (expand(word, self._terms, eager) for word in self.query.words)
            self._expansions = [each for each in found if each]
            self.highlighter = Highlighter([each.pattern for each in self._expansions])
            filters = list(self._filters())
            needs_check = self.query.values("phase") or self.query.has("is", "flagged")
            if not self._expansions and self.query.words:
                return
            self._matching = _all([self._words(ranked=False), *filters])
            self._ranking = self._ranked(filters)
            if needs_check or any(each.literal for each in self._expansions):
                self.replace_hits(list(self._check(self._fetch(self._ranking, self._terms.searcher.num_docs))))
            else:
                self._leading = self._rank_ahead(filters)
                size = len(self.catalog.by_sid) * 2 + 1000
                # In sid order, every later pass over the counts reads memory in order too.
                by_sid = {"field": "sid", "size": size, "segment_size": size, "order": {"_key": "asc"}}
                groups = {"sessions": {"terms": by_sid}}
                buckets = self._terms.searcher.aggregate(self._matching, groups)["sessions"]["buckets"]
                self._counts = dict(map(itemgetter("key", "doc_count"), buckets))

    def _rank_ahead(self, filters: list[TermQuery]) -> "Future[list[Hit]] | None":
        if self._helper is None or self.query.filters:
            return None
        if self.scope != Scope():
            filters = [*filters, _members(self.catalog.sids_in(self.scope))]
        return self._helper.submit(self._leaders, filters)

    def _leaders(self, filters: list[TermQuery]) -> list[Hit]:
        """A lone word outranks all that it may stand for. Where it is common enough, those need no ranking."""
        expansions = self._expansions
        terms = [term for each in expansions for term in each.terms]
        if self._terms and len(expansions) == len(terms) == 1 and self._terms.frequency(terms[0]) >= _FEW:
            exact = TermQuery.const_score_query(expansions[0].tiers[0][1], EXACT)
            if len(hits := self._fetch(self._ranked(filters, exact), _FEW)) == _FEW:
                return hits
        return self._fetch(self._ranked(filters), _FEW)

    def _words(self, ranked: bool) -> TermQuery:
        if not self._expansions:
            return TermQuery.all_query()

        def shared(worth: float) -> float:
            """Among several words, another form of one matters less. A typo always costs in full."""
            return worth if worth == TYPO else EXACT - (EXACT - worth) / len(self._expansions)

        clauses = [
            TermQuery.disjunction_max_query(
                [TermQuery.const_score_query(q, shared(worth) * self._rarity(each)) for worth, q in each.tiers]
            )
            if ranked
            else _some([query for _, query in each.tiers])
            for each in self._expansions
        ]
        return _some(clauses) if self.query.any_word else _all(clauses)

    def _rarity(self, expansion: Expansion) -> float:
        """Where any word will do, a rare one says more than a common one."""
        if not (self.query.any_word and self._terms and expansion.terms):
            return 1
        turns = self._terms.searcher.num_docs + 1
        return log(turns / max(1, min(map(self._terms.frequency, expansion.terms)))) / log(turns + 1)

    def _ranked(self, filters: list[TermQuery], words: TermQuery | None = None) -> TermQuery:
        terms = [term for each in self._expansions for term in each.terms]
        extras = [TermQuery.const_score_query(_tag(kind), worth) for kind, worth in _SPEAKERS.items()]
        for term in dict.fromkeys(terms):
            relevance = TermQuery.term_query(schema(), "text", term, "freq")
            extras.append(TermQuery.boost_query(relevance, _RELEVANCE / len(terms)))
        if len(self._expansions) > 1 and len(terms) > 1:
            in_order = TermQuery.phrase_query(schema(), "text", list(terms), 2)
            extras.append(TermQuery.const_score_query(in_order, _IN_ORDER))
        required = [words or self._words(ranked=True), *(TermQuery.const_score_query(each, 0) for each in filters)]
        return TermQuery.boolean_query([(Occur.Must, q) for q in required] + [(Occur.Should, q) for q in extras])

    def _filters(self) -> Iterator[TermQuery]:
        query, scope = self.query, self.scope
        if kinds := query.values("from"):
            yield _some([_tag(kind) for kind in kinds])
        if tools := query.values("tool"):
            yield _some([_holding("tags", name, before="tool:(.*_)?") for name in tools])
        if statuses := [value for value in query.values("is") if value in ("failed", "refused")]:
            yield _some([_tag(f"is:{status}") for status in statuses])
        for path in query.values("file"):
            yield _holding("files", path.replace("\\", "/"), before=".*")
        if scope.since or scope.until:
            dated = _time_range(int(scope.since or 1), int(scope.until or 1 << 40) - 1)
            yield _some([dated, _time_range(0, 0)])

    def _within(self, query: TermQuery, sids: Set[int]) -> TermQuery:
        if len(sids) == len(self._counts):
            return query
        is_most = 2 * len(sids) > len(self._counts)
        occur, listed = (Occur.MustNot, self._counts.keys() - sids) if is_most else (Occur.Must, sids)
        return TermQuery.boolean_query([(Occur.Must, query), (occur, _members(listed))])

    def _fetch(self, query: TermQuery, limit: int) -> list[Hit]:
        assert self._terms
        searcher, by_sid = self._terms.searcher, self.catalog.by_sid
        with term_errors():
            found = searcher.search(query, max(limit, 1), count=False).hits
            addresses = [address for _, address in found]
            keys, times = (searcher.fast_field_values(field, addresses) for field in ("key", "time"))
        hits = []
        for (score, _), key, time in zip(found, keys, times, strict=True):
            sid, number = split_key(int(key or 0))
            if sid in by_sid and number <= by_sid[sid].turns:
                hits.append(Hit(by_sid[sid], number, score, time or None))
        return hits

    def _check(self, hits: list[Hit]) -> Iterator[Hit]:
        """What the term index does not know: phases, flags and punctuation."""
        by_session: dict[Session, list[Hit]] = {}
        for hit in hits:
            by_session.setdefault(hit.session, []).append(hit)
        phases = self.query.values("phase")
        flagged = flagged_turns(self.cache) if self.query.has("is", "flagged") else None
        literals = [each for each in self._expansions if each.literal]
        for session, found in by_session.items():
            if self._abandoned():
                raise Abandoned
            if flagged is not None:
                found = [hit for hit in found if hit.turn in flagged.get(session.key, ())]
            if phases and (known := self.cache.session_map(session).phases):
                found = [hit for hit in found if phase_at(known, hit.turn).name in phases]
            if literals and found:
                holding = self._holding_literals(session, {hit.turn for hit in found}, literals)
                found = [hit for hit in found if hit.turn in holding]
            yield from found

    def _holding_literals(self, session: Session, numbers: set[int], literals: Sequence[Expansion]) -> set[int]:
        enough = any if self.query.any_word else all
        patterns = [re.compile(each.pattern) for each in (self._expansions if enough is any else literals)]
        piece = literals[0].literal if enough is all and literals[0].literal.isascii() else ""
        holding = set()
        for number, turn in self.cache.turns(session, piece.encode(), with_margins=False):
            if number in numbers:
                text = folded(searchable_text(turn))
                if piece in text and enough(pattern.search(text) for pattern in patterns):
                    holding.add(number)
        return holding


def _all(queries: list[TermQuery]) -> TermQuery:
    return TermQuery.boolean_query([(Occur.Must, query) for query in queries])


def _some(queries: list[TermQuery]) -> TermQuery:
    return TermQuery.boolean_query([(Occur.Should, query) for query in queries])


def _members(sids: Set[int]) -> TermQuery:
    if len(sids) == 1:  # a set costs a bit for every turn in the index
        return TermQuery.const_score_query(TermQuery.term_query(schema(), "sid", min(sids)), 0)
    return TermQuery.const_score_query(TermQuery.term_set_query(schema(), "sid", list(sids)), 0)


def _tag(tag: str) -> TermQuery:
    return TermQuery.term_query(schema(), "tags", tag, "basic")


def _holding(field: str, value: str, before: str) -> TermQuery:
    """Terms that hold a value, in which only * is special."""
    escaped = (".*" if each == "*" else f"\\x{{{ord(each):x}}}" for each in re.sub(r"\*+", "*", value.lower())[-60:])
    try:
        return TermQuery.regex_query(schema(), field, f"{before}{''.join(escaped)}.*")
    except ValueError:  # too intricate for Tantivy's automaton
        return TermQuery.empty_query()


def _time_range(low: int, high: int) -> TermQuery:
    return (
        TermQuery.range_query(schema(), "time", FieldType.Integer, low, high)
        if low <= high
        else TermQuery.empty_query()
    )

"""What was typed, as queries to the term index: one that finds the turns, and one that ranks them."""

from collections.abc import Iterator
from math import log

from tantivy import Occur
from tantivy import Query as TermQuery

from ..index.term_queries import all_of, any_of, holding, phrase, tagged, timed, worth
from ..index.vocabulary import Vocabulary
from ..query.highlight import Highlighter
from ..query.parse import Query
from ..sessions.scope import Scope
from .expansion import EXACT, TYPO, Expansion, expand

# Added to a turn's score, on the scale of expansion.EXACT: less than a whole word's step from exact to fuzzy.
_SPEAKERS = {"human": 30.0, "agent": 22.0, "thinking": 6.0}
_IN_ORDER = 12.0
_RELEVANCE = 0.4  # times BM25


class TurnQuery:
    def __init__(self, vocabulary: Vocabulary, query: Query, scope: Scope, eager: bool) -> None:
        """`eager` takes even a well-known word for a possible typo."""
        self._vocabulary, self._any_word = vocabulary, query.any_word
        self.expansions = [each for word in query.words if (each := expand(word, vocabulary, eager))]
        self.terms = [term for each in self.expansions for term in each.terms]
        self.highlighter = Highlighter([each.pattern for each in self.expansions])
        self._filters = [worth(0, each) for each in _filters(query, scope)]
        self._when_wordless = TermQuery.empty_query() if query.words else TermQuery.all_query()
        words = [any_of(*(tier for _, tier in each.tiers)) for each in self.expansions]
        self.matching = all_of(self._joined(words), *self._filters)

    def ranking(self, exact_only: bool = False) -> TermQuery:
        words = [self._scored(each, each.tiers[:1] if exact_only else each.tiers) for each in self.expansions]
        extras = [worth(score, tagged(kind)) for kind, score in _SPEAKERS.items()]
        extras += [TermQuery.boost_query(phrase([term]), _RELEVANCE / len(self.terms)) for term in set(self.terms)]
        if len(self.expansions) > 1 and len(self.terms) > 1:
            extras.append(worth(_IN_ORDER, phrase(self.terms, slop=2)))
        required = all_of(self._joined(words), *self._filters)
        return TermQuery.boolean_query([(Occur.Must, required), *((Occur.Should, each) for each in extras)])

    def _joined(self, words: list[TermQuery]) -> TermQuery:
        return (any_of if self._any_word else all_of)(*words) if words else self._when_wordless

    def _scored(self, expansion: Expansion, tiers: list[tuple[float, TermQuery]]) -> TermQuery:
        def shared(score: float) -> float:
            """Among several words, another form of one matters less. A typo always costs in full."""
            return score if score == TYPO else EXACT - (EXACT - score) / len(self.expansions)

        rarity = self._rarity(expansion)
        return TermQuery.disjunction_max_query([worth(shared(score) * rarity, tier) for score, tier in tiers])

    def _rarity(self, expansion: Expansion) -> float:
        """Where any word will do, a rare one says more than a common one."""
        if not (self._any_word and expansion.terms):
            return 1
        turns = self._vocabulary.searcher.num_docs + 1
        return log(turns / max(1, min(map(self._vocabulary.frequency, expansion.terms)))) / log(turns + 1)


def _filters(query: Query, scope: Scope) -> Iterator[TermQuery]:
    if kinds := query.values("from"):
        yield tagged(*kinds)
    if tools := query.values("tool"):
        yield any_of(*(holding("tags", name, before="tool:(.*_)?") for name in tools))
    if statuses := [value for value in query.values("is") if value in ("failed", "refused")]:
        yield tagged(*(f"is:{status}" for status in statuses))
    for path in query.values("file"):
        yield holding("files", path.replace("\\", "/"), before=".*")
    if scope.since or scope.until:
        yield any_of(timed(int(scope.since or 1), int(scope.until or 1 << 40) - 1), timed(0, 0))

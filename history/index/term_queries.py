"""The pieces that queries to the term index are made of."""

import re
from collections.abc import Collection, Sequence

from tantivy import FieldType, Occur
from tantivy import Query as TermQuery

from .term_documents import schema


def all_of(*queries: TermQuery) -> TermQuery:
    return TermQuery.boolean_query([(Occur.Must, query) for query in queries])


def any_of(*queries: TermQuery) -> TermQuery:
    return TermQuery.boolean_query([(Occur.Should, query) for query in queries])


def worth(score: float, query: TermQuery) -> TermQuery:
    return TermQuery.const_score_query(query, score)


def at_least(count: int, *queries: TermQuery) -> TermQuery:
    return TermQuery.boolean_query([(Occur.Should, query) for query in queries], count)


def without(query: TermQuery, *unwanted: TermQuery) -> TermQuery:
    return TermQuery.boolean_query([(Occur.Must, query), *((Occur.MustNot, each) for each in unwanted)])


def phrase(terms: Sequence[str], slop: int = 0, field: str = "text") -> TermQuery:
    if len(terms) == 1:
        return TermQuery.term_query(schema(), field, terms[0], "basic" if field == "opening" else "freq")
    return TermQuery.phrase_query(schema(), field, list(terms), slop)


def any_term(terms: Collection[str]) -> TermQuery:
    return TermQuery.term_set_query(schema(), "text", list(terms)) if terms else TermQuery.empty_query()


def tagged(*tags: str) -> TermQuery:
    return any_of(*(TermQuery.term_query(schema(), "tags", tag, "basic") for tag in tags))


def in_sessions(sids: Collection[int]) -> TermQuery:
    if len(sids) == 1:  # a set costs a bit for every turn in the index
        return worth(0, TermQuery.term_query(schema(), "sid", min(sids)))
    return worth(0, TermQuery.term_set_query(schema(), "sid", list(sids)))


def timed(first: int, last: int) -> TermQuery:
    if first > last:
        return TermQuery.empty_query()
    return TermQuery.range_query(schema(), "time", FieldType.Integer, first, last)


def holding(field: str, value: str, before: str) -> TermQuery:
    """Terms that hold a value, in which only * is special. `before` is the pattern for what precedes it."""
    escaped = (".*" if each == "*" else f"\\x{{{ord(each):x}}}" for each in re.sub(r"\*+", "*", value.lower())[-60:])
    try:
        return TermQuery.regex_query(schema(), field, f"{before}{''.join(escaped)}.*")
    except ValueError:  # too intricate for Tantivy's automaton
        return TermQuery.empty_query()

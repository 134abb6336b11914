"""An exchange is a prompt with the replies to it."""

import re
from collections.abc import Iterator

from msgspec import Struct

from ..index.summary import DIALOGUE, PROMPT, Session
from ..index.tokenizer import folded
from ..sessions.cache import SessionCache
from .result import Hit, SearchResult

_FAIR_SHARE = 0.5  # of the best hit's score, below which a hit says little of its surroundings


class FoundExchange(Struct, frozen=True):
    prompt: int | None
    answer: int | None  # the turn that answers the query best, else the last reply
    hit: Hit


def exchange_at(kinds: bytes, number: int) -> range:
    following = kinds.find(PROMPT, number)
    return range(max(0, kinds.rfind(PROMPT, 0, number)) + 1, (len(kinds) if following < 0 else following) + 1)


def best_exchanges(cache: SessionCache, hits: list[Hit]) -> Iterator[FoundExchange]:
    """Each once, in the order of its best hit."""
    seen = set()
    for hit in hits:
        session, kinds = hit.session, cache.session_map(hit.session).kinds
        turns = exchange_at(kinds, hit.turn)
        if (session.sid, turns.start) not in seen:
            seen.add((session.sid, turns.start))
            prompt = turns.start if kinds[turns.start - 1 : turns.start] == bytes([PROMPT]) else None
            answers = (each.turn for each in hits if each.session is session and each.turn in turns[bool(prompt) :])
            last_reply = kinds.rfind(DIALOGUE, turns.start - 1, turns.stop - 1) + 1
            yield FoundExchange(prompt, next(answers, last_reply or None), hit)


def score_around(cache: SessionCache, search: SearchResult, session: Session, number: int | None) -> float:
    """How well a turn's exchange and the one before it answer a search. A title speaks for its whole session."""
    hits = [hit for hit in search.leaders if hit.session.sid == session.sid]
    if not hits:
        return 0
    kinds, least = cache.session_map(session).kinds, _FAIR_SHARE * search.leaders[0].score
    turns = exchange_at(kinds, number or 1)
    near = range(exchange_at(kinds, max(1, turns.start - 1)).start, turns.stop)
    score = max((hit.score for hit in hits if number and hit.turn in near), default=0)
    is_titled = all(re.search(pattern, folded(session.title)) for pattern in search.highlighter.patterns)
    return score if score > least else least if is_titled else 0

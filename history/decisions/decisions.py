"""What was decided, over what and why: from handoffs, and from the dialogue of sessions."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from operator import attrgetter
from typing import Literal

from msgspec import Struct
from tantivy import Query as TermQuery

from ...analysis.session import decisions as choices
from ...analysis.text.privacy import Privacy
from ...analysis.text.sanitise import one_line
from ...parsers.core.model import Turn
from ...parsers.handoffs.decisions import Choice
from ...parsers.handoffs.reader import Handoff
from ...parsers.registry import FORMATS
from ..index.summary import Session
from ..index.term_documents import split_key
from ..index.term_queries import all_of, any_of, phrase, tagged
from ..query.parse import Query
from ..query.text_filter import TextFilter
from ..sessions.cache import SessionCache
from ..sessions.catalog import Catalog
from ..sessions.copies import CopyFilter, oldest_first
from ..sessions.scope import Scope
from .handoffs import session_of

DecisionKind = Literal["handoff", "plan", "answer", "stated"]

_ORIGINS = {"handoff": "handoff", "plan": "approved plan", "answer": "answered question"}
_LONGEST_CHOICE, _LONGEST_REASON, _LONGEST_ALTERNATIVE, _MOST_ALTERNATIVES = 400, 500, 200, 10
_LONGEST_PLAN = 20_000  # characters that are searched
_NEARBY = 8  # how many turns away a question, an offer or an approval may be


class Decision(Struct, frozen=True):
    kind: DecisionKind
    choice: str
    topic: str | None  # the question that it settles, or its name
    alternatives: tuple[str, ...]
    reason: str | None
    time: float
    path: str  # of the handoff or the log
    line: int | None
    session: Session | None  # for a handoff, the session that it names
    turn: int | None
    by: Literal["human", "agent"] | None
    searched: str  # all of the above that is text; for a plan, the whole plan

    @property
    def origin(self) -> str:
        return f"stated by the {self.by}" if self.kind == "stated" else _ORIGINS[self.kind]

    @property
    def headline(self) -> str:
        if not self.topic:
            return self.choice
        return f"{self.topic} → {self.choice}" if self.kind == "answer" else f"{self.topic}: {self.choice}"


def spoken_decisions(cache: SessionCache, scope: Scope, privacy: Privacy) -> list[Decision]:
    """The sessions are read once for each scope and state of the index."""

    def load() -> tuple[list[Decision], int]:
        found = list(_from_dialogue(cache, scope, privacy))
        return found, sum(2 * len(each.searched) + 300 for each in found)

    return cache.remember(("decisions", cache.catalog, scope, privacy), load)


def handoff_decisions(catalog: Catalog, handoffs: Sequence[Handoff]) -> list[Decision]:
    """A decision that one handoff carries over from another is listed once, from the first of them here."""
    found: dict[str, Decision] = {}
    for handoff in handoffs:
        session = session_of(catalog, handoff) if handoff.decisions else None
        for choice in handoff.decisions:
            decision = _decision("handoff", choice, handoff.time, handoff.path, choice.line, session)
            found.setdefault(decision.searched.casefold(), decision)
    return list(found.values())


def matching_decisions(decisions: Sequence[Decision], query: Query) -> list[Decision]:
    texts = TextFilter([each.searched for each in decisions], [each.headline for each in decisions])
    return [decisions[position] for position in texts.matching(query, or_most=not query.all_words).positions]


def _decision(
    kind: DecisionKind,
    choice: Choice,
    time: float,
    path: str,
    line: int | None,
    session: Session | None,
    turn: int | None = None,
    by: Literal["human", "agent"] | None = None,
    plan: str = "",
) -> Decision:
    what = one_line(choice.choice, _LONGEST_CHOICE)
    topic = one_line(choice.topic, _LONGEST_CHOICE) if choice.topic else None
    others = tuple(one_line(each, _LONGEST_ALTERNATIVE) for each in choice.alternatives[:_MOST_ALTERNATIVES])
    reason = one_line(choice.reason, _LONGEST_REASON) if choice.reason else None
    searched = "\n".join(filter(None, (choice.topic, choice.choice, *choice.alternatives, choice.reason, plan)))
    return Decision(kind, what, topic, others, reason, time, path, line, session, turn, by, searched)


def _from_dialogue(cache: SessionCache, scope: Scope, privacy: Privacy) -> Iterator[Decision]:
    candidates = _candidates(cache)
    copies = CopyFilter(attrgetter("time", "headline"))
    for session in oldest_first(each for each in cache.catalog.select(scope) if each.sid in candidates):
        reader, found = _Reader(cache, session, privacy), dict[str, Decision]()
        for number in sorted(candidates[session.sid], reverse=True):
            turn = cache.turn(session, number)
            if (
                turn
                and not turn.aside
                and scope.covers(turn.time)
                and not cache.session_map(session).is_abandoned(number)
            ):
                for decision in reader.decisions(number, turn):
                    found.setdefault(decision.headline, decision)  # one plan may be approved again and again
        yield from copies.originals(list(found.values()))


def _candidates(cache: SessionCache) -> dict[int, list[int]]:
    """By sid, the turns that may hold a decision."""

    def saying(speaker: str, *phrases: str) -> TermQuery:
        return all_of(tagged(speaker), any_of(*(phrase(each.split()) for each in phrases)))

    query = any_of(
        tagged("role:plan", "role:answer"),
        all_of(tagged("tool:plan"), tagged("is:ok")),
        saying("agent", *choices.SHARED_PHRASES),
        saying("human", *choices.SHARED_PHRASES, *choices.HUMAN_PHRASES),
    )
    found: dict[int, list[int]] = defaultdict(list)
    if vocabulary := cache.vocabulary():
        for key, _, _ in vocabulary.scored_turns(query, vocabulary.searcher.num_docs, count=False)[1]:
            sid, number = split_key(key)
            found[sid].append(number)
    return found


class _Reader:
    def __init__(self, cache: SessionCache, session: Session, privacy: Privacy) -> None:
        self._cache, self._session, self._privacy = cache, session, privacy

    def decisions(self, number: int, turn: Turn) -> Iterator[Decision]:
        session, text, plan = self._session, self._text(turn), ""
        kind: DecisionKind
        if turn.call or turn.role == "plan":
            plan = (text or self._said_before(number)) if self._is_approved(number, turn) else ""
            kind, found = "plan", list(choices.plan_choices(plan))
        elif turn.role == "answer":
            asking = next((each for each in self._near(number, -1) if each.call and each.call.kind == "ask"), None)
            kind, found = "answer", list(choices.answered_choices(text, self._text(asking)))
        elif turn.kind == "human" and (picked := self._pick(number, text)):
            kind, found = "answer", [picked]
        else:
            kind, found = "stated", list(choices.stated_choices(text, turn.kind == "human"))
        by: Literal["human", "agent"] = "agent" if turn.kind == "agent" else "human"
        for position, choice in enumerate(found):
            whole = "" if position else plan[:_LONGEST_PLAN]
            yield _decision(
                kind, choice, turn.time or session.ended, session.path, turn.line, session, number, by, whole
            )

    def _pick(self, number: int, text: str) -> Choice | None:
        picked = choices.picked_option(text)
        return choices.choice_among(self._said_before(number), picked, text) if picked else None

    def _is_approved(self, number: int, turn: Turn) -> bool:
        """Leaving plan mode takes the person's consent. A plan that is only shown needs it from the next prompt."""
        if "exit" in turn.call.name.lower() if turn.call else FORMATS[self._session.agent].logs_only_approved_plans:
            return True
        for later in self._near(number, 1):
            if later.kind == "human" or (later.call and later.call.kind == "edit"):
                return later.kind != "human" or choices.approves_plan(later.text)
        return False

    def _said_before(self, number: int) -> str:
        return self._text(next((each for each in self._near(number, -1) if each.kind == "agent"), None))

    def _near(self, number: int, step: int) -> Iterator[Turn]:
        turns = (self._cache.turn(self._session, number + step * away) for away in range(1, _NEARBY + 1))
        return (each for each in turns if each and not each.aside)

    def _text(self, turn: Turn | None) -> str:
        return self._privacy.clean(turn.text) if turn else ""

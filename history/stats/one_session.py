"""One session in figures: the order of its tools, its tokens by turn, its subagents, its errors and retries."""

from collections import defaultdict
from collections.abc import Sequence

from msgspec import Struct

from ...analysis.text.privacy import MASKED, Privacy
from ...analysis.turns.facts import TurnFacts
from ...parsers.core.model import Reply, Status
from ..index.summary import Session
from ..sessions.cache import SessionCache
from .prices import Prices
from .totals import Statistics
from .usage import Usage, retries_in, total_usage, usage_of

_MESSAGE_LENGTH = 200


class CallMade(Struct):
    turn: int
    tool: str
    status: Status
    output_size: int | None
    retry_of: int | None  # the turn of the failed call that it repeats


class Subagent(Struct):
    turn: int | None  # the call that started it, where the log says
    id: str | None
    session: Session | None  # None if it has no log of its own, or no longer
    usage: Usage | None


class Error(Struct):
    turn: int
    tool: str | None  # None when the model's provider failed
    message: str
    retried_at: int | None
    recovered: bool | None  # whether retrying worked in the end; None if it was not retried or has no result


class SessionAnalytics(Struct):
    calls: list[CallMade]
    tokens_by_turn: list[tuple[int, Usage]]
    subagents: list[Subagent]
    errors: list[Error]
    usage: Usage
    usage_with_subagents: Usage


def analyse_session(cache: SessionCache, session: Session, privacy: Privacy = MASKED) -> SessionAnalytics:
    """Covers the whole log, with whatever it copied from a session that it resumes."""
    outline = cache.outline(session)
    retried = dict(retries_in(outline.entries))
    names = {name: privacy.line(name, 100) for name in {entry.tool for entry in outline.entries}}
    calls = [
        CallMade(
            at, names[each.tool], each.status, each.output_size if each.status != "unknown" else None, retried.get(at)
        )
        for at, each in enumerate(outline.entries, 1)
        if each.status
    ]
    by_turn = _tokens_by_turn(cache, session, outline.replies)
    subagents, errors = _subagents(cache, session, outline.entries), _errors(cache, session, calls, privacy)
    usage = total_usage([usage for _, usage in by_turn])
    return SessionAnalytics(calls, by_turn, subagents, errors, usage, _family_usage(cache, session))


def _tokens_by_turn(cache: SessionCache, session: Session, replies: Sequence[Reply]) -> list[tuple[int, Usage]]:
    prices = Prices(cache.homes.dirs.cache, {reply.model for reply in replies if reply.model})
    by_turn: dict[int, list[Usage]] = defaultdict(list)
    for reply in replies:
        by_turn[max(reply.turn, 1)].append(usage_of(session, reply.model, [reply], prices))
    return [(turn, total_usage(by_turn[turn])) for turn in sorted(by_turn)]


def _family_usage(cache: SessionCache, session: Session) -> Usage:
    family = [session]
    for member in family:
        family += [child for child in cache.catalog.children(member) if child is not session]
    return Statistics(cache, family, only="tokens").usage


def _subagents(cache: SessionCache, session: Session, entries: Sequence[TurnFacts]) -> list[Subagent]:
    def subagent(turn: int | None, name: str | None) -> Subagent:
        own = cache.catalog.child(session, name or "")
        return Subagent(turn, name, own, _family_usage(cache, own) if own else None)

    found: list[Subagent] = []
    named: set[str] = set()
    for number, entry in enumerate(entries, 1):
        if entry.child and entry.child not in named:  # a later call may resume the same subagent
            named.add(entry.child)
            found.append(subagent(number, entry.child))
        elif not entry.child and entry.tool_kind == "subagent" and entry.status not in ("failed", "refused"):
            found.append(subagent(number, None))
    unlinked = [subagent(None, child.id) for child in cache.catalog.children(session) if child.id not in named]
    # Those logs are what the calls that name no subagent started: listing both would count them twice.
    return [each for each in found if each.id or not unlinked] + unlinked


def _errors(cache: SessionCache, session: Session, calls: list[CallMade], privacy: Privacy) -> list[Error]:
    def message(number: int) -> str:
        turn = cache.turn(session, number)
        text = "" if turn is None else turn.call.output if turn.call else turn.text
        return privacy.line(text, _MESSAGE_LENGTH)

    retry_for = {call.retry_of: call for call in calls if call.retry_of}
    endings: dict[int, Status] = {}
    errors = []
    for call in reversed(calls):
        if call.status == "failed":
            retry = retry_for.get(call.turn)
            ending = endings[call.turn] = endings.get(retry.turn, retry.status) if retry else "failed"
            recovered = ending == "ok" if retry and ending != "unknown" else None
            errors.append(Error(call.turn, call.tool, message(call.turn), retry.turn if retry else None, recovered))
    for number, entry in enumerate(cache.outline(session).entries, 1):
        if entry.role == "error":
            errors.append(Error(number, None, message(number), None, None))
    return sorted(errors, key=lambda error: error.turn)

"""Finds the signals in a session's outline, and groups them into incidents."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

from ..text.redaction import presentable
from ..text.sanitise import one_line
from ..turns.facts import TurnFacts
from .failed_calls import failures, is_harmless, repeat_reason, undoings
from .incidents import join_incidents
from .model import Signal
from .neighbours import prompt_evidence, reply_evidence
from .verdicts import verdict

_REFUSALS: dict[str | None, str] = {"plan": "you turned down the plan", "ask": "you declined to answer"}


def find_signals(entries: Sequence[TurnFacts]) -> list[Signal]:
    """At most one signal a turn, in turn order."""
    found = sorted([*_stops(entries), *_from_calls_and_words(entries)], key=lambda signal: signal.turn)
    join_incidents(entries, found)
    return found


def _stops(entries: Sequence[TurnFacts]) -> Iterator[Signal]:
    for number, entry in enumerate(entries, 1):
        if entry.status == "refused":
            reason = _REFUSALS.get(entry.tool_kind) or f"you refused {_tool_name(entry)}"
            yield Signal(number, "refusal", reason, number)
        elif entry.role == "interruption":
            yield Signal(number, "interruption", "you interrupted the agent", number)


def _from_calls_and_words(entries: Sequence[TurnFacts]) -> Iterator[Signal]:
    undone = undoings(entries)
    for number, earlier in undone.items():
        yield Signal(number, "loop", f"undoes the edit of turn {earlier}", number)
    harmless = set()
    for number, count in failures(entries):
        if count > 1:
            yield Signal(number, "loop", repeat_reason(count), number)
        elif is_harmless(entries, number):
            harmless.add(number)
        else:
            yield Signal(number, "failure", f"{_tool_name(entries[number - 1])} failed", number)
    for evidence in prompt_evidence(entries, undone):
        if reason := verdict("correction", evidence):
            yield Signal(evidence.turn, "correction", reason, evidence.turn)
    for evidence in reply_evidence(entries):
        if (reason := verdict("confusion", evidence)) and _remarked_on(entries, evidence.turn) not in harmless:
            yield Signal(evidence.turn, "confusion", reason, evidence.turn)


def _remarked_on(entries: Sequence[TurnFacts], number: int) -> int:
    """The turn before a reply, thoughts aside."""
    return next((before for before in range(number - 1, 0, -1) if entries[before - 1].kind != "thinking"), 0)


def _tool_name(entry: TurnFacts) -> str:
    return _presentable_name(entry.tool)


@lru_cache(maxsize=256)
def _presentable_name(tool: str) -> str:
    return one_line(presentable(tool), 40)

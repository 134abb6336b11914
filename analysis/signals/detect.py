"""Finds the signals in a session's outline, and groups them into incidents."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

from ..cues.agent import AGENT
from ..cues.person import PERSON
from ..cues.weights import CONFUSION, CORRECTION
from ..text.redaction import presentable
from ..text.sanitise import one_line
from ..turns.facts import TurnFacts
from .failed_calls import failures, repeat_reason, undoings
from .model import HUMAN_SIDE, Signal
from .neighbours import has_failed, prompt_evidence, reply_evidence, verdict

_REMARK_TURNS = 5
_REFUSALS: dict[str | None, str] = {"plan": "you turned down the plan", "ask": "you declined to answer"}


def find_signals(entries: Sequence[TurnFacts]) -> list[Signal]:
    """At most one signal a turn, in turn order."""
    found = sorted([*_stops(entries), *_from_calls_and_words(entries)], key=lambda signal: signal.turn)
    latest: dict[bool, Signal] = {}
    for signal in found:
        by_human = signal.kind in HUMAN_SIDE
        before = latest.get(by_human)
        if before and (_same_objection if by_human else _same_stumble)(entries, before, signal):
            signal.incident = before.incident
        latest[by_human] = signal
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
    for number, count in failures(entries):
        if count > 1:
            yield Signal(number, "loop", repeat_reason(count), number)
        else:
            yield Signal(number, "failure", f"{_tool_name(entries[number - 1])} failed", number)
    for number, cues in prompt_evidence(entries, undone):
        if reason := _correction_reason(cues):
            yield Signal(number, "correction", reason, number)
    for number, cues in reply_evidence(entries):
        if reason := _confusion_reason(cues):
            yield Signal(number, "confusion", reason, number)


@lru_cache(maxsize=4096)
def _correction_reason(cues: int) -> str:
    return verdict(PERSON, CORRECTION, cues)


@lru_cache(maxsize=4096)
def _confusion_reason(cues: int) -> str:
    return verdict(AGENT, CONFUSION, cues)


def _tool_name(entry: TurnFacts) -> str:
    return _presentable_name(entry.tool)


@lru_cache(maxsize=256)
def _presentable_name(tool: str) -> str:
    return one_line(presentable(tool), 40)


def _same_objection(entries: Sequence[TurnFacts], before: Signal, signal: Signal) -> bool:
    """Whether the agent did nothing between two of the person's signals."""
    return not any(
        not entry.aside and (entry.kind == "agent" or entry.status in ("ok", "failed"))
        for entry in map(entries.__getitem__, range(before.turn, signal.turn - 1))
    )


def _same_stumble(entries: Sequence[TurnFacts], before: Signal, signal: Signal) -> bool:
    """Whether the agent is remarking on the mishap just before, or carrying on with an undoing."""
    if signal.turn - before.turn > _REMARK_TURNS:
        return False
    between = entries[before.turn : signal.turn - 1]
    if any(entry.kind == "human" or entry.tool_kind in ("edit", "shell") for entry in between):
        return False
    if signal.kind == "confusion":
        return True
    # Undoing a change can take several edits. A failure is always news.
    return not (has_failed(entries[before.turn - 1]) or has_failed(entries[signal.turn - 1]))

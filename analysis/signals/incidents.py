"""Joins the signals of one stretch of trouble into one incident."""

from collections.abc import Sequence

from ..cues.person import PERSON
from ..shell.actions import CHECKS
from ..turns.facts import TurnFacts
from .failed_calls import LOOP_TURNS
from .model import HUMAN_SIDE, Signal
from .neighbours import cues_of, has_failed

_NEAR_CALLS = 4
_Job = tuple[str, ...]


def join_incidents(entries: Sequence[TurnFacts], signals: Sequence[Signal]) -> None:
    """Points each signal at the first turn of its incident."""
    objection: Signal | None = None
    stumble: Signal | None = None
    failing: dict[_Job, Signal] = {}
    for signal in signals:
        entry = entries[signal.turn - 1]
        if signal.kind in HUMAN_SIDE:
            if objection and _same_objection(_between(entries, objection, signal), objection, entry):
                signal.incident = objection.incident
            objection = signal
            continue
        job = _job(entry) if has_failed(entry) else None
        if job in failing and _still_fails(entries, failing[job], signal):
            signal.incident = failing[job].incident
        elif stumble and _follows_on(entries, stumble, signal):
            signal.incident = stumble.incident
        stumble = signal
        if job:
            failing[job] = signal


def _between(entries: Sequence[TurnFacts], before: Signal, signal: Signal) -> Sequence[TurnFacts]:
    return entries[before.turn : signal.turn - 1]


def _same_objection(between: Sequence[TurnFacts], before: Signal, entry: TurnFacts) -> bool:
    """Whether the agent did nothing since, or the very next prompt says that the fault is still there."""
    if before.kind == "correction" and entry.kind == "human" and cues_of(entry) & PERSON.bit["still"]:
        return not any(each.kind == "human" for each in between)
    return not any(not each.aside and (each.kind == "agent" or each.status in ("ok", "failed")) for each in between)


def _still_fails(entries: Sequence[TurnFacts], before: Signal, signal: Signal) -> bool:
    """After a prompt it has to be the identical failure, since the work may be new."""
    if signal.turn - before.turn > LOOP_TURNS:
        return False
    between = _between(entries, before, signal)
    is_same_work = signal.kind == "loop" or not any(each.kind == "human" for each in between)
    return is_same_work and not _is_mended(entries[before.turn - 1], between)


def _follows_on(entries: Sequence[TurnFacts], before: Signal, signal: Signal) -> bool:
    between = _between(entries, before, signal)
    if any(each.kind == "human" for each in between) or sum(1 for each in between if each.step) > _NEAR_CALLS:
        return False
    return not _is_mended(entries[before.turn - 1], between)


def _is_mended(trouble: TurnFacts, since: Sequence[TurnFacts]) -> bool:
    """Whether what failed has worked since. Trouble that was no failure ends with any check that passes."""
    worked = (each for each in since if each.step and each.status == "ok" and not each.step.error)
    if has_failed(trouble):
        return _job(trouble) in map(_job, worked)
    return any(each.step and each.step.action in CHECKS for each in worked)


def _job(entry: TurnFacts) -> _Job:
    """What a call is for. Agents seldom run a check twice with the same words, so a check goes by its kind."""
    assert entry.step
    action = entry.step.action
    return (action,) if action in CHECKS else (action, entry.step.command, *entry.files[:1])

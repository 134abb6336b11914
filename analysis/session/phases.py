"""Divides a session into brainstorm and implement stretches."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import groupby
from typing import Literal

from msgspec import Struct

from ..turns.facts import TurnFacts
from .exchanges import deed_of, exchanges_of

PhaseName = Literal["brainstorm", "implement"]

_CHANGE = 7  # there and back outweighs one exchange of talk, but not two


class Phase(Struct, array_like=True, frozen=True, gc=False):
    """Runs from turn `first` to the next phase, or to the session's end."""

    first: int
    name: PhaseName
    label: str = ""
    inferred: bool = False


def find_phases(entries: Sequence[TurnFacts]) -> list[Phase]:
    """Phases that cover every turn: from task.py, else from the conversation."""
    changes = _from_task_script(entries) or _from_conversation(entries)
    by_turn = {1: Phase(1, "implement")} | {phase.first: phase for phase in changes if phase.first <= len(entries)}
    phases: list[Phase] = []
    for _, phase in sorted(by_turn.items()):
        if not phases or (phases[-1].name, phases[-1].label) != (phase.name, phase.label):
            phases.append(phase)
    return phases


def phase_at(phases: Sequence[Phase], number: int) -> Phase:
    return phases[max(0, bisect_right(phases, number, key=lambda phase: phase.first) - 1)]


def _leading_prompt(entries: Sequence[TurnFacts], number: int, floor: int) -> int:
    """The prompt that led to a turn, if there is one after the last boundary."""
    for candidate in range(number, floor, -1):
        if entries[candidate - 1].role in ("prompt", "arguments"):
            return candidate
    return number if floor else 1


def _from_task_script(entries: Sequence[TurnFacts]) -> list[Phase]:
    changes: list[Phase] = []
    floor = 0
    for number, entry in enumerate(entries, 1):
        for boundary in entry.boundaries:
            latest = changes[-1] if changes else None
            if boundary.verb == "create":
                changes.append(Phase(_leading_prompt(entries, number, floor), "brainstorm", boundary.slug))
            else:
                # Talk before a lone start is that task's brainstorm, unless work had already begun.
                if latest is None and not any(deed_of(earlier) == "edit" for earlier in entries[: number - 1]):
                    changes.append(Phase(1, "brainstorm", boundary.slug))
                elif latest and latest.name == "brainstorm" and not latest.label:
                    changes[-1] = Phase(latest.first, "brainstorm", boundary.slug)
                changes.append(Phase(number, "implement", boundary.slug or (latest.label if latest else "")))
            floor = number
    return changes


def _from_conversation(entries: Sequence[TurnFacts]) -> list[Phase]:
    exchanges = list(exchanges_of(entries))
    talking = _where_talking([exchange.leaning for exchange in exchanges])
    phases: list[Phase] = []
    for is_talk, pairs in groupby(zip(talking, exchanges, strict=True), key=lambda pair: pair[0]):
        run = [exchange for _, exchange in pairs]
        label = "plan mode" if any(exchange.planning for exchange in run) else ""
        is_recorded = bool(label) or run[0].approved
        phases.append(Phase(run[0].first, "brainstorm" if is_talk else "implement", label, not is_recorded))
    return phases


def _where_talking(leanings: Sequence[int]) -> list[bool]:
    """The division that best fits the leanings when each change of phase has a cost: Viterbi with two states."""
    leads: list[int] = []  # how much better the best division so far does by ending in talk than in work
    lead = _CHANGE - 2  # any talk will open a session as brainstorm, and any work will not
    for leaning in leanings:
        lead = max(-_CHANGE, min(_CHANGE, lead)) + leaning
        leads.append(lead)
    # After work, a last question must pay for the way back too, like one in the middle.
    is_talk = lead >= _CHANGE or all(each > 0 for each in leads)
    talking: list[bool] = []
    for lead in reversed(leads):
        # On a tie an exchange goes with the next, as an interrupted prompt does with its second try.
        is_talk = lead >= -_CHANGE if is_talk else lead > _CHANGE
        talking.append(is_talk)
    return talking[::-1]

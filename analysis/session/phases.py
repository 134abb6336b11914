"""Divides a session into brainstorm and implement stretches."""

from bisect import bisect_right
from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from ..turns.facts import TurnFacts

PhaseName = Literal["brainstorm", "implement"]


class Phase(Struct, array_like=True, frozen=True, gc=False):
    """Runs from turn `first` to the next phase, or to the session's end."""

    first: int
    name: PhaseName
    label: str = ""
    inferred: bool = False


def find_phases(entries: Sequence[TurnFacts]) -> list[Phase]:
    """Phases that cover every turn: from task.py, else from plan mode, else from the first edit."""
    changes = _from_task_script(entries) or _from_plan_mode(entries) or _from_first_edit(entries)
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
                if latest is None and not any(_edits_code(earlier) for earlier in entries[: number - 1]):
                    changes.append(Phase(1, "brainstorm", boundary.slug))
                elif latest and latest.name == "brainstorm" and not latest.label:
                    changes[-1] = Phase(latest.first, "brainstorm", boundary.slug)
                changes.append(Phase(number, "implement", boundary.slug or (latest.label if latest else "")))
            floor = number
    return changes


def _from_plan_mode(entries: Sequence[TurnFacts]) -> list[Phase]:
    changes: list[Phase] = []
    planning, floor = False, 0
    for number, entry in enumerate(entries, 1):
        if entry.planning != planning:
            planning = entry.planning
            if planning:
                changes.append(Phase(_leading_prompt(entries, number, floor), "brainstorm", "plan mode"))
            else:
                changes.append(Phase(number, "implement"))
                floor = number - 1
        elif entry.tool_kind == "plan" and entry.status == "ok" and not planning:
            # Older logs record plan mode only by the approval that ends it.
            changes.append(Phase(_leading_prompt(entries, number, floor), "brainstorm", "plan mode"))
            changes.append(Phase(number + 1, "implement"))
            floor = number
    return changes


def _from_first_edit(entries: Sequence[TurnFacts]) -> list[Phase]:
    changes = [Phase(1, "brainstorm", inferred=True)]
    for number, entry in enumerate(entries, 1):
        if _edits_code(entry):
            return [*changes, Phase(number, "implement", inferred=True)]
    return changes


def _edits_code(entry: TurnFacts) -> bool:
    changes_files = entry.tool_kind == "edit" or (entry.tool_kind == "shell" and bool(entry.files))
    return changes_files and entry.status in ("ok", "unknown")

"""Works out each turn's entry in the outline."""

from collections.abc import Callable

from ...parsers.core.model import Turn
from ..text.hashing import stable_hash
from .call_facts import step_of
from .cue_facts import clues_of
from .facts import TurnFacts, anchor_of
from .stance import speech_facts_of
from .task_boundaries import boundaries_of


def entry_of(turn: Turn, session_id: str, number: int, before: TurnFacts | None) -> TurnFacts:
    anchor = anchor_of(turn)
    if turn.call and turn.origin:
        identity = anchor if turn.origin == turn.uid else stable_hash(f"tool {turn.origin}")
    elif turn.origin:
        identity = stable_hash(f"{turn.origin} {turn.kind} {turn.text[:80]}")
    elif turn.time:
        # Two sessions can say "yes" at the same moment; only a copy also has the same turn before it.
        identity = stable_hash(f"{turn.time} {turn.input_text[:200]} {before.identity if before else ''}")
    else:
        identity = stable_hash(f"{session_id} {number}")
    entry = TurnFacts(
        turn.kind,
        turn.role,
        turn.time,
        turn.line,
        len(turn.text),
        anchor,
        identity,
        turn.aside,
        turn.planning,
        turn.model,
        boundaries=boundaries_of(turn),
    )
    if call := turn.call:
        entry.size += len(call.subject) + len(call.output) + sum(len(e.old) + len(e.new) for e in call.edits)
        entry.tool, entry.tool_kind, entry.status, entry.files = call.name, call.kind, call.status, call.files
        entry.output_size, entry.output_line, entry.child = len(call.output), call.output_line, call.child
        entry.step = step_of(turn, call)
    else:
        entry.speech = speech_facts_of(turn)
    entry.clues = clues_of(turn, entry.step)
    return entry


def update_entries(
    entries: list[TurnFacts], fresh: dict[int, Turn], recall: Callable[[int], Turn], session_id: str
) -> None:
    """Work out the entries of turns that were added or changed, and of any whose identity rests on those."""
    for number, turn in sorted(fresh.items()):
        while True:
            entry = entry_of(turn, session_id, number, entries[number - 2] if number > 1 else None)
            moves_next = number < len(entries) and entries[number - 1].identity != entry.identity
            entries[number - 1 : number] = [entry]
            number += 1
            if not moves_next or number in fresh:
                break
            turn = recall(number)

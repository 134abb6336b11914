"""Reduces a session's outline to its trace."""

from collections import Counter
from collections.abc import Sequence

from ..shell.actions import EDITS, TODO
from ..signals.model import Signal
from ..turns.facts import Entry
from .model import Move, Order, Slip, Trace
from .recoveries import repair_of
from .workflows import anti_patterns, long_readings, workflows


def trace_of(entries: Sequence[Entry], signals: Sequence[Signal]) -> Trace:
    trace = Trace()
    unplanned = {signal.turn for signal in signals}
    models: list[str | None] = []
    last: Move | None = None
    has_edited = False
    for number, entry in enumerate(entries, 1):
        step = entry.step
        if step is None:
            if entry.kind == "human":
                last = None
                for text in entry.gist.orders if entry.gist else ():
                    trace.orders.append(Order(number, entry.time, entry.identity, text, has_edited))
            continue
        if step.error and (number in unplanned or entry.status != "failed"):
            facts = step.error, step.message, step.action, step.command or entry.tool, "".join(entry.files[:1])
            repair = repair_of(entries, number)
            trace.slips.append(Slip(number, entry.time, entry.identity, *facts, step.is_about_input, repair))
        if entry.aside or step.action == TODO:
            continue
        if entry.status in ("refused", "cancelled"):
            last = None
        elif last and last.action == step.action:
            last.size += entry.size
            last.failed = last.failed or bool(step.error)
        else:
            about = step.action, entry.tool, step.command, last is None, bool(step.error), entry.size
            last = Move(number, entry.time, entry.identity, *about)
            trace.moves.append(last)
            models.append(entry.model)
            has_edited = has_edited or step.action in EDITS
    if models:
        trace.model = Counter(models).most_common(1)[0][0]
        trace.habits = [*workflows(entries, trace.moves), *anti_patterns(entries)]
        trace.readings = long_readings(entries)
    return trace

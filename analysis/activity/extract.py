"""Reduces a session's outline to its trace."""

from collections import Counter
from collections.abc import Sequence

from ..shell.actions import TODO
from ..shell.split import program_name
from ..signals.failed_calls import is_harmless
from ..signals.model import Signal
from ..turns.facts import TurnFacts
from .failures import failed_call
from .model import Activity, StepRun
from .recoveries import REACH, TurnAt
from .workflows import anti_patterns, workflows


def activity_of(entries: Sequence[TurnFacts], signals: Sequence[Signal], turn_at: TurnAt, before: Activity) -> Activity:
    """`before` is the activity from before the log grew; it saves opening old pages again."""
    activity = Activity(turns=len(entries))
    settled = {each.turn: each for each in before.failed_calls if each.turn + 2 * REACH < before.turns}
    edited: set[str] = set()
    unplanned = {signal.turn for signal in signals}
    models: list[str | None] = []
    last: StepRun | None = None
    for number, entry in enumerate(entries, 1):
        step = entry.step
        if step is None:
            if entry.kind == "human":
                last = None
            continue
        if step.error and (number in unplanned or is_harmless(entries, number)):  # a slip matters if it recurs
            activity.failed_calls.append(settled.get(number) or failed_call(entries, number, edited, turn_at))
        elif entry.tool_kind == "edit":
            edited.update(map(program_name, entry.files))
        if entry.aside or step.action == TODO:
            continue
        if entry.status in ("refused", "cancelled"):
            last = None
        elif last and last.action == step.action:
            last.size += entry.size
            last.failed = last.failed or bool(step.error)
        else:
            about = step.action, entry.tool, step.command, last is None, bool(step.error), entry.size
            last = StepRun(number, entry.time, entry.identity, *about)
            activity.step_runs.append(last)
            models.append(entry.model)
    if models:
        activity.model = Counter(models).most_common(1)[0][0]
        activity.workflow_runs = [*workflows(entries, activity.step_runs), *anti_patterns(entries, turn_at)]
    return activity

"""What the agent did between a failed call and the call that worked in its place."""

import re
from collections.abc import Sequence

from ..shell.actions import CHECKS, EDITS, FILES, FORMAT, LOOKS, READ, SHELL, SHIPS, STAGE
from ..shell.split import program_name
from ..turns.facts import CallFacts, TurnFacts
from .model import Recovery

_REACH, _REACH_OF_A_LOOK = 60, 10  # turns
_SETS_UP = re.compile(r"[:_-](?:db|setup|prepare|env|data|deps|init|reset|up)\b")
_INCIDENTAL = LOOKS | SHIPS | {FILES, FORMAT, SHELL, STAGE}


def recovery_of(entries: Sequence[TurnFacts], number: int) -> Recovery | None:
    """The same command working later is the best proof. Failing that, another that does the same job."""
    failed = entries[number - 1]
    step = failed.step
    assert step
    reach = _REACH_OF_A_LOOK if step.action in LOOKS else _REACH
    stand_in = None
    for at, entry in enumerate(entries[number : number + reach], number + 1):
        later = entry.step
        if later is None or entry.status != "ok" or later.error:
            continue
        if _is_same_call(failed, step, entry, later):
            return _repair(failed, step, entries[number : at - 1], entry, later, at)
        if stand_in is None and step.command and later.command and step.action == later.action:
            stand_in = Recovery(at, "other command", later.command)
    return stand_in


def _is_same_call(failed: TurnFacts, step: CallFacts, entry: TurnFacts, later: CallFacts) -> bool:
    if step.fingerprint == later.fingerprint:
        return True
    if failed.files:
        is_alike = failed.tool_kind == entry.tool_kind and bool(entry.files)
        return is_alike and _stem(failed.files[0]) == _stem(entry.files[0])
    if step.command:
        return step.action == later.action and not set(step.command.split(" && ")).isdisjoint(
            later.command.split(" && ")
        )
    return failed.tool == entry.tool and step.action == later.action


def _repair(
    failed: TurnFacts, step: CallFacts, between: Sequence[TurnFacts], entry: TurnFacts, later: CallFacts, at: int
) -> Recovery:
    if failed.files and entry.files and failed.files[0] != entry.files[0]:
        return Recovery(at, "other path", entry.files[0])
    done = [(each, each.step) for each in between if each.step and each.status == "ok" and not each.step.error]
    if failed.tool_kind == "edit":
        if any(one.action == READ for _, one in done):
            return Recovery(at, "read first")
    elif step.action not in LOOKS:
        # What came first after the failure is the answer to it; the rest is the work going on.
        for each, one in done:
            if one.action in EDITS:
                if step.action not in SHIPS:
                    return Recovery(at, "edit", program_name(each.files[0]) if each.files else "")
            elif _prepares(one, step):
                return Recovery(at, "command first", one.command)
    if any(each.kind == "human" for each in between):
        return Recovery(at, "person")
    return Recovery(at, "same" if step.fingerprint == later.fingerprint else "other input")


def _prepares(step: CallFacts, failed: CallFacts) -> bool:
    """A check can too, where it is only named like one: `make test-db`."""
    if not step.command or step.action in _INCIDENTAL or failed.command.split(" && ")[-1] in step.command:
        return False
    return step.action not in CHECKS or (step.action == failed.action and bool(_SETS_UP.search(step.command)))


def _stem(path: str) -> str:
    return program_name(path).lstrip(".").partition(".")[0].lower()

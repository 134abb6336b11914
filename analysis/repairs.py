"""What the agent did between a failed call and the call that worked in its place."""

from collections.abc import Sequence

from .marks import Repair
from .outline import Entry
from .shell import program_name
from .shell_actions import CHECKS, EDITS, FILES, FORMAT, LOOKS, READ, SEARCH, SHELL, SHIPS, STAGE
from .steps import Step

_REACH, _REACH_OF_A_LOOK = 60, 10  # turns
_FILES_NAMED = 2
_INCIDENTAL = LOOKS | CHECKS | SHIPS | {FILES, FORMAT, SHELL, STAGE}


def repair_of(entries: Sequence[Entry], number: int) -> Repair | None:
    failed = entries[number - 1]
    step = failed.step
    assert step
    reach = _REACH_OF_A_LOOK if step.action in LOOKS else _REACH
    for at, entry in enumerate(entries[number : number + reach], number + 1):
        later = entry.step
        if later and entry.status == "ok" and not later.error and _stands_in(failed, step, entry, later):
            return _repair(failed, step, entries[number : at - 1], entry, later, at)
    return None


def _stands_in(failed: Entry, step: Step, entry: Entry, later: Step) -> bool:
    if step.fingerprint == later.fingerprint:
        return True
    if failed.files:
        is_alike = failed.tool_kind == entry.tool_kind and bool(entry.files)
        return is_alike and _stem(failed.files[0]) == _stem(entry.files[0])
    if step.action in (READ, SEARCH, SHELL):
        return failed.tool == entry.tool and step.action == later.action
    commands = set(later.command.split(" && "))
    return step.action == later.action or (bool(step.command) and step.command.split(" && ")[-1] in commands)


def _repair(failed: Entry, step: Step, between: Sequence[Entry], entry: Entry, later: Step, at: int) -> Repair:
    if failed.files and entry.files and failed.files[0] != entry.files[0]:
        return Repair(at, "other path", entry.files[0])
    done = [(each, each.step) for each in between if each.step and each.status == "ok" and not each.step.error]
    if failed.tool_kind == "edit":
        if any(one.action == READ for _, one in done):
            return Repair(at, "read first")
    elif step.action not in LOOKS:
        edited = [program_name(path) for each, one in done if one.action in EDITS for path in each.files]
        if edited:
            return Repair(at, "edit", ", ".join(list(dict.fromkeys(edited))[-_FILES_NAMED:]))
        if ran := [one.command for _, one in done if one.command and one.action not in _INCIDENTAL]:
            return Repair(at, "command first", ran[-1])
    if step.command and later.command and step.command not in (later.command, *later.command.split(" && ")):
        return Repair(at, "other command", later.command)
    if any(each.kind == "human" for each in between):
        return Repair(at, "person")
    return Repair(at, "same" if step.fingerprint == later.fingerprint else "other input")


def _stem(path: str) -> str:
    return program_name(path).lstrip(".").partition(".")[0].lower()

"""Trouble in the tool calls: failures, the same failure again, and an edit that undoes another."""

from collections.abc import Iterator, Sequence

from ..cues.agent import AGENT
from ..shell.actions import TEST
from ..turns.cue_facts import EDITS_TESTS, MEANT_TO_FAIL, RUNS_TESTS, SLIP, WRITES_WHOLE
from ..turns.facts import TurnFacts
from .neighbours import cues_of, has_failed

LOOP_TURNS = 100  # further apart than this, a repeat is coincidence or new work
_NEAR_TURNS, _BATCH_TURNS = 8, 30
_ORDINALS = ("second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth")


def failures(entries: Sequence[TurnFacts]) -> Iterator[tuple[int, int]]:
    """The number of each call that failed unexpectedly, and how many times running it has failed in that way."""
    streaks: dict[int, tuple[str, int, int]] = {}  # by fingerprint: the error, the latest turn, the count
    edited: set[bool] = set()  # whether each edit of this round of work was to tests
    is_test_driven = False  # then a passing run opens a new round; otherwise only a prompt does
    for number, entry in enumerate(entries, 1):
        step = entry.step
        if step is None:
            if entry.kind == "human":
                edited, is_test_driven = set(), False
        elif not step.error:
            if entry.status == "ok":
                streaks.pop(step.fingerprint, None)
                if is_test_driven and step.action == TEST:
                    edited.clear()
            if entry.tool_kind == "edit" and entry.clues:
                edited.add(bool(entry.clues.cues & EDITS_TESTS))
        elif has_failed(entry):
            if entry.tool_kind == "shell" and _meant_to_fail(entries, number, only_tests_edited=edited == {True}):
                is_test_driven = True
                continue
            error, latest, count = streaks.get(step.fingerprint, ("", 0, 0))
            count = count + 1 if error == step.error and number - latest <= LOOP_TURNS else 1
            streaks[step.fingerprint] = (step.error, number, count)
            yield number, count


def _meant_to_fail(entries: Sequence[TurnFacts], number: int, only_tests_edited: bool) -> bool:
    """Whether a failing command was the plan: the agent says so, or it wrote the test and then the code."""
    if cues_of(entries[number - 1]) & MEANT_TO_FAIL or _announced(entries, number):
        return True
    after = entries[number : number + _NEAR_TURNS]
    reply = next((entry for entry in after if entry.kind == "agent"), None)
    if reply and cues_of(reply) & AGENT.bit["failed_as_expected"]:
        return True
    edit = next((entry for entry in after if entry.tool_kind == "edit"), None)
    is_test_first = only_tests_edited and bool(cues_of(entries[number - 1]) & RUNS_TESTS)
    return is_test_first and edit is not None and not cues_of(edit) & EDITS_TESTS


def _announced(entries: Sequence[TurnFacts], number: int) -> bool:
    """Whether the agent's last words, with no failure since, were that it would break something on purpose."""
    for entry in reversed(entries[max(number - 1 - _NEAR_TURNS, 0) : number - 1]):
        if entry.kind == "agent":
            return bool(cues_of(entry) & AGENT.bit["expects_failure"])
        if entry.kind == "human" or has_failed(entry):
            break
    return False


def is_harmless(entries: Sequence[TurnFacts], number: int) -> bool:
    """Whether a failed call was a slip that the next call mends. Others sent with it may have slipped too."""
    slip = entries[number - 1]
    if not (slip.step and cues_of(slip) & SLIP):
        return False
    for entry in entries[number : number + _BATCH_TURNS]:
        if not entry.step or entry.status == "cancelled":
            continue
        if not has_failed(entry):
            return True
        if not cues_of(entry) & SLIP or entry.step.fingerprint == slip.step.fingerprint:
            break
    return False


def repeat_reason(count: int) -> str:
    return (
        f"{_ORDINALS[count - 2]} identical failure"
        if count - 2 < len(_ORDINALS)
        else f"identical failure {count} times"
    )


def undoings(entries: Sequence[TurnFacts]) -> dict[int, int]:
    """For each edit that takes back an earlier one, that one's number. Trying something out on purpose is left out."""
    made: dict[tuple[int, int], int] = {}
    written: dict[int, int] = {}  # a file's last whole text, by the hash of its path and no text
    undone: dict[int, int] = {}
    for number, entry in enumerate(entries, 1):
        if entry.tool_kind != "edit" or not entry.clues:
            continue
        hashes = entry.clues.hashes
        if entry.clues.cues & WRITES_WHOLE:
            empty, text = hashes
            hashes, written[empty] = (written.get(empty, empty), text), text
        changes = [(old, new) for old, new in zip(hashes[::2], hashes[1::2], strict=True) if old != new]
        for old, new in changes:
            earlier = made.pop((new, old), 0)
            is_recent = earlier and number - earlier <= LOOP_TURNS
            if is_recent and not (_announced(entries, earlier) or _announced(entries, number)):
                undone[number] = earlier
        made.update(dict.fromkeys(changes, number))
    return undone

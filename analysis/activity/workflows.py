"""Recognises ways of working: the workflows worth keeping and the anti-patterns that cost tokens."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...parsers.core.model import Call
from ..shell import actions
from ..shell.split import program_name
from ..turns.facts import TurnFacts
from .model import StepRun, WorkflowRun
from .recoveries import TurnAt

# In characters.
FLOOD, RAW_REPORT = 30_000, 12_000


class WorkflowKind(NamedTuple):
    title: str
    advice: str
    stages: str = ""  # a workflow's moves, as a pattern over the letters of _STAGES


DELEGATION = "delegation"
WORKFLOWS = {
    "full cycle": WorkflowKind(
        "Research, plan, failing test, implement, review",
        "Read the code and agree on a plan, write a failing test, make it pass, then review the diff.",
        r"[RA]P[^TEPS]*+T[^FEPS]*+F[^EPS]*+E[^DAPS]*+[DA]",
    ),
    "plan first": WorkflowKind(
        "Research, plan, implement",
        "Read the code and agree on a plan before the first edit.",
        r"[RA]P[^TEPS]*+[TE][TE]*",
    ),
    "test first": WorkflowKind(
        "Failing test, implement, passing test",
        "Write the test first, watch it fail, then change the code until it passes.",
        r"T[^TFGES]*+F[^EGS]*+E[^GS]*+G",
    ),
    "checked commit": WorkflowKind(
        "Implement, check, commit",
        "Run the checks after the last edit, and commit only when they pass.",
        r"[TE][^TES]*[GC][^TEFXS]*+S",
    ),
    "reviewed": WorkflowKind(
        "Implement, review the diff, commit", "Read the whole diff before committing.", r"[TE][^TEDS]*+D[^TES]*+S"
    ),
    DELEGATION: WorkflowKind(
        "Delegate to a subagent that returns a summary", "Hand wide searches to a subagent, and ask for a summary."
    ),
}
UNREAD_EDIT, FLOODING, RAW_OUTPUT = "unread edit", "flood", "raw subagent output"
RETRY, HIDDEN_FAILURE, UNCHECKED_COMMIT = "unchanged retry", "hidden failure", "unchecked commit"
ANTI_PATTERNS = {
    UNREAD_EDIT: WorkflowKind("A failed edit to a file that was not read", "Read a file before editing it."),
    FLOODING: WorkflowKind(
        "Flooding the context with a huge result", "Search first and read a range of lines; filter long output."
    ),
    RAW_OUTPUT: WorkflowKind(
        "Taking in a subagent's raw output", "Ask each subagent for a short summary, with the detail in a file."
    ),
    RETRY: WorkflowKind("Retrying a failed call unchanged", "Read the error and change something before trying again."),
    HIDDEN_FAILURE: WorkflowKind(
        "Piping a check so that its failure exits 0",
        "Run checks without a pipe, or put `set -o pipefail;` first, so that a failure stops the commands after it.",
    ),
    UNCHECKED_COMMIT: WorkflowKind(
        "Committing code with no check in the log", "Run the checks after the last code edit, before committing."
    ),
}

_STAGES = {
    **dict.fromkeys((actions.READ, actions.SEARCH, actions.WEB, actions.GITHUB), "RR"),
    **dict.fromkeys(actions.CHECKS, "CX"),
    **dict.fromkeys(actions.SHIPS, "S."),
    actions.TEST: "GF",
    actions.PLAN: "P.",
    actions.SUBAGENT: "A.",
    actions.TEST_EDIT: "TT",
    actions.EDIT: "EE",
    actions.DIFF: "D.",
}  # an action's letter when it works, and when it fails
_COMMITTED = re.compile(
    r"(?:(?:Chunk ID|Wall time|Process exited|Original token|Exit code|Output).*\n)*\[.+ [0-9a-f]{7,}\] "
)
_SOURCE = re.compile(r"\.(?:[cm]?[jt]sx?|py|go|rs|rb|java|kt|swift|c|cc|cpp|h|hpp|cs|php|exs?|scala|vue|svelte|dart)$")


def workflows(entries: Sequence[TurnFacts], step_runs: Sequence[StepRun]) -> Iterator[WorkflowRun]:
    staged = [(step_run, letter) for step_run in step_runs if (letter := _letter(entries, step_run)) != "."]
    letters = "".join([letter for _, letter in staged])
    if "E" not in letters and "T" not in letters:
        return
    for name, kind in WORKFLOWS.items():
        for found in re.finditer(kind.stages, letters) if kind.stages else ():
            span = [step_run for step_run, _ in staged[found.start() : found.end()]]
            yield WorkflowRun(
                span[0].turn, span[0].time, span[0].identity, name, sum(step_run.size for step_run in span)
            )


def _letter(entries: Sequence[TurnFacts], step_run: StepRun) -> str:
    if step_run.action in actions.EDITS and entries[step_run.turn - 1].planning:
        return "."  # the plan's own file
    return _STAGES.get(step_run.action, "..")[step_run.failed]


def anti_patterns(entries: Sequence[TurnFacts], turn_at: TurnAt) -> Iterator[WorkflowRun]:
    """With each delegation, which only its result tells from an anti-pattern."""
    known: set[str] = set()  # by name alone, as a shell command gives any part of a path
    knows_all = False
    failed: set[int] = set()  # the calls that failed, with nothing changed since
    is_unchecked = False
    for number, entry in enumerate(entries, 1):
        step = entry.step
        if step is None:
            if entry.kind == "human":
                failed.clear()
            knows_all = knows_all or (entry.role == "compaction" and not known)  # it continues another log
            continue
        if entry.aside or entry.status in ("refused", "cancelled"):
            continue
        found: list[tuple[str, int, str]] = []
        action = step.action
        if entry.files:
            names = [program_name(path) for path in entry.files]
            # An edit that fits shows that the file was seen, if only as an attachment, which logs leave out.
            if entry.tool_kind == "edit" and step.error and not knows_all and known.isdisjoint(names):
                found.append((UNREAD_EDIT, entry.size, entry.files[0]))
            known.update(names)
        elif step.names:
            known.update(step.names.split())
        if entry.tool_kind == "subagent" or entry.tool == "TaskOutput":
            if entry.output_size >= RAW_REPORT:
                found.append((RAW_OUTPUT, entry.output_size, ""))
            elif entry.tool_kind == "subagent" and entry.status == "ok":
                found.append((DELEGATION, entry.size, ""))
        elif entry.output_size >= FLOOD:
            found.append((FLOODING, entry.output_size, entry.files[0] if entry.files else step.command or entry.tool))
        if step.error:
            if entry.status != "failed":
                found.append((HIDDEN_FAILURE, entry.size, step.command))
            elif step.fingerprint in failed:
                found.append((RETRY, entry.size, step.command or entry.tool))
            failed.add(step.fingerprint)
        elif failed and (action not in actions.LOOKS or action == actions.READ):
            failed.clear()  # a read is what a rejected edit asks for
        if action in actions.CHECKS or action == actions.SUBAGENT or action.startswith(actions.RUN):
            is_unchecked = False  # a script or a subagent may be a check
        elif action in actions.EDITS and entry.files and not step.error:
            is_unchecked = is_unchecked or bool(_SOURCE.search(entry.files[0]))
        elif is_unchecked and action in actions.SHIPS and not step.error:
            is_git_alone = all(each.startswith(("git ", "gh ")) for each in step.command.split(" && "))
            if is_git_alone and _shows_no_hook(turn_at(number).call):
                found.append((UNCHECKED_COMMIT, entry.size, ""))
            is_unchecked = False
        for each in found:
            yield WorkflowRun(number, entry.time, entry.identity, *each)


def _shows_no_hook(call: Call | None) -> bool:
    """Whether git's own line opens the whole output. A hook that ran the checks would have printed first."""
    return bool(call and "|" not in call.subject.split("\n")[-1] and _COMMITTED.match(call.output))

"""Instructions that the person had to give in several sessions, and the line that would make that unnecessary."""

from collections import Counter
from contextlib import suppress
from functools import cache
from pathlib import Path

from msgspec import Struct

from ...analysis.activity.instructions import RuleWording, group_alike, is_among, rules_in, wording_of
from ...analysis.activity.model import StatedRule
from ...analysis.shell.actions import LINT, TEST
from ...analysis.text.redaction import presentable
from ...parsers.registry import FORMATS
from ..index.summary import Session
from .activity import Activities, Occurrence, TurnRef, one_a_session, roots_of

# What was asked for, and the line. {test} and {lint} name the project's own commands.
_CHORES = {
    "tests": (
        "tests",
        "Every change in behaviour comes with a test, without being asked. Name it in your summary, and run "
        "the tests{test}.",
    ),
    "checks": ("the checks to be run", "Before you say that a change is done, run the tests{test} and linter{lint}."),
    "docs": ("the documentation to be updated", "When behaviour changes, update the documentation in the same change."),
    "sync": (
        "the branch to be brought up to date",
        "Before pushing, fetch, bring the branch up to date with its base, and run the tests{test} again.",
    ),
    "main": ("a return to the main branch", "After a merge, and before new work, switch to the main branch and pull."),
}
_AFTER_EDITS_ONLY = ("tests", "checks", "docs")  # before any edit, these are the task itself
_MOST_READ = 100_000  # characters of each


class Instruction(Struct):
    title: str
    line: str
    cases: list[Occurrence[StatedRule]]
    is_chore: bool = False  # the line is ours, not in the person's own words

    @property
    def roots(self) -> list[Session]:
        return roots_of(self.cases)

    def examples(self, most: int = 3) -> list[Occurrence[StatedRule]]:
        return one_a_session(reversed(self.cases), most)


def repeated_instructions(activities: Activities) -> list[Instruction]:
    """The most often repeated first. A project whose instruction files already hold one does not count towards it."""
    cases = activities.cases(lambda activity: activity.stated_rules)
    group_of = group_alike(case.event.text for case in cases)
    groups: dict[str, list[Occurrence[StatedRule]]] = {}
    for case in cases:
        group = group_of.get(case.event.text)
        if group and (case.event.follows_edits or group not in _AFTER_EDITS_ONLY):
            groups.setdefault(group, []).append(case)
    together: dict[frozenset[TurnRef], Instruction] = {}  # sentences that always came in one prompt are one instruction
    rules_of = cache(_written_rules)
    for group, said in groups.items():
        if not _recurs(group, said):
            continue
        line, chore = _instruction(activities, group, said).line, group if group in _CHORES else ""
        told = {each for each in {case.root.project for case in said} if each and is_among(rules_of(each), line, chore)}
        some = [case for case in said if case.root.project not in told]
        if _recurs(group, some):
            new = _instruction(activities, group, some)
            if (old := together.setdefault(frozenset(case.place for case in some), new)) is not new:
                old.line += f" {new.line}"
    return sorted(together.values(), key=lambda each: (-len(each.roots), -len(each.cases)))


def _written_rules(project: str) -> list[RuleWording]:
    rules = []
    for name in {name for each in FORMATS.values() for name in (each.rule_file, *each.other_rule_files)}:
        with suppress(OSError):
            if (path := Path(project, name)).is_absolute() and path.is_file():
                with path.open(encoding="utf-8-sig", errors="replace") as file:
                    rules += rules_in(file.read(_MOST_READ))
    return rules


def _recurs(group: str, cases: list[Occurrence[StatedRule]]) -> bool:
    """Everyone asks for a chore now and then: twice counts only within one project."""
    roots = roots_of(cases)
    return len(roots) > 2 or (len(roots) == 2 and (group not in _CHORES or roots[0].project == roots[1].project))


def instructions_file(sessions: list[Session]) -> str:
    """The file that these sessions' agents read at the start."""
    return " and ".join(sorted({FORMATS[session.agent].rule_file for session in sessions}))


def _instruction(activities: Activities, group: str, cases: list[Occurrence[StatedRule]]) -> Instruction:
    if group in _CHORES:
        asked, line = _CHORES[group]
        test, lint = (_usual_command(activities, roots_of(cases), action) for action in (TEST, LINT))
        return Instruction(f"You had to ask for {asked}", line.format(test=test, lint=lint), cases, is_chore=True)
    lines = Counter(wording_of(case.event.text).line for case in cases)
    line = min(lines, key=lambda each: (-lines[each], len(each)))
    return Instruction(f"You had to say “{line.rstrip('.')}”", line, cases)


def _usual_command(activities: Activities, sessions: list[Session], action: str) -> str:
    """The command that worked in most of these sessions, if there is one."""
    used: Counter[str] = Counter()
    for session in sessions:
        step_runs = activities.by_session[session].step_runs if session in activities.by_session else ()
        used.update(
            dict.fromkeys(
                (step_run.command for step_run in step_runs if step_run.action == action and not step_run.failed), 1
            )
        )
    command, count = used.most_common(1)[0] if used else ("", 0)
    return f" (`{presentable(command)}`)" if 2 * count >= len(sessions) and command else ""

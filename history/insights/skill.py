"""A pattern as a SKILL.md."""

import re

import msgspec

from ...analysis.shell import actions
from ...analysis.text.formatting import count_of
from ...analysis.text.privacy import MASKED, Privacy
from ...analysis.text.sanitise import one_line
from ..base.errors import BadInput
from .activity import Activities, outcomes_of, outcomes_text, roots_of
from .mistake_advice import specific_fix
from .mistakes import Mistake, find_mistakes
from .report import prose
from .sequences import FEWEST_SESSIONS, Pattern, Patterns, hyphenated

_LONGEST_NAME = 64
_MOST_PITFALLS = 4
_STEPS = {
    actions.READ: "Read the files involved",
    actions.SEARCH: "Search for the code involved",
    actions.EDIT: "Change the code",
    actions.TEST_EDIT: "Write or update the tests",
    actions.DOCS_EDIT: "Update the documentation",
    actions.TEST: "Run the tests",
    actions.LINT: "Run the linter",
    actions.TYPES: "Check the types",
    actions.BUILD: "Build the project",
    actions.FORMAT: "Format the code",
    actions.COMMIT: "Commit",
    actions.PUSH: "Push the branch",
    actions.PULL_REQUEST: "Open a pull request",
    actions.DIFF: "Review the diff",
    actions.GIT_LOOK: "Look at the state of the repository",
    actions.SYNC: "Bring the branch up to date",
    actions.BRANCH: "Switch to the right branch",
    actions.STAGE: "Stage the changes",
    actions.INSTALL: "Install the dependencies",
    actions.FILES: "Put the files and folders in place",
    actions.GITHUB: "Read the issue or pull request",
    actions.WEB: "Look up the reference",
    actions.SUBAGENT: "Hand the task to a subagent, and ask for a summary",
    actions.PLAN: "Present a plan and wait for approval",
}


def choose_pattern(found: Patterns, wanted: str) -> Pattern:
    """By its number in `patterns`, its name, its steps or its tools' names."""
    if wanted.isascii() and wanted.isdigit() and len(wanted) < 9 and 1 <= int(wanted) <= len(found.passed):
        return found.passed[int(wanted) - 1]
    name = hyphenated(wanted)
    for spelling in (lambda each: each.name, lambda each: hyphenated(" ".join(each.sequence))):
        for pattern in found.passed:
            if spelling(pattern) == name:
                return pattern
        for pattern in found.watch_list:
            if spelling(pattern) == name:
                share = "unknown" if pattern.confidence is None else f"{pattern.confidence:.2f}"
                raise BadInput(
                    f"{pattern.name} is only on the watch list: {count_of(pattern.frequency, 'time')} in "
                    f"{count_of(pattern.sessions, 'session')}, confidence {share}. A skill needs {FEWEST_SESSIONS} "
                    "sessions, --min-frequency and --min-confidence."
                )
    raise BadInput(f"There is no pattern {one_line(wanted, 80)!r}. `sondage patterns` shows their numbers and steps.")


def skill_name(text: str) -> str:
    return "-".join(re.findall("[a-z0-9]+", text.lower()))[:_LONGEST_NAME].rstrip("-") or "pattern"


def skill_markdown(activities: Activities, pattern: Pattern, name: str, privacy: Privacy = MASKED) -> str:
    steps = list(map(_step, pattern.steps, pattern.commands, pattern.sequence))
    summary = ", then ".join(_STEPS.get(step, step).lower() for step in pattern.steps)
    description = f"{summary.capitalize()}. Use when {_occasion(pattern)}."
    lines = [
        "---",
        f"name: {msgspec.json.encode(name).decode()}",  # JSON text is valid YAML
        f"description: {msgspec.json.encode(re.sub('[<>]', '', privacy.line(description, 1024))).decode()}",
        "---",
        "",
        f"# {prose(privacy.clean(', '.join(pattern.steps)))}",
        "",
        "## Steps",
        "",
        *(f"{number}. {prose(privacy.clean(step))}" for number, step in enumerate(steps, 1)),
        "",
        "If a step fails, fix the cause and repeat that step before going on.",
    ]
    if pitfalls := _pitfalls(activities, pattern):
        lines += ["", "## What went wrong before", "", *(f"- {prose(privacy.clean(each))}" for each in pitfalls)]
    record = (
        f"Seen {count_of(pattern.frequency, 'time')} in {count_of(pattern.sessions, 'session')}, "
        f"{pattern.confidence:.0%} of them with no failed step. "
        f"The sessions ended: {outcomes_text(outcomes_of(pattern.roots))}. Commands are shown without their arguments."
    )
    return "\n".join([*lines, "", "## Record", "", record, ""])


def _step(step: str, command: str, tool: str) -> str:
    if step in _STEPS:
        return f"{_STEPS[step]}: `{command}`." if command else f"{_STEPS[step]}."
    return f"Run `{command}`." if command else f"Use the `{tool}` tool."


def _occasion(pattern: Pattern) -> str:
    if not actions.SHIPS.isdisjoint(pattern.actions):
        return "a change is to be finished and committed"
    if not actions.EDITS.isdisjoint(pattern.actions):
        is_about_tests = actions.TEST_EDIT in pattern.actions
        return "changing tests or the code that they cover" if is_about_tests else "making a change"
    return "checking a change" if actions.CHECKS.intersection(pattern.actions) else "finding out how things stand"


def _pitfalls(activities: Activities, pattern: Pattern) -> list[str]:
    """The fixes for what recurs in these steps, in the projects that the pattern comes from."""
    projects = {root.project for root in pattern.roots}
    fixes = []
    for mistake in find_mistakes(activities):
        cases = [at for at in mistake.cases if at.event.action in pattern.actions and at.root.project in projects]
        if len(roots_of(cases)) > 1:
            fixes.append(specific_fix(Mistake(mistake.cause_name, cases)))
    return list(dict.fromkeys(filter(None, fixes)))[:_MOST_PITFALLS]

"""What resolved a mistake in the sessions that recovered, and the line that would prevent it."""

import re
from collections import Counter
from collections.abc import Callable, Iterable

from ...analysis.activity import error_causes as causes
from ...analysis.activity.model import FailedCall, Remedy
from ...analysis.text.redaction import presentable
from ...analysis.text.sanitise import one_line
from ..base.repositories import relative_to_checkout
from ..index.summary import Session
from .activity import Occurrence, by_project
from .mistakes import Mistake

_REMEDIES: dict[Remedy, str] = {
    "other command": "running `{}` instead",
    "other path": "opening the file under its real path",
    "command first": "running `{}` first",
    "edit": "editing the code",
    "read first": "reading the file, then editing again",
    "person": "your stepping in",
    "same": "the same call again",
    "other input": "the same call with other arguments",
}
_MOST_NAMED = 4


def resolutions(mistake: Mistake) -> list[tuple[str, int]]:
    """Each way in which it was resolved, the commonest first."""
    repairs = [case.event.recovery for case in mistake.cases if case.event.recovery]
    counts = Counter(_REMEDIES[recovery.remedy].format(recovery.what) for recovery in repairs)
    return [(presentable(how), count) for how, count in counts.most_common(3)]


def resolution_text(mistake: Mistake) -> str:
    ways = "; ".join(f"{how} ({count:,})" for how, count in resolutions(mistake))
    return f"Resolved by {ways}." if ways else "No session shows what resolved it."


def suggested_fix(mistake: Mistake) -> str:
    return specific_fix(mistake) or mistake.cause.advice or presentable(_unexplained(mistake))


def specific_fix(mistake: Mistake) -> str:
    """A line made of this history's own commands, paths and rules. Empty if it holds none."""
    return presentable(_WRITERS.get(mistake.cause_name, _from_remedy)(mistake))


def _subject(case: Occurrence[FailedCall]) -> str:
    return causes.cause_of(case.event.message)[1]


def _commonest(values: Iterable[str], most: int = _MOST_NAMED) -> list[str]:
    return [value for value, _ in Counter(filter(None, values)).most_common(most)]


def _code(values: Iterable[str]) -> str:
    return ", ".join(f"`{value}`" for value in values)


def _from_remedy(mistake: Mistake) -> str:
    """A command that put it right in two sessions or more."""
    sessions: dict[tuple[Remedy, str, str], set[Session]] = {}
    for case in mistake.cases:
        if (recovery := case.event.recovery) and recovery.remedy in ("other command", "command first"):
            sessions.setdefault((recovery.remedy, case.event.command, recovery.what), set()).add(case.root)
    if not sessions:
        return ""
    (remedy, failed, worked), where = max(sessions.items(), key=lambda pair: len(pair[1]))
    if len(where) < 2:
        return ""
    if remedy == "other command":
        return f"When `{failed}` fails with “{mistake.title}”, run `{worked}` instead."
    return f"When `{failed}` fails with “{mistake.title}”, run `{worked}` and try again."


def _missing_command(mistake: Mistake) -> str:
    lines = []
    for name in _commonest(map(_subject, mistake.cases), 3):
        repairs = [case.event.recovery for case in mistake.cases if _subject(case) == name and case.event.recovery]
        instead = _commonest((recovery.what for recovery in repairs if recovery.remedy == "other command"), 1)
        lines.append(f"`{name}` is not on the PATH" + (f": run {_code(instead)}." if instead else "."))
    return " ".join(lines)


def _missing_path(mistake: Mistake) -> str:
    """Only what a file tool asked for inside the project: a shell's path may fail for being in the wrong folder."""
    moved: list[str] = []
    guessed: dict[str, set[Session]] = {}
    for case in _in_main_project(mistake):
        if guess := case.event.file and _inside(case.session, case.event.file):
            recovery = case.event.recovery
            real = recovery and recovery.remedy == "other path" and _inside(case.session, recovery.what)
            if real and real != guess:
                moved.append(f"`{guess}` does not exist: it is `{real}`.")
            elif not recovery:
                guessed.setdefault(guess, set()).add(case.root)
    again = [f"`{at}` does not exist, though {len(by)} sessions tried it." for at, by in guessed.items() if len(by) > 1]
    facts = [*again, *_commonest(moved)][:_MOST_NAMED]
    return " ".join([*facts, "List a folder before opening a file in it."]) if facts else ""


def _inside(session: Session, path: str) -> str | None:
    return relative_to_checkout(path, session.cwd or "", session.checkout or "")


def _in_main_project(mistake: Mistake) -> list[Occurrence[FailedCall]]:
    return by_project(mistake.cases)[0]


def _wrong_folder(mistake: Mistake) -> str:
    if relative := _commonest((path for path in map(_subject, mistake.cases) if path[:1] not in "/~$"), 2):
        commands = " and ".join(f"`cd {path}`" for path in relative)
        return (
            f"Do not assume which folder the shell is in: {commands} failed before. "
            "Start from an absolute path, as in `(cd /abs/path && …)`."
        )
    return ""


def _lint_rules(mistake: Mistake) -> str:
    cases = _in_main_project(mistake)
    said = {_subject(case): _complaint(case.event.message, _subject(case)) for case in cases}
    rules = [f"{rule} ({said[rule]})" if said[rule] else rule for rule in _commonest(map(_subject, cases), 8)]
    commands = _commonest((case.event.command for case in cases), 1)
    return f"Write code that passes {_code(commands)} the first time. It enforces {'; '.join(rules)}."


def _complaint(message: str, rule: str) -> str:
    words = re.sub(r"^\d+:\d+ error |^\S+:\d+:? ", "", message).replace(f"({rule})", "").replace(rule, "")
    return one_line(re.sub(r"`|: sig: .*|FIXABLE|━", "", words).strip(" :"), 70)


def _unknown_option(mistake: Mistake) -> str:
    return " ".join(_commonest(f"`{case.event.command}` has no option `{_subject(case)}`." for case in mistake.cases))


def _unexplained(mistake: Mistake) -> str:
    cases = _in_main_project(mistake)
    command = _code(_commonest((case.event.command for case in cases), 1))
    repairs = [case.event.recovery for case in cases if case.event.recovery]
    if repairs and all(recovery.remedy == "same" for recovery in repairs):
        return f"{command} passed when it was run again unchanged: look for a flaky test or service."
    if first := _commonest((recovery.what for recovery in repairs if recovery.remedy == "command first"), 1):
        return f"When {command} reports this, try {_code(first)} first: that worked before."
    if files := _commonest((recovery.what for recovery in repairs if recovery.remedy == "edit"), 3):
        return f"When {command} reports this, look first at {_code(files)}, where the fix began before."
    return f"The logs show no fix that worked twice. Open an example, and write down what {command} needs."


_WRITERS: dict[str, Callable[[Mistake], str]] = {
    causes.MISSING_COMMAND: _missing_command,
    causes.MISSING_PATH: _missing_path,
    causes.WRONG_FOLDER: _wrong_folder,
    causes.LINT_RULE: _lint_rules,
    causes.UNKNOWN_OPTION: _unknown_option,
}

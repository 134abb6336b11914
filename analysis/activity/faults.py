"""What a failed call's output says is wrong: the line that names the fault, and the lint rules that were broken."""

import re
from collections.abc import Collection
from functools import cache
from typing import Any

from ...parsers.core.model import Call
from ..shell.error_signatures import error_line
from ..shell.split import program_name
from ..text.redaction import redact
from ..text.sanitise import one_line, without_escapes

FORMATTING = "formatting"
# These look like errors and name none: a heading, a count, a task runner passing a failure on.
_NO_FAULT = re.compile(
    r"^\W*[❌✗✘×] ?[A-Z][A-Z &/-]{5,}(?:\(.*\))?$|\b(?:0|no) (?:errors?|failed|failures?|problems)\b|^\W*[✓✔✅]"
    r"|\bPASSED\b|ELIFECYCLE|ERROR +(?:task|run) failed|Some errors were emitted|^Summary: \d|^Found \d+ errors?"
    r"|^FAIL\s+\S+\s+[\d.]+s|exited with code \d|^\W*(?:[Ff]ailed|[Ee]rrors?):? +0\b|script failed \(code|^> "
)
_FILE = r"(?P<file>[^\s:]+\.\w+)"
_RULES = (
    rf"{_FILE}:\d+:\d+ (?P<rule>(?:lint|assist)/[\w/]+)(?:.*\n\s*\n +[×!i✖] (?P<says>.*))?",  # Biome
    rf"{_FILE}:\d+:(?:\d+:)? (?P<says>.*) \((?P<rule>[a-z][a-z0-9_]{{2,}})\)\r?$",  # golangci-lint
    rf"{_FILE}:\d+:\d+: (?P<rule>[A-Z]{{1,4}}\d{{3,4}}) (?P<says>.*)",  # flake8, and Ruff in short
    rf"^(?P<rule>[A-Z]{{1,4}}\d{{3,4}}) (?P<says>.*)\n +--> {_FILE}",  # Ruff
    rf"{_FILE}:\d+(?::\d+)? (?:error )?(?P<rule>MD\d+/[\w/-]+) (?P<says>[^\[\n]*)",  # markdownlint
    r"^(?:\S+ )? +\d+:\d+ +error +(?P<says>.*?)  +(?P<rule>[@a-z][\w@/-]+)\r?$",  # ESLint
    r"^error: (?P<says>.*)\n(?:.+\n){1,20}?.*`-D (?P<rule>clippy::[\w-]+)`",
    rf"{_FILE} format ━|^\[warn\] (?P<file2>\S+\.\w+)\r?$|^Would reformat: (?P<file3>\S+)",
)
_NOT_RULES = ("typecheck", "cached")
_EXAMINED, _MOST_RULES = 40_000, 8


def fault_line(call: Call, first_guess: str) -> str:
    """`first_guess` is its `error_line`. Empty if the output says only that something failed, or is cut before it."""
    if call.kind != "shell" or not _NO_FAULT.search(first_guess):
        return first_guess
    lines = without_escapes(call.output[-_EXAMINED:]).split("\n")
    # What a long run printed before its last passing test is no reason why it stopped.
    passes = [at for at, line in enumerate(lines) if "✓" in line or "PASSED" in line]
    rest = [line for line in lines[passes[-1] + 1 if passes else 0 :] if not _NO_FAULT.search(line)]
    return error_line("\n".join(rest) + "\n" * 1001, True)  # so long that only a complaint is taken


def broken_rules(output: str, edited: Collection[str]) -> dict[str, str] | None:
    """Each lint rule that was broken in a file of those names, with its complaint. None if no linter spoke."""
    text = without_escapes(output[:_EXAMINED]).encode(errors="replace")
    rules: dict[str, str] | None = None
    for pattern in _rule_patterns():
        for found in pattern.finditer(text):
            parts = {_text(name): _text(part) for name, part in found.groupdict().items() if part}
            rule = parts.get("rule", FORMATTING)
            if rule in _NOT_RULES:
                continue
            rules = rules or {}
            file = parts.get("file") or parts.get("file2") or parts.get("file3")
            if (file is None or program_name(file) in edited) and len(rules) < _MOST_RULES:
                rules.setdefault(rule, one_line(redact(parts.get("says", "")), 120))
    return rules


def _text(value: bytes | str) -> str:
    return value if isinstance(value, str) else value.decode(errors="replace")


@cache
def _rule_patterns() -> list[Any]:
    import re2

    return [re2.compile(f"(?m){pattern}".encode()) for pattern in _RULES]

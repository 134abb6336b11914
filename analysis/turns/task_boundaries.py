"""Phase boundaries that a turn's shell command draws with `task.py create` and `task.py start`."""

import re

from ...parsers.core.model import Turn
from ..shell.split import program_name, simple_commands
from ..text.redaction import presentable
from ..text.sanitise import one_line
from .facts import Boundary

_RUNNER = re.compile(r"(python[\d.]*|py|pypy3?|uvx?|run|poetry|pipenv|pdm|hatch|timeout|\d+s?)(\.exe)?")
_SHELLS = ("sh", "bash", "zsh")
_DATE_PREFIX = re.compile(r"^\d\d-\d\d-")


def boundaries_of(turn: Turn) -> tuple[Boundary, ...]:
    if turn.call and turn.call.kind == "shell" and turn.call.status in ("ok", "unknown"):
        return boundaries_in(turn.call.subject)
    if turn.role == "command" and turn.text.startswith("!"):
        return boundaries_in(turn.text[1:])
    return ()


def boundaries_in(command_line: str) -> tuple[Boundary, ...]:
    if "task.py" not in command_line:
        return ()
    found: list[Boundary] = []
    for words in simple_commands(command_line):
        if len(words) > 2 and program_name(words[0]) in _SHELLS and words[1] in ("-c", "-lc"):
            found += boundaries_in(words[2])
        elif boundary := _boundary(_script_arguments(words)):
            found.append(boundary)
    return tuple(found)


def _script_arguments(words: list[str]) -> list[str]:
    """What task.py is given, if this command runs it rather than mentions it."""
    for position, word in enumerate(words):
        name = program_name(word)
        if name == "task.py":
            return words[position + 1 :]
        if not (_RUNNER.fullmatch(name) or (position and word.startswith("-")) or word.startswith("$")):
            break
    return []


def _boundary(arguments: list[str]) -> Boundary | None:
    if not arguments or "--help" in arguments or "-h" in arguments:
        return None
    slug, plain = "", []
    words = iter(arguments[1:])
    for word in words:
        option, equals, value = word.partition("=")
        if option in ("--slug", "-s"):
            slug = value if equals else next(words, "")
        elif not word.startswith("-"):
            plain.append(word)
    if arguments[0] == "create" and (slug or plain):
        return Boundary("create", _label(slug))
    if arguments[0] == "start" and plain:
        return Boundary("start", "" if "$" in plain[0] else _label(_DATE_PREFIX.sub("", program_name(plain[0]))))
    return None


def _label(slug: str) -> str:
    return one_line(presentable(slug), 80)

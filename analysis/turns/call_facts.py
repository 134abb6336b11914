"""What a tool call did, in words specific enough to compare across sessions and agents."""

from functools import lru_cache
from zlib import crc32

from ...parsers.core.model import Call, Turn
from ..shell.actions import DOCS_EDIT, EDIT, LOOKS, READ, SEARCH, TEST_EDIT, WEB, shell_action
from ..shell.empty_results import is_test_file
from ..shell.error_signatures import error_line, signature_of
from ..shell.hidden_failures import hides_failure
from ..shell.split import program_name
from .facts import CallFacts

_KIND_ACTIONS = {"web": WEB, "ask": "ask the user"}
_DOCS = (".md", ".mdx", ".rst", ".txt", ".adoc")


def step_of(turn: Turn, call: Call) -> CallFacts:
    fingerprint = crc32(call.subject.encode(errors="replace"))
    if call.kind == "shell":
        action, command = shell_action(call.subject)
        step = CallFacts(action, fingerprint, command)
        if action in (READ, SEARCH) or "cat " in call.subject or "sed " in call.subject:
            words = call.subject[:600].split()
            paths = [word for word in words if "." in word or "/" in word or word.endswith("file")]
            step.names = " ".join([word.rpartition("/")[2].strip("\"';") for word in paths])
    else:
        fingerprint = crc32(f"{call.name}{turn.text}".encode(errors="replace"), fingerprint)
        for edit in call.edits:
            fingerprint = crc32(
                edit.new.encode(errors="replace"), crc32(edit.old.encode(errors="replace"), fingerprint)
            )
        step = CallFacts(_tool_action(call), fingerprint)
        step.creates = call.kind == "edit" and not any(edit.old for edit in call.edits)
    only_looks = step.action in LOOKS and "<<" not in call.subject  # the action ignores what follows a here-document
    if call.status == "failed" or (not only_looks and hides_failure(call)):
        step.message = error_line(call.output, call.kind == "shell")
        step.error = signature_of(step.message) or f"{step.command or step.action} failed with no message"
        step.is_about_input = call.kind != "shell" or _names_input(step.message, call.subject)
    return step


def _tool_action(call: Call) -> str:
    if call.kind == "edit":
        return _edit_action(call.files[0]) if call.files else EDIT
    if call.kind == "other":
        return call.name.rpartition("__")[2][:40]
    return _KIND_ACTIONS.get(call.kind, call.kind)


@lru_cache(maxsize=1024)
def _edit_action(path: str) -> str:
    return DOCS_EDIT if path.endswith(_DOCS) else TEST_EDIT if is_test_file(path) else EDIT


def _names_input(message: str, command: str) -> bool:
    words = {word.strip("\"'`:,.()") for word in message.split()[1:]}
    given = {program_name(word.strip("\"';()")) for word in command[:600].split()}
    return not given.isdisjoint(map(program_name, filter(None, words)))

"""Who is speaking in a Claude Code `user` record. Fewer than one in ten is a person's prompt."""

import re
from collections.abc import Sequence

from ..core.model import Role, Status, TurnKind
from .records import Content, LogLine, TextPiece

_EDITOR_CONTEXT = ("<ide_opened_file>", "<ide_selection>", "<system-reminder>")
_MACHINE_TEXT = ("<local-command-", "<bash-stdout>", "<bash-stderr>", "<task-notification>", "<teammate-message")
_REFUSALS = ("The user doesn't want to", "User chose to stay in plan mode", "Permission for this tool use was denied")
_CANCELLATIONS = (
    "[Request interrupted",
    "<tool_use_error>Sibling",
    "<tool_use_error>Cancelled",
    "Permission to use",
    "Permission prompt",
    "This command requires approval",
    "This Bash command contains multiple operations",
    "Claude requested permissions",
)
_WRAPPER_TAG = re.compile(r"</?(?:local-command|bash)-\w+>")
_UNMARKED = LogLine()


def all_text(content: str | Sequence[TextPiece] | None) -> str:
    """Pictures leave a placeholder."""
    if isinstance(content, str):
        return content
    return "\n".join(filter(None, ["[image]" if "image" in piece.type else piece.text for piece in content or ()]))


def own_text(content: Content) -> str:
    """A record's text without the blocks that the editor or the program put beside it."""
    if isinstance(content, str):
        return _without_context(content.strip())
    pieces = []
    for block in content or ():
        if block.type == "text":
            pieces.append(_without_context(block.text.strip()))
        elif block.type == "image" or block.type == "document":
            pieces.append(f"[{block.type}]")
    return "\n".join(filter(None, pieces))


def _without_context(text: str) -> str:
    while text.startswith(_EDITOR_CONTEXT):
        tag = text[1 : text.index(">")]
        text = text.partition(f"</{tag}>")[2].lstrip()
    while text.endswith("</system-reminder>") and "\n<system-reminder>" in text:
        text = text.rpartition("\n<system-reminder>")[0].rstrip()
    return text


def classify(text: str, record: LogLine = _UNMARKED) -> tuple[TurnKind, Role, str]:
    """A user record's kind and role, and its text without wrappers."""
    if record.is_compact_summary:
        return "event", "compaction", text
    if text.startswith("[Request interrupted by user") and not record.is_sidechain:
        return "event", "interruption", text
    if record.is_meta or text.startswith(_MACHINE_TEXT):
        return "event", "injected", _WRAPPER_TAG.sub("", text).strip()
    if record.is_sidechain:
        return "event", "injected" if text.startswith("[Request interrupted") else "brief", text
    if text.startswith(("<command-name>", "<command-message>")):
        name = _tagged(text, "command-name") or _tagged(text, "command-message")
        arguments = _tagged(text, "command-args")
        command = f"/{name.lstrip('/')} {arguments}".rstrip()
        return ("human", "arguments", command) if arguments else ("event", "command", command)
    if text.startswith("<bash-input>"):
        return "event", "command", "! " + _tagged(text, "bash-input")
    if text.startswith("Implement the following plan:"):
        return "event", "plan", text.partition(":")[2].strip()
    if record.origin and record.origin.kind != "human":
        return "event", "injected", text
    return "human", "prompt", text


def _tagged(text: str, tag: str) -> str:
    return text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0].strip()


def result_status(output: str) -> Status:
    """What an `is_error` result means: three in ten are not the tool's failure."""
    if output.startswith(_REFUSALS):
        return "refused"
    return "cancelled" if output.startswith(_CANCELLATIONS) else "failed"


def refusal_reason(output: str) -> str:
    """What the person typed when they refused a call."""
    said = output.partition("the user said:\n")[2] or output.partition("reason for the rejection:")[2]
    return said.partition("\n\nNote: The user's next message")[0].strip()


def without_reminders(output: str) -> str:
    if "<system-reminder>" not in output:
        return output
    first, *others = output.split("<system-reminder>")
    kept = [first]
    for piece in others:
        _, closed, rest = piece.partition("</system-reminder>")
        kept.append(rest if closed else "<system-reminder>" + piece)
    return "".join(kept).rstrip()

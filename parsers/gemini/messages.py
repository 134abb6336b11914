"""What the text in a Gemini CLI log means: who wrote a `user` message, and how a tool call ended."""

import re
from collections.abc import Callable
from typing import Any

from ..core.json_values import Record, as_record, as_records, as_text, embedded_json, readable
from ..core.model import Role, Status
from ..core.prompts import split_prompt, without_paste_tags
from ..core.record_reader import between, with_exit_code

SESSION_CONTEXT = "<session_context>"

_INJECTED = (
    "Background execution update:\n",
    "System: ",
    "Here is the user's editor context",
    "Here is a summary of changes in the user's editor",
)
_PASTED_FILES = "--- Content from referenced files ---"
_HINTS = ("User steering update:\n", "User hints:\n")
_PREVIEW = re.compile(r"Output too large\..*?(?:For full output see|Full output available at): .*[/\\](\S+)")
_REFUSALS = ("User denied", "User did not allow")
_SHELL_PREAMBLE = re.compile(r"(?:Command: (?s:.*?)\nDirectory: .*\n)?(?:Output: (?:\(empty\))?)?")
_SHELL_TRAILER = ("Process Group PGID: ", "Background PIDs: ", "Signal: ")
_EXIT_CODE = re.compile(r"Exit Code: (?:(-?\d{1,12})|\(none\))")


def parts(content: Any) -> list[Record]:
    """Content is a string, one part, or a list of either."""
    items = content if isinstance(content, list) else [content]
    return [{"text": item} if isinstance(item, str) else as_record(item) for item in items]


def text_of(content: Any) -> str:
    return "".join(as_text(part.get("text")) for part in parts(content) if not part.get("thought")).strip()


def is_summary(text: str) -> bool:
    return "<state_snapshot>" in text and "</state_snapshot>" in text


def user_parts(message: Record) -> list[tuple[Role, str]]:
    """The turns that a `user` message makes, as role and text."""
    content = message.get("content")
    if any("functionResponse" in part for part in parts(content)):  # a second copy of the results
        texts = (as_text(part.get("text")) for part in parts(content))
        return [("note", "\n".join(_hint(text) for text in texts if text.startswith(_HINTS)))]
    if shown := text_of(message.get("displayContent")):
        added, words = split_prompt(shown)
        return [("prompt", without_paste_tags(words)), ("injected", added)]
    text = text_of(content)
    if text.startswith("I ran the following shell command:"):
        command, _, result = text.partition("This produced the following result:")
        output = result.strip().removeprefix("```").removesuffix("```").strip()
        return [("command", "! " + between(command, "```sh\n", "\n```")), ("injected", output)]
    if is_summary(text.partition(_PASTED_FILES)[0]):
        return [("compaction", text)]
    typed: list[str] = []
    injected: list[str] = []
    for part in parts(content):
        words, pasted, _ = as_text(part.get("text")).partition(_PASTED_FILES)
        words = "[image]" if "inlineData" in part else words.strip()
        if words.startswith(_INJECTED) or words == "Please continue.":
            injected.append(words)
        elif not words.startswith(SESSION_CONTEXT):
            added, words = split_prompt(_hint(words) if words.startswith(_HINTS) else words)
            injected.append(added)
            typed.append(without_paste_tags(words))
        if pasted:
            break
    return [("prompt", "\n".join(filter(None, typed))), ("injected", "\n".join(filter(None, injected)))]


def _hint(text: str) -> str:
    """What the person typed while the agent worked."""
    return between(text, "<user_input>", "</user_input>") or text.partition("\n")[2].strip()


def workspace(context: str) -> str:
    """The first workspace folder that a session context names."""
    first = context.partition("Workspace Directories")[2].partition("\n")[2].partition("\n")[0].strip()
    return first[2:] if first.startswith("- ") and not first.startswith("- **") else ""


def call_result(call: Record, name: str, read_saved: Callable[[str], str | None]) -> tuple[str, Status]:
    pieces, has_error = [], False
    for part in parts(call.get("result")):
        response = as_record(as_record(part.get("functionResponse")).get("response"))
        has_error |= bool(response.get("error"))
        pieces.append(readable(response.get("error") or response.get("output", response or part.get("text"))))
    output = "\n".join(filter(None, pieces)) or as_text(call.get("resultDisplay"))
    output = _unwrapped(output)
    is_masked = output.startswith("<tool_output_masked>")
    if preview := _PREVIEW.search(output) if is_masked else _PREVIEW.match(output):
        output = _unwrapped(read_saved(preview[1]) or output)
    status = call.get("status")
    if status == "cancelled":
        return output, "refused" if any(words in output for words in _REFUSALS) else "cancelled"
    if status == "error" or has_error:
        return output, "failed"
    if status != "success":
        return output, "unknown"
    if name == "exit_plan_mode" and output.startswith(("Plan rejected", "User cancelled the plan")):
        return output, "refused"
    return _shell_result(output) if name == "run_shell_command" else (output, "ok")


def _unwrapped(output: str) -> str:
    if output.startswith("<untrusted_context>"):
        return output.removeprefix("<untrusted_context>").rstrip().removesuffix("</untrusted_context>").strip("\n")
    return output


def _shell_result(output: str) -> tuple[str, Status]:
    """A command that failed is still a "success". Its exit code is among the lines that the CLI adds at the end."""
    if output.startswith("Command was cancelled by user"):
        return output, "cancelled"
    if output.startswith("Command was automatically cancelled"):
        return output, "failed"
    lines = output.rstrip().split("\n")
    was_killed = False
    while lines and lines[-1].startswith(_SHELL_TRAILER):
        label, _, value = lines.pop().partition(": ")
        was_killed |= label == "Signal" and value not in ("0", "(none)")
    code = 0
    if lines and (match := _EXIT_CODE.fullmatch(lines[-1])):
        code = int(match[1] or 0)
        del lines[-2 if lines[-2:-1] == ["Error: (none)"] else -1 :]
    body = _SHELL_PREAMBLE.split("\n".join(lines), maxsplit=1)[-1]
    return with_exit_code(body, code), "failed" if code or was_killed else "ok"


def human_response(name: str, arguments: Record, output: str) -> tuple[Role, str]:
    """What the person said through a tool: answers to questions, or why a plan will not do."""
    if name == "exit_plan_mode":
        return "reason", between(output, "Plan rejected. User feedback:", "\n\nThe plan is stored at")
    if name != "ask_user":
        return "", ""
    answers = as_record(as_record(embedded_json(output)).get("answers"))
    lines = (
        f"{as_text(question.get('question'))} → {answer}"
        for position, question in enumerate(as_records(arguments.get("questions")))
        if (answer := as_text(answers.get(str(position))))
    )
    return "answer", "\n".join(lines)

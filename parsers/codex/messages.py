"""Who is speaking in a Codex `user` message. The program writes many of them itself."""

import re
from zlib import crc32

from ..core.json_values import Record, as_record, as_records, as_text
from ..core.model import Role
from ..core.record_reader import between

_BOILERPLATE = ("# AGENTS.md instructions", "<user_instructions>", "<environment_context>", "<image", "</image>")
_WARNINGS = ("Warning: apply_patch was requested", "Warning: The maximum number of unified exec")
_KNOWN_TAGS = ("<subagent_notification>", "<hook_prompt")
_OPENING_TAG = re.compile(r"<([A-Za-z][\w-]*)[ >]")
_REQUEST_HEADING = "## My request for Codex:"


def user_blocks(message: Record) -> list[tuple[Role, str]]:
    """A message's parts with their roles. All that looks typed makes one last part, of role "prompt"."""
    labels = as_record(message.get("internal_chat_message_metadata_passthrough")).get("content_item_kinds")
    content = message.get("content")
    blocks = [{"text": content}] if isinstance(content, str) else as_records(content)
    if not isinstance(labels, list) or len(labels) != len(blocks):
        labels = [None] * len(blocks)
    parts: list[tuple[Role, str]] = []
    for block, label in zip(blocks, labels, strict=True):
        if block.get("type") == "input_image":
            parts.append(("prompt", "[image]"))
        elif text := as_text(block.get("text")).strip():
            parts += [("prompt", request(text))] if label == "user.text" else _classify(text, as_text(label))
    typed = "\n".join(text for role, text in parts if role == "prompt")
    parts = [part for part in parts if part[0] != "prompt" and part[1]]
    return [*parts, ("prompt", typed)] if typed else parts


def _classify(text: str, label: str) -> list[tuple[Role, str]]:
    if text.startswith(_BOILERPLATE):
        return []
    if text.startswith("<turn_aborted>"):
        return [("interruption", text)]
    if text.startswith("<user_shell_command>"):
        command, result = between(text, "<command>", "</command>"), between(text, "<result>", "</result>")
        return [("command", f"! {command}"), ("injected", result.partition("Output:")[2].strip())]
    if text.startswith("<skill>"):
        return [("injected", f"Skill {between(text, '<name>', '</name>')}".rstrip())]
    tag = _OPENING_TAG.match(text)
    is_wrapped = tag is not None and text.endswith(f"</{tag[1]}>")
    if is_wrapped or text.startswith(_KNOWN_TAGS + _WARNINGS) or label not in ("", "unknown"):
        return [("injected", text)]
    return [("prompt", request(text))]


def request(text: str) -> str:
    """What the person typed, without the editor context that the IDE puts first."""
    context, heading, words = text.partition(_REQUEST_HEADING)
    return (words if heading else context).strip()


def likeness(text: str) -> int:
    """Equal for a prompt and its copy in an event, which lays out pictures and blocks differently."""
    return crc32("".join(text.replace("[image]", "").split()).encode())


def reply_parts(text: str) -> list[tuple[Role, str]]:
    """A reply, with the plan that it proposes as a part of its own."""
    before, opened, rest = f"\n{text}".partition("\n<proposed_plan>")
    plan, _, after = rest.partition("</proposed_plan>")
    parts: list[tuple[Role, str]] = [("", before), ("plan", plan), ("", after)] if opened else [("", text)]
    return [(role, words.strip()) for role, words in parts if words.strip()]

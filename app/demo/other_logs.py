"""Writes a story as Codex, pi or Gemini CLI would have logged it."""

import json
from datetime import UTC
from typing import Any

from ...parsers.core.json_values import Record
from ...parsers.gemini.reader import project_hash
from .stories import ModelRequest, Story, StoryStep, moves


def codex_logs(story: Story) -> dict[str, list[Record]]:
    records: list[Record] = []

    def add(kind: str, step: StoryStep, /, **payload: Any) -> None:
        records.append({"timestamp": step.stamp(), "type": kind, "payload": payload})

    def item(step: StoryStep, kind: str, **payload: Any) -> None:
        add("response_item", step, type=kind, **payload)

    first = story.steps[0]
    header = {"cli_version": "0.120.0", "source": "cli", "git": {"branch": story.branch}}
    add("session_meta", first, id=story.id, timestamp=first.stamp(), cwd=story.cwd, **header)
    add("event_msg", first, type="thread_name_updated", thread_name=story.title)
    total: dict[str, int] = {}
    for move in moves(story.steps):
        if isinstance(move, StoryStep):
            add("turn_context", move, cwd=story.cwd, model=story.model)
            item(move, "message", role="user", content=[{"type": "input_text", "text": move.text}])
            add("event_msg", move, type="user_message", message=move.text)
            continue
        for step in move.steps:
            call_id = f"call_{step.id[-12:]}"
            if step.verb == "agent":
                item(step, "message", role="assistant", content=[{"type": "output_text", "text": step.text}])
            elif step.verb == "think":
                item(step, "reasoning", summary=[{"type": "summary_text", "text": step.text}])
            elif step.verb in ("edit", "write"):
                item(step, "custom_tool_call", name="apply_patch", call_id=call_id, input=_patch(step))
                output = step.reason or f"Success. Updated the following files:\nM {step.text}"
                item(step, "custom_tool_call_output", call_id=call_id, output=output)
            else:
                command = {"read": "cat {}", "grep": "rg -n '{}'"}.get(step.verb, "{}").format(step.text)
                item(
                    step,
                    "function_call",
                    name="shell_command",
                    call_id=call_id,
                    arguments=json.dumps({"command": command}),
                )
                output = f"Exit code: {int(step.status != 'ok')}\nWall time: 1.2 seconds\nOutput:\n{step.body}"
                item(step, "function_call_output", call_id=call_id, output=output)
        last = {
            "input_tokens": move.cached + move.fresh,
            "cached_input_tokens": move.cached,
            "output_tokens": move.output,
        }
        total = {name: total.get(name, 0) + count for name, count in last.items()}
        add("event_msg", step, type="token_count", info={"total_token_usage": total, "last_token_usage": last})
    return {f".codex/sessions/{first.time:%Y/%m/%d/rollout-%Y-%m-%dT%H-%M-%S}-{story.id}.jsonl": records}


def _patch(step: StoryStep) -> str:
    if step.verb == "edit":
        lines = [f"*** Update File: {step.text}", "@@", *(line or " " for line in step.body.split("\n"))]
    else:
        lines = [f"*** Add File: {step.text}", *(f"+{line}" for line in step.body.split("\n"))]
    return "\n".join(("*** Begin Patch", *lines, "*** End Patch"))


def _call(step: StoryStep, names: str, path: str, old: str, new: str) -> tuple[str, Record, str]:
    """A tool's name, input and output, given an agent's names for its five tools and for their arguments."""
    name = dict(zip(("$", "read", "write", "edit", "grep"), names.split(), strict=True))[step.verb]
    if step.verb == "edit":
        return name, {path: step.text, old: step.change[0], new: step.change[1]}, step.reason or f"Edited {step.text}."
    if step.verb == "write":
        return name, {path: step.text, "content": step.body + "\n"}, f"Wrote {step.text}."
    return name, {{"$": "command", "grep": "pattern"}.get(step.verb, path): step.text}, step.reason or step.body


def pi_logs(story: Story) -> dict[str, list[Record]]:
    first = story.steps[0]
    records: list[Record] = [
        {"type": "session", "version": 3, "id": story.id, "timestamp": first.stamp(), "cwd": story.cwd}
    ]

    def add(kind: str, step: StoryStep, **fields: Any) -> None:
        ids = {"id": f"{step.id[:6]}{len(records):02x}", "parentId": records[-1]["id"] if records[1:] else None}
        records.append({"type": kind, "timestamp": step.stamp()} | ids | fields)

    def say(step: StoryStep, role: str, content: list[Record], **fields: Any) -> None:
        time = int(step.time.replace(tzinfo=UTC).timestamp() * 1000)
        add("message", step, message={"role": role, "content": content, "timestamp": time} | fields)

    add("session_info", first, name=story.title)
    for move in moves(story.steps):
        if isinstance(move, StoryStep):
            say(move, "user", [{"type": "text", "text": move.text}])
            continue
        kinds, last = {"agent": "text", "think": "thinking"}, move.steps[-1]
        blocks: list[Record] = [{"type": kinds[s.verb], kinds[s.verb]: s.text} for s in move.steps if not s.is_call]
        usage = {"input": 6, "output": move.output, "cacheRead": move.cached, "cacheWrite": move.fresh}
        if not last.is_call:
            say(last, "assistant", blocks, model=story.model, usage=usage, stopReason="stop")
            continue
        name, arguments, output = _call(last, "bash read write edit grep", "path", "oldText", "newText")
        blocks.append({"type": "toolCall", "id": f"toolu_{last.id[-12:]}", "name": name, "arguments": arguments})
        say(last, "assistant", blocks, model=story.model, usage=usage, stopReason="toolUse")
        failed = last.status != "ok"
        result = [
            {"type": "text", "text": output + ("\n\nCommand exited with code 1" if failed and name == "bash" else "")}
        ]
        say(last, "toolResult", result, toolCallId=blocks[-1]["id"], toolName=name, isError=failed)
    folder = f".pi/agent/sessions/-{story.cwd.replace('/', '-')}--"
    return {f"{folder}/{first.time:%Y-%m-%dT%H-%M-%S}-000Z_{story.id}.jsonl": records}


def gemini_logs(story: Story) -> dict[str, list[Record]]:
    first = story.steps[0]
    context = f"<session_context>\n- **Workspace Directories:**\n  - {story.cwd}\n</session_context>"
    records: list[Record] = [
        {"sessionId": story.id, "projectHash": project_hash(story.cwd), "startTime": first.stamp(), "kind": "main"},
        {"$set": {"messages": [{"id": story.id, "type": "user", "content": [{"text": context}]}]}},
    ]
    for move in moves(story.steps):
        step = move.steps[-1] if isinstance(move, ModelRequest) else move
        message = (
            {"type": "user", "content": [{"text": step.text}]}
            if isinstance(move, StoryStep)
            else _gemini_reply(move) | {"model": story.model}
        )
        records.append({"id": step.id, "timestamp": step.stamp()} | message)
    records.append({"$set": {"summary": story.title, "lastUpdated": story.steps[-1].stamp()}})
    folder = f".gemini/tmp/{story.cwd.rpartition('/')[2]}/chats"
    return {f"{folder}/session-{first.time:%Y-%m-%dT%H-%M}-{story.id[:8]}.jsonl": records}


def _gemini_reply(request: ModelRequest) -> Record:
    sent, last = request.cached + request.fresh, request.steps[-1]
    reply: Record = {
        "type": "gemini",
        "content": "\n\n".join(step.text for step in request.steps if step.verb == "agent"),
        "thoughts": [{"subject": "", "description": step.text} for step in request.steps if step.verb == "think"],
        "tokens": {"input": sent, "cached": request.cached, "output": request.output, "total": sent + request.output},
    }
    if last.is_call:
        names = "run_shell_command read_file write_file replace grep_search"
        name, arguments, output = _call(last, names, "file_path", "old_string", "new_string")
        if last.verb == "$":
            output = f"Output: {output or '(empty)'}" + ("\nExit Code: 1" if last.status != "ok" else "")
        call = {"id": f"{name}_{last.id[-12:]}", "name": name}
        result = [{"functionResponse": call | {"response": {"error" if last.reason else "output": output}}}]
        reply["toolCalls"] = [
            call | {"args": arguments, "status": "error" if last.reason else "success", "result": result}
        ]
    return reply

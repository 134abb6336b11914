"""Writes a story as Claude Code would have logged it."""

import re
from datetime import timedelta
from typing import Any

from ...parsers.core.json_values import Record
from .stories import ModelRequest, Story, StoryStep, moves, read_steps

_REFUSAL = "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\n"


def claude_logs(story: Story) -> dict[str, list[Record]]:
    folder = f".claude/projects/{re.sub('[^A-Za-z0-9]', '-', story.cwd)}/{story.id}"
    log = _Log(story, story.model, story.steps, {"isSidechain": False})
    logs = {f"{folder}.jsonl": [*log.records, {"type": "ai-title", "aiTitle": story.title, "sessionId": story.id}]}
    return logs | {f"{folder}/subagents/{name}": records for name, records in log.subagent_files.items()}


class _Log:
    def __init__(self, story: Story, model: str, steps: list[StoryStep], marks: Record) -> None:
        self.records: list[Record] = []
        self.subagent_files: dict[str, list[Record]] = {}
        self._story, self._model = story, model
        self._envelope = {"sessionId": story.id, "cwd": story.cwd, "gitBranch": story.branch, "version": "2.1.200"}
        self._envelope |= marks
        self._parent: str | None = None
        self._before_prompt: str | None = None
        self._mode = "default"
        for move in moves(steps):
            if isinstance(move, ModelRequest):
                self._add_reply(move)
            else:
                self._add_event(move)

    def _add(self, kind: str, step: StoryStep, seconds_later: int = 0, **fields: Any) -> None:
        uuid = f"{step.id[:-4]}{len(self.records):04x}"
        head = {"type": kind, "uuid": uuid, "parentUuid": self._parent, "timestamp": step.stamp(seconds_later)}
        self.records.append(head | self._envelope | fields)
        self._parent = uuid

    def _add_user(self, step: StoryStep, content: object, seconds_later: int = 0, **fields: Any) -> None:
        self._add("user", step, seconds_later, message={"role": "user", "content": content}, **fields)

    def _add_event(self, step: StoryStep) -> None:
        if step.verb == "you":
            self._before_prompt = self._parent
            self._add_user(step, step.text, permissionMode=self._mode)
        elif step.verb == "planning":
            self._mode = "plan"
        elif step.verb == "rewind":
            self._parent = self._before_prompt
        elif step.verb == "interrupt":
            self._add_user(step, [{"type": "text", "text": "[Request interrupted by user]"}])
        else:
            before, self._parent = self._parent, None
            details: Record = {"logicalParentUuid": before, "compactMetadata": {"trigger": "manual"}}
            self._add("system", step, subtype="compact_boundary", content="Conversation compacted", **details)
            self._add_user(step, step.text, isCompactSummary=True)

    def _add_reply(self, request: ModelRequest) -> None:
        usage = {"input_tokens": 6, "output_tokens": request.output}
        usage |= {"cache_read_input_tokens": request.cached, "cache_creation_input_tokens": request.fresh}
        reply = {"id": f"msg_{request.steps[0].id[-12:]}", "role": "assistant", "model": self._model, "usage": usage}
        for step in request.steps:
            if step.is_call:
                self._add_call(step, reply)
            else:
                kind = "text" if step.verb == "agent" else "thinking"
                self._add("assistant", step, message=reply | {"content": [{"type": kind, kind: step.text}]})

    def _add_call(self, step: StoryStep, reply: Record) -> None:
        name, arguments, output, details = self._call(step)
        call = {"type": "tool_use", "id": f"toolu_{step.id[-12:]}", "name": name, "input": arguments}
        self._add("assistant", step, message=reply | {"content": [call]})
        if step.status == "refused":
            output = _REFUSAL + step.reason
        elif step.status == "failed":
            output = f"<tool_use_error>{step.reason}</tool_use_error>" if step.reason else f"Exit code 1\n{output}"
        result = {"type": "tool_result", "tool_use_id": call["id"], "content": output, "is_error": step.status != "ok"}
        self._add_user(step, [result], 120 if step.verb == "delegate" else 4, toolUseResult=details)

    def _call(self, step: StoryStep) -> tuple[str, Record, str, Record]:
        """The tool's name, its input, its output, and the details beside that."""
        path = f"{self._story.cwd}/{step.text}"
        match step.verb:
            case "$":
                return "Bash", {"command": step.text}, step.body, {}
            case "grep":
                return "Grep", {"pattern": step.text}, step.body or "No matches found", {}
            case "read":
                lines = (f"{number:>6}→{line}" for number, line in enumerate(step.body.split("\n"), 1))
                return "Read", {"file_path": path}, "\n".join(lines), {}
            case "write":
                return "Write", {"file_path": path, "content": step.body + "\n"}, f"File created at: {path}", {}
            case "edit":
                change = dict(zip(("old_string", "new_string"), step.change, strict=True))
                return "Edit", {"file_path": path} | change, f"The file {path} has been updated.", {}
            case "plan":
                self._mode = "default"
                return "ExitPlanMode", {"plan": step.text}, "User has approved your plan.", {}
            case "ask":
                pairs = [line.split(": ", 1) for line in step.body.split("\n")]
                options = [{"label": label, "description": description} for label, description in pairs]
                questions, answer = [{"question": step.text, "options": options}], pairs[0][0]
                output = f'User has answered your questions: "{step.text}"="{answer}".'
                return "AskUserQuestion", {"questions": questions}, output, {"answers": {step.text: answer}}
        child, steps = f"a{step.id[:7]}", read_steps(step.body, step.id, step.time, {})
        for position, each in enumerate(steps, 1):
            each.time = step.time + timedelta(seconds=115 * position / len(steps))
        log = _Log(self._story, "claude-haiku-4-5", steps, {"isSidechain": True, "agentId": child})
        self.subagent_files[f"agent-{child}.jsonl"] = log.records
        self.subagent_files[f"agent-{child}.meta.json"] = [{"agentType": "Explore", "description": step.text}]
        arguments = {"description": step.text, "prompt": steps[0].text, "subagent_type": "Explore"}
        return "Agent", arguments, steps[-1].text, {"agentId": child, "status": "completed"}

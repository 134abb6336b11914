"""Claude Code: one JSONL file a session, under projects/."""

import os
from collections.abc import Iterable
from pathlib import Path
from zlib import crc32

from .claude_words import classify, own_text, refusal_reason, result_status, without_reminders
from .format import Finder, Format, Home, Log
from .jsonl import LineReader
from .model import Kind, Reply, Role, Turn
from .side_files import side_record
from .tools import tool_turn
from .values import Record, as_count, as_record, as_records, as_text, content_text, iso_time

_BOOKKEEPING = frozenset(
    """progress file-history-snapshot file-history-delta last-prompt mode pr-link bridge-session agent-name
    worktree-state atis-latch agent-setting relocated frame-link""".split()  # noqa: SIM905
)
_LEAVES_KEPT = 8


class ClaudeCode(Format):
    name = "claude"
    label = "Claude Code"
    variables = ("CLAUDE_CONFIG_DIR",)
    deletes_after_days = 30

    def roots(self, home: Home) -> list[Path]:
        if home.env.get("CLAUDE_CONFIG_DIR"):
            return [home.folder("CLAUDE_CONFIG_DIR") / "projects"]
        return [home.path / ".claude" / "projects", home.path / ".config" / "claude" / "projects"]

    def find(self, home: Home, finder: Finder) -> Iterable[Log]:
        for root in self.roots(home):
            paths = finder.files(root, ".jsonl")
            yield from finder.logs(self.name, (path for path in paths if _is_transcript(path[len(str(root)) :])))

    def reader(self, log: Log, key: str) -> "ClaudeReader":
        return ClaudeReader(log, key, os.path.basename(log.path).removesuffix(".zst").removesuffix(".jsonl"))

    def resume_command(self, session_id: str, cwd: str | None, path: str) -> list[str]:
        return ["claude", "--resume", session_id]

    def companions(self, path: str) -> list[str]:
        return [_meta_path(path)] if os.path.basename(path).startswith("agent-") else []


def _meta_path(path: str) -> str:
    return path.removesuffix(".zst").removesuffix(".jsonl") + ".meta.json"


def _is_transcript(relative: str) -> bool:
    *folders, name = relative.split(os.sep)[1:]
    return name != "journal.jsonl" and "memory" not in folders[1:] and "tool-results" not in folders[1:]


class ClaudeReader(LineReader):
    def __init__(self, log: Log, key: str, session_id: str) -> None:
        super().__init__(log, key, session_id)
        self._is_subagent = session_id.startswith("agent-")
        self._seen: set[str] = set()  # record, call and result ids: history is copied in several ways
        self._prompt_after: dict[str, int] = {}  # a second prompt with the same parent is a rewind
        self._titles: dict[str, str] = {}
        self._queue: list[str] = []
        self._taken_from_queue: list[Turn] = []
        self._noted: dict[str, int] = {}
        self._last_uuid = ""
        self._compaction: int | None = None
        self._time: float | None = None
        self._uuid = ""
        self._aside = False

    def take(self, record: Record) -> None:
        kind = as_text(record.get("type"))
        self._uuid = uuid = as_text(record.get("uuid"))
        if self.out.info.cwd is None:
            self.out.info.cwd = as_text(record.get("cwd")) or None
        if kind in _BOOKKEEPING or (uuid and self._repeats(uuid)):
            return
        self._time = iso_time(record.get("timestamp"))
        self._aside = record.get("isSidechain") is True and not self._is_subagent
        if kind == "assistant" or kind == "user":
            self._take_message(kind, record)
        elif kind == "attachment":
            self._take_attachment(record, as_record(record.get("attachment")))
        elif kind == "system":
            self._take_system(record)
        elif kind == "queue-operation":
            self._take_queue_operation(record)
        elif kind == "permission-mode":
            self.out.planning = record.get("permissionMode") == "plan"
        elif kind == "custom-title" or kind == "ai-title":
            self._titles[kind] = as_text(record.get("customTitle") or record.get("aiTitle"))
        elif kind == "summary":
            self.out.info.offered_titles[as_text(record.get("leafUuid"))] = as_text(record.get("summary"))
        else:
            self.out.unknown(kind)

    def settle(self) -> None:
        info = self.out.info
        own = [title for leaf, title in info.offered_titles.items() if leaf in self._seen]
        info.title = self._titles.get("custom-title") or self._titles.get("ai-title") or (own[-1] if own else None)
        if self._is_subagent:
            info.title = info.title or as_text(side_record(_meta_path(self.log.path)).get("description")) or None
        else:
            info.leaves = [] if info.title else [*list(self._prompt_after)[-_LEAVES_KEPT:], self._last_uuid]

    def _repeats(self, identity: str) -> bool:
        if identity in self._seen:
            return True
        self._seen.add(identity)
        return False

    def _add(self, kind: Kind, text: str, role: Role = "", suffix: str = "") -> int:
        uid = self._uuid and self._uuid + suffix
        return self.out.add(Turn(kind, text, role, self._time, self.line, uid, aside=self._aside))

    def _take_message(self, kind: str, record: Record) -> None:
        info = self.out.info
        if info.branch is None:
            info.branch = as_text(record.get("gitBranch")) or None
        if self._is_subagent and info.parent is None:
            info.parent = as_text(record.get("sessionId")) or None
        message = as_record(record.get("message"))
        if kind == "assistant":
            self._take_reply(record, message)
        else:
            self._take_user(record, message.get("content"))
        self._last_uuid = self._uuid

    def _take_reply(self, record: Record, message: Record) -> None:
        if self._taken_from_queue:
            self._keep_queued_words()
        reply_id, model = as_text(message.get("id")), as_text(message.get("model")) or None
        content = message.get("content")
        if model == "<synthetic>":
            self._add("event", content_text(content), "error" if record.get("isApiErrorMessage") else "injected")
            return
        blocks = [{"type": "text", "text": content}] if isinstance(content, str) else as_records(content)
        for position, block in enumerate(blocks):
            block_type = block.get("type")
            if block_type == "tool_use":
                call_id = as_text(block.get("id"))
                if call_id and self._repeats(call_id):
                    continue
                turn = tool_turn(as_text(block.get("name")), block.get("input"), self._time, self.line, call_id)
                turn.origin, turn.model, turn.aside = call_id, model, self._aside
                self.out.open_call(call_id, turn)
            elif block_type == "text" or block_type == "thinking":
                text = as_text(block.get(block_type)).strip()
                if not text or (reply_id and self._repeats(f"{reply_id}:{crc32(text.encode())}")):
                    continue
                kind: Kind = "agent" if block_type == "text" else "thinking"
                turn = self.out.revise(self._add(kind, text, suffix=f"#{position}" if position else ""))
                turn.origin, turn.model = reply_id, model
        if usage := as_record(message.get("usage")):
            for_an_hour = as_count(as_record(usage.get("cache_creation")).get("ephemeral_1h_input_tokens"))
            self.out.spend(
                Reply(
                    reply_id or self._uuid or f"{self.out.info.id}:{self.line}",
                    model,
                    self._time,
                    as_count(usage.get("input_tokens")),
                    as_count(usage.get("output_tokens")),
                    as_count(usage.get("cache_read_input_tokens")),
                    as_count(usage.get("cache_creation_input_tokens")),
                    cached_for_an_hour=for_an_hour or 0,
                )
            )

    def _take_user(self, record: Record, content: object) -> None:
        results = [block for block in as_records(content) if block.get("type") == "tool_result"]
        if "permissionMode" in record and not self._aside:
            self.out.planning = record["permissionMode"] == "plan"
        for position, result in enumerate(results):
            self._take_result(result, as_record(record.get("toolUseResult")), f"#{position}")
        text = own_text(content)
        words = text.replace("[image]", "").strip()
        if not text or (self._time and self._repeats(f"{self._time}:{crc32(words.encode())}")):
            return
        kind, role, text = classify(record, text)
        if results and role in ("prompt", "brief"):
            kind, role = ("human", "note") if role == "prompt" else ("event", "injected")
        if role == "compaction" and self._compaction == self.out.count:
            self.out.revise(self.out.count).text = text
        elif role == "prompt":
            self._mark_rewind(as_text(record.get("parentUuid")))
            self._noted.clear()  # the same words, typed again later, are a prompt of their own
            self._add_prompt(text)
        elif text:
            self._add(kind, text, role)

    def _add_prompt(self, text: str) -> None:
        self._taken_from_queue = [turn for turn in self._taken_from_queue if turn.text != text]
        if noted := self._noted.pop(text, None):
            self.out.revise(noted).role = "prompt"
        else:
            self._add("human", text, "prompt")

    def _mark_rewind(self, parent: str) -> None:
        if parent in self._prompt_after and self._prompt_after[parent] <= self.out.count:
            self.out.info.abandoned.append((self._prompt_after[parent], self.out.count))
        if parent:
            self._prompt_after[parent] = self.out.count + 1

    def _take_result(self, result: Record, details: Record, suffix: str) -> None:
        call_id = as_text(result.get("tool_use_id"))
        output = without_reminders(content_text(result.get("content")))
        status = result_status(output) if result.get("is_error") is True else "ok"
        turn = self.out.close_call(call_id, output, status, self.line)
        if turn is None or turn.call is None:
            if output and call_id not in self._seen:  # its call is on a damaged line, or in another file
                self._add("event", output, "injected", suffix)
            return
        call = turn.call
        if call.kind == "subagent" and (child := as_text(details.get("agentId"))):
            call.child = f"agent-{child}"
        if status == "ok" and not self._aside and (call.kind == "plan" or call.name == "EnterPlanMode"):
            self.out.planning = call.kind != "plan"
        if call.kind == "plan" and not turn.text:
            turn.text = as_text(details.get("plan"))
        if status == "refused" and (reason := refusal_reason(output)):
            call.output = output[: output.rfind(reason)].rstrip()
            self._add("human", reason, "reason", suffix)
        if answers := as_record(details.get("answers")):
            lines = (f"{question} → {as_text(answer)}" for question, answer in answers.items())
            self._add("human", "\n".join(lines), "answer", suffix)

    def _take_attachment(self, record: Record, attachment: Record) -> None:
        kind = attachment.get("type")
        if kind == "queued_command" and (text := own_text(attachment.get("prompt"))):
            origin = as_record(attachment.get("origin") or record.get("origin")).get("kind", "human")
            by_machine = record.get("isSidechain") or record.get("isMeta") or attachment.get("isMeta")
            if self._time and self._repeats(f"queued {self._time}:{crc32(text.encode())}"):
                return
            is_typed = attachment.get("commandMode") == "prompt" and origin == "human" and not by_machine
            if is_typed and classify({}, text)[1] != "injected":
                self._add_prompt(text)
            else:
                self._add("event", text, "injected")
        elif kind in ("plan_mode", "plan_mode_reentry", "plan_mode_exit") and not self._aside:
            self.out.planning = kind != "plan_mode_exit"

    def _take_system(self, record: Record) -> None:
        subtype, content = record.get("subtype"), as_text(record.get("content"))
        if subtype == "compact_boundary":
            self._compaction = self._add("event", content, "compaction")
        elif subtype == "away_summary":
            self._add("event", content, "injected")
        elif subtype == "local_command" and content.startswith("<command-"):
            kind, role, text = classify({}, content)
            self._add(kind, text, role)

    def _take_queue_operation(self, record: Record) -> None:
        """Some versions keep text typed during work nowhere but here: it is enqueued, then removed for the model."""
        operation = record.get("operation")
        if operation == "enqueue":
            text = own_text(record.get("content"))
            self._queue.append(text if classify({}, text)[1] == "prompt" else "")
        elif operation == "popAll":
            self._queue.clear()
        elif self._queue and (text := self._queue.pop(0)) and operation == "remove":
            self._taken_from_queue.append(Turn("human", text, "note", self._time, self.line))

    def _keep_queued_words(self) -> None:
        for turn in self._taken_from_queue:
            self._noted[turn.text] = self.out.add(turn)
        self._taken_from_queue = []

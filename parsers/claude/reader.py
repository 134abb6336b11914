"""Turns the records of a Claude Code log into a transcript."""

from zlib import crc32

from ..core.format import Log
from ..core.json_structs import parser_of
from ..core.json_values import as_text, iso_time
from ..core.jsonl import LineReader
from ..core.model import Reply, Role, Turn, TurnKind
from ..core.side_files import side_record
from ..core.tool_calls import tool_turn
from .messages import all_text, classify, own_text, refusal_reason, result_status, without_reminders
from .paths import meta_path
from .records import Attachment, ClaudeMessage, ContentBlock, Details, LogLine, TokenCounts

_BOOKKEEPING = frozenset(
    """progress file-history-snapshot file-history-delta last-prompt mode pr-link bridge-session agent-name
    worktree-state atis-latch agent-setting relocated frame-link""".split()  # noqa: SIM905
)
_LEAVES_KEPT = 8
_NO_DETAILS, _NO_USAGE = Details(), TokenCounts()


class ClaudeReader(LineReader[LogLine]):
    parse = staticmethod(parser_of(LogLine))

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

    def take(self, record: LogLine) -> None:
        kind, info = record.type, self.out.info
        self._uuid = uuid = record.uuid
        if info.cwd is None:
            info.cwd = record.cwd or None
        if kind in _BOOKKEEPING or (uuid and self._repeats(uuid)):
            return
        self._time = iso_time(record.timestamp) if record.timestamp else None
        self._aside = record.is_sidechain and not self._is_subagent
        if kind == "assistant" or kind == "user":
            if info.branch is None:
                info.branch = record.git_branch or None
            if self._is_subagent and info.parent is None:
                info.parent = record.session_id or None
            if kind == "assistant":
                self._take_reply(record, record.message)
            else:
                self._take_user(record)
            self._last_uuid = uuid
        elif kind == "attachment":
            self._take_attachment(record, record.attachment)
        elif kind == "system":
            self._take_system(record.subtype, as_text(record.content))
        elif kind == "queue-operation":
            self._take_queue_operation(record)
        elif kind == "permission-mode":
            self.out.planning = record.permission_mode == "plan"
        elif kind == "custom-title" or kind == "ai-title":
            self._titles[kind] = record.custom_title or record.ai_title
        elif kind == "summary":
            info.offered_titles[record.leaf_uuid] = record.summary
        else:
            self.out.unknown(kind)

    def settle(self) -> None:
        info = self.out.info
        own = [title for leaf, title in info.offered_titles.items() if leaf in self._seen]
        info.title = self._titles.get("custom-title") or self._titles.get("ai-title") or (own[-1] if own else None)
        if self._is_subagent:
            info.title = info.title or as_text(side_record(meta_path(self.log.path)).get("description")) or None
        else:
            info.leaves = [] if info.title else [*list(self._prompt_after)[-_LEAVES_KEPT:], self._last_uuid]

    def _repeats(self, identity: str) -> bool:
        if identity in self._seen:
            return True
        self._seen.add(identity)
        return False

    def _add(self, kind: TurnKind, text: str, role: Role = "", suffix: str = "") -> int:
        uid = self._uuid and self._uuid + suffix
        return self.out.add(Turn(kind, text, role, self._time, self.line, uid, aside=self._aside))

    def _take_reply(self, record: LogLine, message: ClaudeMessage) -> None:
        if self._taken_from_queue:
            self._keep_queued_words()
        reply_id, model, content = message.id, message.model or None, message.content
        if model == "<synthetic>":
            self._add("event", all_text(content), "error" if record.is_api_error_message else "injected")
            return
        for position, block in enumerate(
            [ContentBlock("text", content)] if isinstance(content, str) else content or ()
        ):
            if block.type == "tool_use":
                if block.id and self._repeats(block.id):
                    continue
                turn = tool_turn(block.name, block.input, self._time, self.line, block.id)
                turn.origin, turn.model, turn.aside = block.id, model, self._aside
                self.out.open_call(block.id, turn)
            elif block.type == "text" or block.type == "thinking":
                text = (block.text if block.type == "text" else block.thinking).strip()
                if not text or (reply_id and self._repeats(f"{reply_id}:{crc32(text.encode())}")):
                    continue
                kind: TurnKind = "agent" if block.type == "text" else "thinking"
                uid = f"{self._uuid}#{position}" if self._uuid and position else self._uuid
                self.out.add(Turn(kind, text, "", self._time, self.line, uid, reply_id, model, aside=self._aside))
        if message.usage and message.usage != _NO_USAGE:
            self._spend(reply_id or self._uuid or f"{self.out.info.id}:{self.line}", model, message.usage)

    def _spend(self, reply_id: str, model: str | None, usage: TokenCounts) -> None:
        cached = usage.cache_read_input_tokens, usage.cache_creation_input_tokens
        reply = Reply(reply_id, model, self._time, usage.input_tokens, usage.output_tokens, *cached)
        if usage.cache_creation:
            reply.cached_for_an_hour = usage.cache_creation.ephemeral_1h_input_tokens or 0
        self.out.spend(reply)

    def _take_user(self, record: LogLine) -> None:
        content, results = record.message.content, 0
        if record.permission_mode and not self._aside:
            self.out.planning = record.permission_mode == "plan"
        if isinstance(content, list):
            details = record.tool_use_result if isinstance(record.tool_use_result, Details) else _NO_DETAILS
            for block in content:
                if block.type == "tool_result":
                    self._take_result(block, details, results)
                    results += 1
            if results == len(content):
                return
        text = own_text(content)
        words = text.replace("[image]", "").strip()
        if not text or (self._time and self._repeats(f"{self._time}:{crc32(words.encode())}")):
            return
        kind, role, text = classify(text, record)
        if results and role in ("prompt", "brief"):
            kind, role = ("human", "note") if role == "prompt" else ("event", "injected")
        if role == "compaction" and self._compaction == self.out.count:
            self.out.revise(self.out.count).text = text
        elif role == "prompt":
            self._mark_rewind(record.parent_uuid or "")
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

    def _take_result(self, result: ContentBlock, details: Details, position: int) -> None:
        output = without_reminders(all_text(result.content))
        status = result_status(output) if result.is_error else "ok"
        turn = self.out.close_call(result.tool_use_id, output, status, self.line)
        if turn is None or turn.call is None:
            if output and result.tool_use_id not in self._seen:  # its call is on a damaged line, or in another file
                self._add("event", output, "injected", f"#{position}")
            return
        call = turn.call
        if call.kind == "subagent" and details.agent_id:
            call.child = f"agent-{details.agent_id}"
        if status == "ok" and not self._aside and (call.kind == "plan" or call.name == "EnterPlanMode"):
            self.out.planning = call.kind != "plan"
        if call.kind == "plan" and not turn.text:
            turn.text = details.plan or ""
        if status == "refused" and (reason := refusal_reason(output)):
            call.output = output[: output.rfind(reason)].rstrip()
            self._add("human", reason, "reason", f"#{position}")
        if details.answers:
            lines = (f"{question} → {as_text(answer)}" for question, answer in details.answers.items())
            self._add("human", "\n".join(lines), "answer", f"#{position}")

    def _take_attachment(self, record: LogLine, attachment: Attachment) -> None:
        if attachment.type == "queued_command" and (text := own_text(attachment.prompt)):
            if self._time and self._repeats(f"queued {self._time}:{crc32(text.encode())}"):
                return
            origin = attachment.origin or record.origin
            by_machine = record.is_sidechain or record.is_meta or attachment.is_meta
            is_typed = attachment.command_mode == "prompt" and (not origin or origin.kind == "human") and not by_machine
            if is_typed and classify(text)[1] != "injected":
                self._add_prompt(text)
            else:
                self._add("event", text, "injected")
        elif attachment.type in ("plan_mode", "plan_mode_reentry", "plan_mode_exit") and not self._aside:
            self.out.planning = attachment.type != "plan_mode_exit"

    def _take_system(self, subtype: str, content: str) -> None:
        if subtype == "compact_boundary":
            self._compaction = self._add("event", content, "compaction")
        elif subtype == "away_summary":
            self._add("event", content, "injected")
        elif subtype == "local_command" and content.startswith("<command-"):
            kind, role, text = classify(content)
            self._add(kind, text, role)

    def _take_queue_operation(self, record: LogLine) -> None:
        """Some versions keep text typed during work nowhere but here: it is enqueued, then removed for the model."""
        operation = record.operation
        if operation == "enqueue":
            text = own_text(record.content)
            self._queue.append(text if classify(text)[1] == "prompt" else "")
        elif operation == "popAll":
            self._queue.clear()
        elif self._queue and (text := self._queue.pop(0)) and operation == "remove":
            self._taken_from_queue.append(Turn("human", text, "note", self._time, self.line))

    def _keep_queued_words(self) -> None:
        for turn in self._taken_from_queue:
            self._noted[turn.text] = self.out.add(turn)
        self._taken_from_queue = []

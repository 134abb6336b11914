"""Turns the records of a Claude Code log into a transcript."""

import os
import re
from contextlib import suppress
from functools import partial
from zlib import crc32

from ..core.format import Log
from ..core.json_structs import parser_of
from ..core.json_values import as_text, iso_time
from ..core.jsonl import LineReader, open_log
from ..core.model import LogError, Role, Turn, TurnKind
from ..core.side_files import side_record
from ..core.tool_calls import tool_turn
from .messages import Part, all_text, classify, user_parts
from .paths import meta_path, results_folder, session_folder, successor_of
from .queue import PromptQueue
from .records import Attachment, ClaudeMessage, ContentBlock, Details, LogLine, TokenCounts
from .replies import ReplyNames, requests_in
from .results import output_of, split_refusal, status_of

_BOOKKEEPING = frozenset(
    """progress file-history-snapshot file-history-delta last-prompt mode pr-link bridge-session agent-name
    worktree-state atis-latch agent-setting frame-link cost-state continued-in api-request api-request-blob
    api-request-shape tools-used artifact-autoreact-ledger artifact-comment-monitor tag agent-color ended-by-model
    isolation-latch content-replacement fork-context-ref observer-ref history-suppression attribution-snapshot
    dev-mods memory-mode""".split()  # noqa: SIM905
)
_SHOWN_ATTACHMENTS = ("queued_command", "plan_mode", "plan_mode_reentry", "plan_mode_exit")
_LEAVES_KEPT = 8
_NO_DETAILS, _NO_USAGE = Details(), TokenCounts()


class ClaudeReader(LineReader[LogLine]):
    parse = staticmethod(parser_of(LogLine))

    def __init__(self, log: Log, key: str, session_id: str) -> None:
        super().__init__(log, key, session_id)
        self._is_subagent = session_id.startswith("agent-")
        self._seen: set[str] = set()  # records, calls and texts: history is copied in several ways
        self._prompt_after: dict[str, int] = {}  # a second prompt with the same parent is a rewind
        self._titles: dict[str, str] = {}
        self._reply_names = ReplyNames()
        self._queue = PromptQueue()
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
        if (worktree := record.worktree_session) and info.cwd in (None, worktree.worktree_path):
            info.main_checkout = worktree.original_cwd
        if kind in _BOOKKEEPING or (uuid and self._repeats(uuid)):
            return
        if kind == "attachment" and record.attachment.type not in _SHOWN_ATTACHMENTS:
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
            if words := self._queue.take(record.operation, record.content):
                self._taken_from_queue.append(Turn("human", words, "note", self._time, self.line))
        elif kind == "relocated":
            info.cwd, info.main_checkout = record.relocated_cwd or info.cwd, None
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
        meta = side_record(path) if (path := meta_path(self.log.path)) else {}
        titles = self._titles.get("custom-title"), meta.get("title"), self._titles.get("ai-title"), *own[-1:]
        info.title = next(filter(None, map(as_text, (*titles, meta.get("description")))), None)
        if isinstance(folders := meta.get("userSelectedFolders"), list) and folders:
            info.cwd = as_text(folders[0]) or info.cwd  # a Cowork log names only a folder in its virtual machine
        if not self._is_subagent:
            info.leaves = [] if info.title else [*list(self._prompt_after)[-_LEAVES_KEPT:], self._last_uuid]

    def read(self) -> bool:
        more = super().read()
        if not more and (successor := successor_of(self.log.path)):
            # A log that was set aside is a lesser copy of its session, unless it has work that the session lost.
            info, session_id = self.out.info, os.path.basename(session_folder(successor))
            if _lacks(successor, self._last_uuid):
                info.parent = session_id
            else:
                info.id, info.rank = session_id, -1
        return more

    def make_checkpoint(self) -> bool:
        return not successor_of(self.log.path) and super().make_checkpoint()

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
        model, content = message.model or None, message.content
        if model == "<synthetic>":
            self._add("event", all_text(content), "error" if record.is_api_error_message else "injected")
            return
        reply_id = self._reply_names.name_of(message, self._time)
        for position, block in enumerate(
            [ContentBlock("text", content)] if isinstance(content, str) else content or ()
        ):
            if block.type.endswith("tool_use"):
                self._take_call(block, reply_id, model)
            elif block.type.endswith("_tool_result"):  # the provider ran the tool, within the reply
                self._take_result(block, record, position)
            elif block.type == "text" or block.type == "thinking":
                text = (block.text if block.type == "text" else block.thinking).strip()
                if not text or (reply_id and self._repeats(f"{reply_id}:{crc32(text.encode())}")):
                    continue
                kind: TurnKind = "agent" if block.type == "text" else "thinking"
                uid = f"{self._uuid}#{position}" if self._uuid and position else self._uuid
                self.out.add(Turn(kind, text, "", self._time, self.line, uid, reply_id, model, aside=self._aside))
        if message.usage and message.usage != _NO_USAGE:
            name = reply_id or self._uuid or f"{self.out.info.id}:{self.line}"
            for request in requests_in(message.usage, name, model, self._time):
                self.out.spend(request)

    def _take_call(self, block: ContentBlock, reply_id: str, model: str | None) -> None:
        # Behind a gateway a call's id may be unique only within its reply.
        origin = block.id if block.id.startswith(("toolu_", "srvtoolu_")) else block.id and f"{reply_id} {block.id}"
        if not origin or not self._repeats(origin):
            turn = tool_turn(block.name, block.input, self._time, self.line, block.id)
            turn.origin, turn.model, turn.aside = origin, model, self._aside
            self.out.open_call(block.id, turn)

    def _take_user(self, record: LogLine) -> None:
        content, results = record.message.content, 0
        if record.permission_mode and not self._aside:
            self.out.planning = record.permission_mode == "plan"
        if isinstance(content, list):
            for block in content:
                if block.type == "tool_result":
                    self._take_result(block, record, results)
                    results += 1
            self._reply_names.results += results
            if results == len(content):
                return
        first = self.out.count + 1
        for kind, role, text in self._new_parts(user_parts(content, record), ""):
            if results and role in ("prompt", "brief"):
                kind, role = ("human", "note") if role == "prompt" and text != "Tool loaded." else ("event", "injected")
            if role == "compaction" and self._compaction == self.out.count:
                self.out.revise(self.out.count).text = text
            elif role == "prompt":
                self._mark_rewind(record.parent_uuid or "", first)
                self._reply_names.prompts += 1
                self._noted.clear()  # the same words, typed again later, are a prompt of their own
                self._add_prompt(text)
            else:
                self._add_other(kind, text, role)

    def _new_parts(self, parts: list[Part], source: str) -> list[Part]:
        """Drops a copy of an earlier record, and shows what a front end added. The rest is the caller's to add."""
        words = parts[-1][2].replace("[image]", "").strip() if parts else ""
        if not parts or (self._time and self._repeats(f"{source}{self._time}:{crc32(words.encode())}")):
            return []
        for kind, role, text in parts[:-1]:
            self._add(kind, text, role, "#added")
        return parts[-1:]

    def _add_prompt(self, text: str) -> None:
        self._note_delivery(text)
        if noted := self._noted.pop(text, None):
            self.out.revise(noted).role = "prompt"
        else:
            self._add("human", text, "prompt")

    def _add_other(self, kind: TurnKind, text: str, role: Role) -> None:
        if text:
            self._note_delivery(text)
            self._add(kind, text, role)

    def _note_delivery(self, text: str) -> None:
        """Text that has a record of its own needs no note from the queue."""
        self._queue.note_delivery(text)
        self._taken_from_queue = [turn for turn in self._taken_from_queue if turn.text != text]

    def _mark_rewind(self, parent: str, first: int) -> None:
        if self._prompt_after.get(parent, first) < first:
            self.out.info.abandoned.append((self._prompt_after[parent], first - 1))
        if parent:
            self._prompt_after[parent] = first

    def _take_result(self, result: ContentBlock, record: LogLine, position: int) -> None:
        output = output_of(result, self._read_saved)
        status = status_of(result, output, record.tool_denial_kind)
        details = record.tool_use_result if isinstance(record.tool_use_result, Details) else _NO_DETAILS
        uid = self._uuid and f"{self._uuid}#{position}"
        event = Turn("event", output, "injected", self._time, self.line, uid, aside=self._aside)
        self.out.close_call(result.tool_use_id, event, status, partial(self._finish_call, details, event))

    def _read_saved(self, name: str) -> str | None:
        return self.read_saved(results_folder(self.log.path), name)

    def _finish_call(self, details: Details, event: Turn, number: int) -> None:
        turn = self.out.revise(number)
        call = turn.call
        assert call
        if call.kind == "subagent" and details.agent_id:
            call.child = f"agent-{details.agent_id}"
        if call.status == "ok" and not turn.aside and (call.kind == "plan" or call.name == "EnterPlanMode"):
            self.out.planning = call.kind != "plan"
        if call.kind == "plan" and not turn.text:
            turn.text = details.plan or ""
        role: Role = "answer"
        words = ""
        if call.status == "refused":
            call.output, role, words = split_refusal(call.output)
        elif details.answers:
            words = "\n".join(f"{question} → {as_text(answer)}" for question, answer in details.answers.items())
        if words:
            self.out.add(Turn("human", words, role, event.time, event.line, event.uid, aside=event.aside))

    def _take_attachment(self, record: LogLine, attachment: Attachment) -> None:
        if attachment.type == "queued_command":
            origin = attachment.origin or record.origin
            by_machine = record.is_sidechain or record.is_meta or attachment.is_meta
            is_typed = attachment.command_mode == "prompt" and (not origin or origin.kind == "human") and not by_machine
            for kind, role, text in self._new_parts(user_parts(attachment.prompt), "queued "):
                if kind == "human" and not is_typed:
                    self._add_other("event", text, "injected")
                elif role == "prompt":
                    self._add_prompt(text)
                else:
                    self._add_other(kind, text, role)
        elif not self._aside:
            self.out.planning = attachment.type != "plan_mode_exit"

    def _take_system(self, subtype: str, content: str) -> None:
        if subtype == "compact_boundary":
            self._compaction = self._add("event", content, "compaction")
        elif subtype == "away_summary":
            self._add("event", content, "injected")
        elif subtype == "local_command" and content.startswith("<command-"):
            kind, role, text = classify(content)
            self._add(kind, text, role)

    def _keep_queued_words(self) -> None:
        for turn in self._taken_from_queue:
            self._noted[turn.text] = self.out.add(turn)
        self._taken_from_queue = []


def _lacks(path: str, uuid: str) -> bool:
    """Whether a log, or its archived copy, can be read and has no record with this id."""
    record = re.compile(rb'"uuid": ?"%b"' % re.escape(uuid.encode()))
    for each in (path, path + ".zst"):
        with suppress(OSError, LogError), open_log(each) as file:
            return not any(map(record.search, file))
    return False

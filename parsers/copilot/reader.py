"""Reads the events of a Copilot CLI session."""

import re
from contextlib import suppress
from functools import partial
from pathlib import Path

from ..core.format import Log
from ..core.json_values import Record, as_record, as_records, as_text, embedded_json, iso_time, readable
from ..core.model import Role, Status, Turn, TurnKind
from ..core.record_reader import DialogueReader
from ..core.tool_calls import tool_turn
from .paths import EVENTS, WORKSPACE
from .usage import TokenSources

# New types come with every release, so only a new family (the part before the dot) counts as drift.
_FAMILIES = frozenset(
    """session user assistant tool system permission subagent skill hook model mcp mcp_app command commands
    elicitation user_input external_tool sampling exit_plan_mode auto_mode_switch pending_messages
    capabilities""".split()  # noqa: SIM905
)
_EXIT_CODE = r"<(?:shellId: \S+ completed|exited) with exit code (-?\d{1,12})>\s*$"
_SHELL_READERS = ("read_bash", "read_powershell")
_ANSWERS = ("User selected:", "User responded:")
_REFUSALS = ("The user rejected", "The user declined")
_CANCELLATIONS = ("Permission denied and could not request", "Permission to run this tool was denied")


class CopilotReader(DialogueReader):
    expected = "a Copilot CLI log"

    def __init__(self, log: Log, key: str, session_id: str) -> None:
        super().__init__(log, key, session_id)
        self._tokens = TokenSources()
        self._seen: set[str] = set()  # event ids
        self._waiting: dict[str, int] = {}  # calls with no result yet, and their turns
        self._own_commands: set[str] = set()
        self._asked: dict[str, str] = {}  # the call behind each permission request
        self._denied: dict[str, Status] = {}
        self._models: dict[str, str] = {}  # by subagent; the main agent is ""
        self._context: dict[str, str] = {}
        self._id = ""
        self._origin = ""
        self._agent = ""

    def take(self, record: Record) -> None:
        kind, data = as_text(record.get("type")), as_record(record.get("data"))
        self._id = as_text(record.get("id"))
        if self._id in self._seen:
            return
        if self._id:
            self._seen.add(self._id)
        # A fork copies events with their UUIDs. Anything shorter is unique only here.
        self._origin = f"copilot:{self._id}" if len(self._id) >= 32 else f"copilot:{self.out.info.id}:{self.line}"
        self.time = iso_time(record.get("timestamp"))
        self._agent = as_text(record.get("agentId")) or as_text(data.get("parentToolCallId"))
        family, _, name = kind.partition(".")
        self.recognised |= bool(name) and family in _FAMILIES
        if kind == "user.message":
            self._take_user(data)
        elif kind == "assistant.message":
            self._take_reply(data)
        elif family == "tool":
            self._take_tool(name, data)
        elif family == "session":
            self._take_session(name, data)
        elif family == "permission":
            self._take_permission(name, data)
        elif kind == "abort":
            self._take_abort(data)
        elif kind == "system.notification":
            self._add("event", re.sub("</?system_notification>", "", as_text(data.get("content"))), "injected")
        elif kind == "skill.invoked":
            self._add("event", f"Skill: {as_text(data.get('name'))}", "injected")
        elif family not in _FAMILIES or not name:
            self.out.unknown(kind)

    def settle(self) -> None:
        info, path = self.out.info, Path(self.log.path)
        workspace = _workspace_facts(path.with_name(WORKSPACE)) if path.name == EVENTS else {}
        info.title = workspace.get("name") or workspace.get("summary")
        info.cwd = self._context.get("cwd") or workspace.get("cwd")
        info.branch = self._context.get("branch") or workspace.get("branch")
        if repository := self._context.get("repository"):
            info.remote = f"https://{self._context.get('repositoryHost', 'github.com')}/{repository}"

    def _add(self, kind: TurnKind, text: str, role: Role = "", model: str | None = None) -> None:
        if text := text.strip():
            origin = self._origin if kind in ("agent", "thinking") else ""
            aside = bool(self._agent)
            turn = Turn(kind, text, role, self.time, self.line, self._uid(kind), origin, model, aside=aside)
            self.out.add_split(turn)

    def _uid(self, part: str) -> str:
        return self._id and f"{self._id}#{part}"

    def _take_user(self, data: Record) -> None:
        text, source = as_text(data.get("content")), as_text(data.get("source"))
        if self._agent:
            self._add("event", text, "brief")
        elif data.get("isAutopilotContinuation") is True or source not in ("", "user"):
            self._add("event", text, "injected")
        else:
            if mode := as_text(data.get("agentMode")):
                self.out.planning = mode == "plan"
            names = (
                as_text(each.get("displayName") or each.get("path")) for each in as_records(data.get("attachments"))
            )
            self._add("human", text.strip() or " ".join(f"[{name or 'attachment'}]" for name in names), "prompt")

    def _take_reply(self, data: Record) -> None:
        model = as_text(data.get("model")) or self._models.get(self._agent)
        self._add("thinking", as_text(data.get("reasoningText")), model=model)
        self._add("agent", as_text(data.get("content")), model=model)
        for request in as_records(data.get("toolRequests")):
            call_id = as_text(request.get("toolCallId"))
            if call_id not in self._waiting:
                self._open_call(call_id, as_text(request.get("name")), request.get("arguments"), model)
        self._tokens.take_message(self.out, self._origin, model, self.time, data)

    def _open_call(self, call_id: str, name: str, arguments: object, model: str | None) -> None:
        turn = tool_turn(name, embedded_json(arguments), self.time, self.line)
        turn.model, turn.aside = model, bool(self._agent)
        if call_id:
            turn.uid, turn.origin = self._uid(f"call:{call_id}"), f"{self._origin}:{call_id}"
        number = self.out.open_call(call_id, turn)
        if call_id and turn.call and turn.call.status == "unknown":
            self._waiting[call_id] = number

    def _take_tool(self, name: str, data: Record) -> None:
        call_id = as_text(data.get("toolCallId"))
        if (
            name == "execution_start"
            and call_id
            and not self.out.has_call(call_id)
            and call_id not in self._own_commands
        ):
            model = as_text(data.get("model")) or self._models.get(self._agent)
            self._open_call(call_id, as_text(data.get("toolName")), data.get("arguments"), model)
        elif name == "user_requested":
            self._own_commands.add(call_id)
            command = as_text(as_record(embedded_json(data.get("arguments"))).get("command"))
            self._add("event", f"! {command or as_text(data.get('toolName'))}", "command")
        elif name == "execution_complete":
            self._take_result(call_id, data)

    def _take_result(self, call_id: str, data: Record) -> None:
        error = as_record(data.get("error"))
        output = readable(as_record(data.get("result")).get("content")) or as_text(error.get("message"))
        output = output or as_text(data.get("error"))
        self._waiting.pop(call_id, None)
        if call_id in self._own_commands:
            self._add("event", output, "injected")
            return
        status: Status = "ok"
        denied = self._denied.pop(call_id, None)
        if data.get("success") is False or error:
            status = denied or _error_status(as_text(error.get("code")), output)
        event = Turn("event", output, "injected", self.time, self.line, self._uid("event"), aside=bool(self._agent))
        finish = partial(self._finish_call, event, self._uid("human"), _exit_code(data, output), bool(denied))
        self.out.close_call(call_id, event, status, finish)

    def _finish_call(self, event: Turn, uid: str, exit_code: int, was_denied: bool, number: int) -> None:
        call = self.out.revise(number).call
        assert call
        role: Role = "reason"
        words = ""
        if call.status == "refused" and not was_denied:
            words = call.output.partition("User feedback:")[2].strip()
        elif call.status == "ok" and call.kind == "ask" and call.output.startswith(_ANSWERS):
            role, words = "answer", f"{call.subject} → {call.output.partition(':')[2].strip()}"
        elif call.status == "ok" and exit_code and (call.kind == "shell" or call.name in _SHELL_READERS):
            call.status = "failed"
        if words:
            self.out.add(Turn("human", words, role, event.time, event.line, uid, aside=event.aside))

    def _take_permission(self, name: str, data: Record) -> None:
        request, result = as_text(data.get("requestId")), as_record(data.get("result"))
        if name == "requested":
            self._asked[request] = as_text(as_record(data.get("permissionRequest")).get("toolCallId"))
        elif name == "completed":
            asked = self._asked.pop(request, "")
            call_id, outcome = as_text(data.get("toolCallId")) or asked, as_text(result.get("kind"))
            if outcome.startswith(("denied", "cancelled")):
                by_person = outcome == "denied-interactively-by-user"
                self._denied[call_id] = "refused" if by_person else "cancelled"
                self._mark_waiting(call_id, self._denied[call_id])
                if by_person:
                    self._add("human", as_text(result.get("feedback")), "reason")

    def _take_abort(self, data: Record) -> None:
        if not self._agent:
            for call_id in self._waiting:
                self._mark_waiting(call_id, "cancelled")
        reason = as_text(data.get("reason")).replace("_", " ")
        self._add(
            "event",
            f"Interrupted: {reason}" if reason else "Interrupted",
            "injected" if self._agent else "interruption",
        )

    def _mark_waiting(self, call_id: str, status: Status) -> None:
        """Stands unless a result still comes."""
        call = self.out.revise(self._waiting[call_id]).call if call_id in self._waiting else None
        if call and call.status == "unknown":
            call.status = status

    def _take_session(self, name: str, data: Record) -> None:
        if model := as_text(data.get("newModel") or data.get("selectedModel")):
            self._models.pop(self._agent, None)
            if model != "auto":
                self._models[self._agent] = model
        if name in ("start", "resume", "context_changed"):
            context = as_record(data.get("context")) or data
            found = {key: context[key] for key in ("cwd", "branch") if as_text(context.get(key))}
            if found.get("cwd") == self._context.get("cwd", found.get("cwd")):  # it may move to another repository
                found |= {key: context[key] for key in ("repository", "repositoryHost") if as_text(context.get(key))}
            self._context = found | self._context
            self.out.info.started = self.out.info.started or self.time
            if name == "resume":
                self._tokens.start_run()
        elif name == "mode_changed" and not self._agent:
            self.out.planning = data.get("newMode") == "plan"
        elif name == "error":
            self._add("event", as_text(data.get("message")) or as_text(data.get("errorType")), "error")
        elif name == "compaction_complete" and data.get("success") is not False:
            self._add("event", as_text(data.get("summaryContent")) or "Conversation compacted", "compaction")
        elif name == "usage_record":
            self._tokens.take_record(self.out, self._origin, self.time, as_record(data.get("usage")))
        elif name == "shutdown":
            self._tokens.take_shutdown(self.out, self._origin, self.time, data)


def _exit_code(data: Record, output: str) -> int:
    code = as_record(data.get("shellExecution")).get("exitCode")
    if isinstance(code, int):
        return code
    found = re.search(_EXIT_CODE, output[-200:])
    return int(found[1]) if found else 0


def _error_status(code: str, message: str) -> Status:
    if code == "rejected" or message.startswith(_REFUSALS):
        return "refused"
    return "cancelled" if code in ("denied", "aborted", "cancelled") or message.startswith(_CANCELLATIONS) else "failed"


def _workspace_facts(path: Path) -> dict[str, str]:
    """Entry by entry, since a title with a colon in it need not be valid YAML."""
    try:
        text = path.read_text("utf-8-sig", "replace")
    except OSError:
        return {}
    facts = {}
    for key, value in re.findall(r"^(name|summary|cwd|branch):[ \t]*(.*(?:\n(?:[ \t].*)?$)*)", text, re.MULTILINE):
        if value.startswith(("'", '"', "|", ">")):
            import yaml

            with suppress(yaml.YAMLError, ValueError):
                value = as_text(yaml.load(value, yaml.BaseLoader)).encode(errors="replace").decode() or value
        value = " ".join(line.strip() for line in value.strip().splitlines() if line.strip())
        if value not in ("", "null", '""', "''"):
            facts[key] = value
    return facts

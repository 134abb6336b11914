"""The Cursor editor's messages, which it calls bubbles, as turns."""

from ..core.json_values import Record, as_record, as_records, as_text, embedded_json, epoch_time, iso_time, readable
from ..core.model import Edit, Role, Status, Turn, TurnKind
from ..core.transcript_builder import TranscriptBuilder
from .messages import cursor_call, spoken

_USER, _ASSISTANT = 1, 2
_COMPACTION = 22
_PLAN_MODES = (5, "plan")


def bubble_time(bubble: Record) -> float | None:
    created, timing = bubble.get("createdAt"), as_record(bubble.get("timingInfo"))
    return iso_time(created) or epoch_time(created, 1000) or epoch_time(timing.get("clientRpcSendTime"), 1000)


class BubbleWriter:
    def __init__(self, out: TranscriptBuilder, composer: Record) -> None:
        self._out = out
        self._model = _model_in(composer.get("modelConfig"))
        self._session_mode = composer.get("unifiedMode")
        self._seen: set[str] = set()
        self._id = ""
        self._time: float | None = None
        self._after_gap = False

    def take(self, bubble_id: str, bubble: Record) -> None:
        if not bubble:
            if self._after_gap:
                self._out.info.damaged_lines += 1
            else:
                self._out.damage("Messages here are missing from Cursor's database, or damaged.")
            self._after_gap = True
            return
        self._id = "" if bubble_id in self._seen else bubble_id
        self._seen.add(bubble_id)
        self._time, self._after_gap = bubble_time(bubble), False
        self._model = _model_in(bubble.get("modelInfo")) or self._model
        if bubble.get("type") == _USER:
            self._take_user(bubble)
        elif bubble.get("type") == _ASSISTANT:
            self._take_reply(bubble)
        else:
            self._out.unknown(f"bubble {readable(bubble.get('type'))}")

    def _add(self, turn: Turn) -> None:
        turn.time, turn.uid = self._time, self._id and f"{self._id}#{turn.role or turn.kind}"
        if turn.kind in ("agent", "thinking", "tool"):
            turn.model = self._model
        self._out.add_split(turn)

    def _say(self, kind: TurnKind, text: str, role: Role = "") -> None:
        if text := text.strip():
            self._add(Turn(kind, text, role))

    def _take_user(self, bubble: Record) -> None:
        self._out.planning = (bubble.get("unifiedMode") or self._session_mode) in _PLAN_MODES
        text = as_text(bubble.get("text")).strip() or ("[image]" if bubble.get("images") else "")
        if self._out.info.parent:
            self._say("event", text, "brief")
        elif bubble.get("isSimulatedMsg") is True:
            self._say("event", text, "injected")
        else:
            self._say("human", text, "prompt")

    def _take_reply(self, bubble: Record) -> None:
        text, tool = spoken(as_text(bubble.get("text"))), as_record(bubble.get("toolFormerData"))
        if bubble.get("capabilityType") == _COMPACTION:
            self._say("event", text or "Conversation compacted", "compaction")
            return
        self._say("thinking", as_text(as_record(bubble.get("thinking")).get("text")))
        self._say("agent", text)
        if as_text(tool.get("name")) or as_text(tool.get("toolCallId")):  # plain replies may carry an empty shell
            self._take_call(tool)
        if error := as_text(as_record(bubble.get("errorDetails")).get("message")):
            by_person = "user aborted" in error.lower() and not self._out.info.parent
            self._say("event", error, "interruption" if by_person else "error")

    def _take_call(self, tool: Record) -> None:
        raw, result = embedded_json(tool.get("rawArgs")), embedded_json(tool.get("result"))
        params, details = as_record(embedded_json(tool.get("params"))), as_record(result)
        # The model's own arguments use the names that other agents do; params is the editor's version of them.
        turn = cursor_call(as_text(tool.get("name")), as_record(raw) or params or raw)
        if turn.call and not turn.call.subject and params and raw:
            turn = cursor_call(turn.call.name, params | as_record(raw))
        self._add(turn)
        if (call := turn.call) is None:
            return
        extra, error = as_record(tool.get("additionalData")), embedded_json(tool.get("error"))
        call.status = _status(tool, details)
        if call.kind == "edit" and (edits := _diff_edits(call.subject, details)):
            if not any(edit.old for edit in call.edits):
                call.edits = edits
            result = None
        texts = (as_record(error).get("modelVisibleErrorMessage"), details.get("output"), details.get("contents"))
        call.output = next((text for text in texts if text and isinstance(text, str)), "") or readable(error or result)
        if call.kind == "subagent":
            call.child = as_text(extra.get("subagentComposerId") or details.get("agentId")) or None


def _model_in(record: object) -> str | None:
    name = as_text(as_record(record).get("modelName"))
    return name if name not in ("", "default") else None


def _status(tool: Record, result: Record) -> Status:
    if tool.get("userDecision") == "rejected" or result.get("rejected") is True:
        return "refused"
    status, code = tool.get("status"), result.get("exitCode") or result.get("exitCodeV2")
    if status in ("cancelled", "aborted"):
        return "cancelled"
    if status == "error" or (isinstance(code, int) and code):
        return "failed"
    return "ok" if status == "completed" else "unknown"


def _diff_edits(path: str, result: Record) -> tuple[Edit, ...]:
    """From the hunks that the editor stores with an edit: each line begins with a sign and a space."""
    edits = []
    for chunk in as_records(as_record(result.get("diff")).get("chunks")):
        lines = as_text(chunk.get("diffString")).split("\n")
        old, new = ("\n".join(line[2:] for line in lines if not line.startswith(sign)) for sign in "+-")
        if old != new:
            edits.append(Edit(path, old, new))
    return tuple(edits)

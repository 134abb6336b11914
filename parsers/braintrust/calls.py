"""A traced call shows up in a model's output, as a tool span, or both. This makes one turn of each."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable
from typing import Any

from msgspec import Struct

from ..claude.results import error_status
from ..core.json_values import as_record, as_records, as_text, content_text, embedded_json, readable
from ..core.model import Call, Status, Turn
from ..core.tool_calls import tool_turn
from .spans import TraceSpan

_ERROR_OPENINGS = ("Exit code ", "<tool_use_error>", "Error")


class TracedCall(Struct):
    span: TraceSpan  # where it stands in the transcript
    id: str
    turn: Turn
    call: Call
    result: TraceSpan | None = None


def reply_message(span: TraceSpan) -> dict[str, Any]:
    """A model span's output as one chat message."""
    output = span.row.get("output")
    first = as_record(next(iter(as_records(output)), output))
    return as_record(first.get("message")) or (
        first if "content" in first or "tool_calls" in first else {"content": output}
    )


def calls_by_line(spans: list[TraceSpan]) -> dict[int, list[TracedCall]]:
    """Every call once, under the line of the model span that asked for it, else of its own span."""
    asked = [call for span in spans if span.kind == "llm" for call in _requests(span)]
    traced = [_traced(span) for span in spans if span.kind == "tool"]
    traces_tools = bool(traced)
    keys: tuple[Callable[[TracedCall], Hashable], ...] = (
        lambda each: each.id or id(each),
        lambda each: (each.span.group, each.turn.input_text),
        lambda each: (each.span.group, each.call.name, each.call.subject),
        lambda each: (each.span.group, each.call.name),
    )
    for key in keys:
        traced = _pair(asked, traced, key)
    answers = _answers_in_history(spans)
    found = defaultdict(list)
    for each in (*asked, *traced):
        if each.result:
            _take_result(each.call, each.result)
        elif each.id in answers:
            each.call.output, each.call.output_line = answers[each.id]
            status = error_status(each.call.output)
            # The older hooks trace every call but those that fail.
            if traces_tools or status != "failed" or each.call.output.startswith(_ERROR_OPENINGS):
                each.call.status = status
        found[each.span.line].append(each)
    return found


def _pair(asked: list[TracedCall], traced: list[TracedCall], key: Callable[[TracedCall], Hashable]) -> list[TracedCall]:
    """Give tool spans to the requests with the same key, and return those left over."""
    waiting: dict[Hashable, deque[TracedCall]] = defaultdict(deque)
    for request in asked:
        if request.result is None:
            waiting[key(request)].append(request)
    left, to_come = [], Counter(map(key, traced))
    for each in traced:
        queue = waiting[key(each)]
        # A retry has the input of the failed call before it, which has no span: so take the last request made by then.
        while len(queue) > to_come[key(each)] and not each.id and _is_retried(queue[0], queue[1], each):
            queue.popleft()
        to_come[key(each)] -= 1
        if queue and (not each.id or not queue[0].id or each.id == queue[0].id):
            queue.popleft().result = each.span
        else:
            left.append(each)
    return left


def _is_retried(first: TracedCall, second: TracedCall, traced: TracedCall) -> bool:
    return first.span is not second.span and (second.span.time or 0) <= (traced.span.time or 0)


def _call(span: TraceSpan, call_id: str, name: str, arguments: Any) -> TracedCall:
    turn = tool_turn(name, embedded_json(arguments), span.time, span.line)
    assert turn.call
    return TracedCall(span, call_id, turn, turn.call)


def _requests(span: TraceSpan) -> list[TracedCall]:
    requests = (
        (each.get("id"), as_record(each.get("function"))) for each in as_records(reply_message(span).get("tool_calls"))
    )
    return [
        _call(span, as_text(call_id), as_text(each.get("name")), each.get("arguments")) for call_id, each in requests
    ]


def _traced(span: TraceSpan) -> TracedCall:
    name = as_text(span.metadata.get("tool_name")) or span.name.partition(":")[0].replace("Terminal", "Bash")
    call_id = as_text(span.metadata.get("tool_call_id") or span.row.get("tool_call_id"))
    traced = _call(span, call_id, name, span.row.get("input"))
    traced.result = span
    return traced


def _answers_in_history(spans: list[TraceSpan]) -> dict[str, tuple[str, int]]:
    answers: dict[str, tuple[str, int]] = {}
    for span in (span for span in spans if span.kind == "llm"):
        for message in as_records(span.row.get("input")):
            if (call_id := as_text(message.get("tool_call_id"))) and call_id not in answers:
                answers[call_id] = content_text(message.get("content")), span.line
    return answers


def _take_result(call: Call, span: TraceSpan) -> None:
    output, error = span.row.get("output"), readable(span.row.get("error") or None).strip()
    details = as_record(output)
    if "stdout" in details or "stderr" in details:
        text = "\n".join(filter(None, (as_text(details.get("stdout")), as_text(details.get("stderr")))))
    elif call.kind == "edit" and details:
        text = ""  # it repeats the input, and the whole file
    else:
        text = as_text(as_record(details.get("file")).get("content")) or content_text(details.get("content") or output)
        text = text or readable(output)
    call.output, call.output_line = text if error in text else f"{error}\n{text}".strip(), span.line
    call.status = _status(span, error)


def _status(span: TraceSpan, error: str) -> Status:
    details = as_record(span.row.get("output"))
    if (span.metadata.get("tool_approval") or span.row.get("tool_approval")) == "denied":
        return "refused"
    if details.get("interrupted") is True:
        return "cancelled"
    code = details.get("exit_code") or details.get("exitCode")
    if isinstance(code, int) and code:
        return "failed"
    # The plugin makes an error of any text on stderr, even from a command that succeeded.
    return error_status(error) if error and error not in as_text(details.get("stderr")) else "ok"

"""Copilot CLI records tokens in up to three places. Each request is counted from one of them."""

from ..core.json_values import Record, as_count, as_record, as_text, epoch_time
from ..core.model import Reply
from ..core.transcript_builder import TranscriptBuilder


class TokenSources:
    """Usage records where there are any; else output from the messages, and input from the last shutdown."""

    def __init__(self) -> None:
        self._has_records = False
        self._has_message_counts = False
        self._this_run: list[str] = []  # replies taken from messages since the session was last resumed
        self._totals: dict[float | None, list[str]] = {}  # replies taken from a shutdown, by when its count began

    def start_run(self) -> None:
        self._this_run = []

    def take_record(self, out: TranscriptBuilder, reply_id: str, time: float | None, usage: Record) -> None:
        # Earlier runs keep their counts: they were written by a release that had no usage records.
        _forget(out, self._this_run)
        self._has_records, self._this_run = True, []
        out.spend(_reply(reply_id, as_text(usage.get("model")), time, usage))

    def take_message(
        self, out: TranscriptBuilder, reply_id: str, model: str | None, time: float | None, data: Record
    ) -> None:
        output = as_count(data.get("outputTokens"))
        if output is not None and not self._has_records:
            self._has_message_counts = True
            self._this_run.append(reply_id)
            out.spend(Reply(reply_id, model, time, output=output))

    def take_shutdown(self, out: TranscriptBuilder, event_id: str, time: float | None, data: Record) -> None:
        metrics = as_record(data.get("modelMetrics"))
        if self._has_records or not metrics:
            return
        began = epoch_time(data.get("sessionStartTime"), 1000)
        _forget(out, self._totals.get(began, []))
        self._totals[began] = []
        for model, figures in metrics.items():
            reply = _reply(f"{event_id}:{model}", model, time, as_record(as_record(figures).get("usage")))
            if self._has_message_counts:
                reply.output = None
            self._totals[began].append(reply.id)
            out.spend(reply)


def _forget(out: TranscriptBuilder, reply_ids: list[str]) -> None:
    for reply_id in reply_ids:
        out.replies.pop(reply_id, None)


def _reply(reply_id: str, model: str, time: float | None, usage: Record) -> Reply:
    read, written = as_count(usage.get("cacheReadTokens")), as_count(usage.get("cacheWriteTokens"))
    with_cache = as_count(usage.get("inputTokens"))
    fresh = None if with_cache is None else max(0, with_cache - (read or 0) - (written or 0))
    return Reply(reply_id, model or None, time, fresh, as_count(usage.get("outputTokens")), read, written)

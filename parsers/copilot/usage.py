"""Copilot CLI records tokens in up to three places. Each request is counted from one of them."""

from ..core.json_values import Record, as_count, as_record, as_text, epoch_time
from ..core.model import Reply
from ..core.transcript_builder import TranscriptBuilder

_FIGURES = ("requests", "inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens")
_Totals = dict[str, dict[str, int]]  # by model, then by figure


class TokenSources:
    """Usage records where there are any; else output from the messages, and the rest from each run's shutdown."""

    def __init__(self) -> None:
        self._has_records = False
        self._messages: list[Reply] = []  # of this run; only those with an output count are in the transcript
        self._totals: _Totals = {}  # as the last shutdown gave them
        self._began: float | None = None

    def start_run(self) -> None:
        self._messages = []

    def take_record(self, out: TranscriptBuilder, reply_id: str, time: float | None, usage: Record) -> None:
        # Earlier runs keep their counts: they were written by a release that had no usage records.
        for message in self._messages:
            out.replies.pop(message.id, None)
        self._has_records, self._messages = True, []
        out.spend(_reply(reply_id, as_text(usage.get("model")), time, usage))

    def take_message(
        self, out: TranscriptBuilder, reply_id: str, model: str | None, time: float | None, data: Record
    ) -> None:
        if not self._has_records:
            self._messages.append(reply := Reply(reply_id, model, time, output=as_count(data.get("outputTokens"))))
            if reply.output is not None:
                out.spend(reply)

    def take_shutdown(self, out: TranscriptBuilder, event_id: str, time: float | None, data: Record) -> None:
        totals = {model: _figures(as_record(each)) for model, each in as_record(data.get("modelMetrics")).items()}
        if self._has_records or not totals:
            return
        began = epoch_time(data.get("sessionStartTime"), 1000)
        before = self._totals if began == self._began and self._carries_on(totals) else {}
        has_output = any(message.output is not None for message in self._messages)
        for model, figures in totals.items():
            share = {name: value - before.get(model, {}).get(name, 0) for name, value in figures.items()}
            if any(share.values()):
                own = [message for message in self._messages if message.model == model]
                # A terminal may be closed days after the work.
                reply = _reply(f"{event_id}:{model}", model, own[-1].time if own else time, share)
                reply.requests = share.get("requests") or len(own) or 1
                reply.output = None if has_output else reply.output
                out.spend(reply)
        for message in self._messages:
            message.requests = 0
        self._totals, self._began, self._messages = totals, began, []

    def _carries_on(self, totals: _Totals) -> bool:
        """Most releases add each run to the totals so far. Some count from zero, and do not say so."""
        has_fallen = any(
            totals.get(model, {}).get(name, 0) < value
            for model, figures in self._totals.items()
            for name, value in figures.items()
        )
        requests = sum(figures.get("requests", 0) for figures in totals.values())
        return not has_fallen and not 0 < requests <= len(self._messages)


def _figures(metrics: Record) -> dict[str, int]:
    given = as_record(metrics.get("usage")) | {"requests": as_record(metrics.get("requests")).get("count")}
    return {name: value for name in _FIGURES if (value := as_count(given.get(name))) is not None}


def _reply(reply_id: str, model: str, time: float | None, usage: Record) -> Reply:
    read, written = as_count(usage.get("cacheReadTokens")), as_count(usage.get("cacheWriteTokens"))
    with_cache = as_count(usage.get("inputTokens"))
    fresh = None if with_cache is None else max(0, with_cache - (read or 0) - (written or 0))
    return Reply(reply_id, model or None, time, fresh, as_count(usage.get("outputTokens")), read, written)

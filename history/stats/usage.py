"""Sums of tokens and of tool calls. A figure that no log records is None, never 0."""

from collections.abc import Iterable, Iterator, Sequence
from operator import attrgetter
from typing import Any, TypeVar

from msgspec import Struct

from ...analysis.turns.facts import TurnFacts
from ...parsers.core.model import Reply
from ..index.summary import Session
from .prices import Prices

UNKNOWN_MODEL = "unknown"
N = TypeVar("N", int, float)


class Usage(Struct, gc=False):
    """Tokens and their estimated cost. Input leaves out the cache."""

    requests: int | None = None
    input: int | None = None
    output: int | None = None
    cache_read: int | None = None
    cache_write: int | None = None
    cost: float | None = None  # US dollars, for the part that could be priced
    unpriced_models: tuple[str, ...] = ()
    lacks_counts: bool = False  # a session in it records no input or no output tokens

    @property
    def tokens(self) -> int | None:
        return _known_sum((self.input, self.output, self.cache_read, self.cache_write))

    @property
    def cost_is_partial(self) -> bool:
        """Whether there is a cost, and the true one is higher."""
        return self.cost is not None and (bool(self.unpriced_models) or self.lacks_counts)


class ToolUse(Struct, gc=False):
    calls: int = 0
    calls_with_results: int = 0  # those in logs that record results: the rest of the figures are about these
    ok: int | None = None
    failed: int | None = None
    refused: int | None = None
    retries: int | None = None
    output_size: int | None = None  # characters
    largest_output: int | None = None

    @property
    def failure_rate(self) -> float | None:
        """Among the calls that ran to an end: not those refused, cancelled or left without a result."""
        ended = (self.ok or 0) + (self.failed or 0)
        return (self.failed or 0) / ended if ended else None

    @property
    def fails_often(self) -> bool:
        return (self.failure_rate or 0) >= 0.2 and (self.failed or 0) >= 3

    @property
    def mean_output(self) -> int | None:
        return None if self.output_size is None else round(self.output_size / self.calls_with_results)


_COUNTS = attrgetter("input", "output", "cache_read", "cache_write")
_USAGE_SUMS = attrgetter("requests", "input", "output", "cache_read", "cache_write", "cost")
_TOOL_SUMS = attrgetter("calls", "calls_with_results", "ok", "failed", "refused", "retries", "output_size")


def usage_of(session: Session, model: str | None, replies: Sequence[Reply], prices: Prices) -> Usage:
    """For some of a session's requests to one model."""
    lacks_counts = not session.tokens or session.tokens.input is None or session.tokens.output is None
    if not replies:
        return Usage(lacks_counts=lacks_counts)
    fresh, output, read, written = _column_sums(map(_COUNTS, replies))
    usage = Usage(sum(reply.requests for reply in replies), fresh, output, read, written, lacks_counts=lacks_counts)
    if usage.tokens is not None:
        usage.cost = prices.cost(model, replies, session.started)
    if usage.cost is None and usage.tokens:
        usage.unpriced_models = (model or UNKNOWN_MODEL,)
    return usage


def total_usage(parts: Sequence[Usage]) -> Usage:
    total = Usage(*_column_sums(map(_USAGE_SUMS, parts)))
    total.unpriced_models = tuple(sorted({model for part in parts for model in part.unpriced_models}))
    total.lacks_counts = any(part.lacks_counts for part in parts)
    return total


def count_call(use: ToolUse, entry: TurnFacts, is_retry: bool) -> None:
    """Add a call from a log that records results."""
    status, size = entry.status, entry.output_size
    use.calls += 1
    use.calls_with_results += 1
    use.ok = (use.ok or 0) + (status == "ok")
    use.failed = (use.failed or 0) + (status == "failed")
    use.refused = (use.refused or 0) + (status == "refused")
    use.retries = (use.retries or 0) + is_retry
    use.output_size = (use.output_size or 0) + size
    if size >= (use.largest_output or 0):
        use.largest_output = size


def total_tool_use(parts: Sequence[ToolUse]) -> ToolUse:
    total = ToolUse(*_column_sums(map(_TOOL_SUMS, parts)))
    total.largest_output = max((part.largest_output for part in parts if part.largest_output is not None), default=None)
    return total


def retries_in(entries: Sequence[TurnFacts]) -> Iterator[tuple[int, int]]:
    """The turns of each retry and of the failed call that it repeats.

    A retry uses the same tool with the same input or on the same files, before the person speaks again.
    """
    failed: dict[tuple[object, ...], int] = {}
    for number, entry in enumerate(entries, 1):
        if entry.step is None:
            if entry.kind == "human" and not entry.aside:
                failed.clear()
        elif failed or entry.status == "failed":
            target = entry.files if entry.files and entry.tool_kind in ("read", "edit") else entry.step.fingerprint
            key = entry.tool, entry.aside, target
            earlier = failed.pop(key, None)
            if earlier and not _were_sent_together(entries[earlier - 1], entry):
                yield number, earlier
            if entry.status == "failed":
                failed[key] = number


def _were_sent_together(earlier: TurnFacts, later: TurnFacts) -> bool:
    """A call made before the failure came back is no answer to it."""
    return bool(earlier.output_line and later.line and later.line < earlier.output_line)


def _column_sums(rows: Iterable[Sequence[Any]]) -> list[Any]:
    return [_known_sum(column) for column in zip(*rows, strict=True)]


def _known_sum(values: Sequence[N | None]) -> N | None:
    return None if values.count(None) == len(values) else sum(filter(None, values))

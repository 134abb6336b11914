"""Which request each line of a reply belongs to, and what that request cost."""

from msgspec import Struct

from ..core.model import Reply
from .records import ClaudeMessage, Iteration, TokenCounts

_OUTSIDE_TOTALS = ("advisor_message", "compaction")


class _Uses(Struct, gc=False):
    """What is known of one message id."""

    starts: list[tuple[float, str]]  # the time and name of each reply that had it
    latest: float = 0
    sent: int = 0
    prompts: int = 0
    results: int = 0


class ReplyNames:
    """A reply is spread over lines that share an id, but a gateway may give that id to every reply."""

    def __init__(self) -> None:
        self.prompts = self.results = 0  # how many the reader has met
        self._uses: dict[str, _Uses] = {}
        self._last_id = ""

    def name_of(self, message: ClaudeMessage, time: float | None) -> str:
        """The same for each line of a reply, here and in any copy, since copies keep their times."""
        if not message.id or time is None:
            return message.id
        usage, uses = message.usage, self._uses.get(message.id)
        sent = (usage.input_tokens or 0) + (usage.cache_read_input_tokens or 0) if usage else 0
        if uses is None:
            name = message.id if message.id.startswith("msg_") else f"{message.id}@{time}"
            uses = self._uses[message.id] = _Uses([(time, name)])
        elif time <= uses.latest:
            return next((name for start, name in reversed(uses.starts) if start <= time), uses.starts[0][1])
        elif self._is_another(message, sent, uses):
            uses.starts.append((time, f"{message.id}@{time}"))
        uses.latest, uses.sent, uses.prompts, uses.results = time, sent, self.prompts, self.results
        self._last_id = message.id
        return uses.starts[-1][1]

    def _is_another(self, message: ClaudeMessage, sent: int, uses: _Uses) -> bool:
        """Results can sit between the calls of one reply, but its input then stays the same."""
        if self.prompts > uses.prompts:
            return True
        if self.results == uses.results:
            return False
        if uses.sent and sent != uses.sent:
            return True
        is_call = isinstance(message.content, list) and all(block.type == "tool_use" for block in message.content)
        return not is_call and message.id == self._last_id and not message.id.startswith("msg_")


def requests_in(usage: TokenCounts, name: str, model: str | None, time: float | None) -> list[Reply]:
    """The reply itself, then the requests within it that its totals leave out."""
    reply = _request(usage, name, model, time)
    reply.tier = "fast" if usage.speed == "fast" else "batch" if usage.service_tier == "batch" else ""
    reply.web_searches = (usage.server_tool_use and usage.server_tool_use.web_search_requests) or 0
    requests = [reply]
    for step in usage.iterations or ():
        if step.type in _OUTSIDE_TOTALS:
            requests.append(_request(step, f"{name}:{len(requests)}", step.model or model, time))
    return requests


def _request(counts: Iteration, name: str, model: str | None, time: float | None) -> Reply:
    read, written = counts.cache_read_input_tokens, counts.cache_creation_input_tokens
    reply = Reply(name, model, time, counts.input_tokens, counts.output_tokens, read, written)
    if counts.cache_creation:
        reply.cached_for_an_hour = counts.cache_creation.ephemeral_1h_input_tokens or 0
    return reply

"""What an agent gets back from a tool: masked, bounded in size, and saying how to get what was left out."""

from collections.abc import Callable, Iterable, Sequence
from typing import Annotated, Any, TypeVar

import msgspec
from pydantic import Field

from ...analysis.text.privacy import Privacy
from ..as_json.sessions import Json

T = TypeVar("T")
Limit = Annotated[int, Field(ge=1)]
NonNegative = Annotated[int, Field(ge=0)]
WHOLE_FILE = "The file at `path` has it whole."

# In bytes of JSON. The rows leave room in a reply for its scope and its advice.
LARGEST_REPLY = 20_000
ROWS_ROOM = 14_000
_LARGEST_ROW = 7_000


def size_of(value: Any) -> int:
    return len(msgspec.json.encode(value))


def fitted(row: Json, room: int, advice: str) -> Json:
    """A row within its room, with its longest texts and lists cut if need be. Clean it first."""
    shown, most = row, room
    while size_of(shown) > room and most > 20:
        most = most * 2 // 3
        shown = _clipped(row, most) | {"cut": advice}
    return shown


def page(
    privacy: Privacy,
    name: str,
    items: Sequence[T],
    row_of: Callable[[T], Json],
    offset: int,
    limit: int,
    advice: str,
    room: int = ROWS_ROOM,
) -> Json:
    """As many rows from `offset` as fit. `advice` says where the whole of a row is, should one be cut."""
    total, wanted = len(items), items[offset : offset + limit]
    rows = within((fitted(privacy.clean_all(row_of(item)), min(room, _LARGEST_ROW), advice) for item in wanted), room)
    end = offset + len(rows)
    reply: Json = {"total": total, name: rows, "truncated": end < total}
    if end < total:
        reply["more"] = f"These are {offset + 1} to {end} of {total}. For the next, call again with offset={end}."
    return reply


def within(rows: Iterable[Json], room: int) -> list[Json]:
    """The first rows that fit, and always one."""
    kept: list[Json] = []
    for row in rows:
        room -= size_of(row) + 1
        if kept and room < 0:
            break
        kept.append(row)
    return kept


def opening(text: str, room: int) -> str:
    """As much of a text as takes this room once it is JSON."""
    text = text[:room]
    while (size := size_of(text)) > room:
        text = text[: len(text) * room // size]
    return text


def _clipped(value: Any, most: int) -> Any:
    if isinstance(value, dict):
        return {key: _clipped(item, most) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_clipped(item, most) for item in value[: max(1, most // 30)]]
    return value[:most] + "…" if isinstance(value, str) and len(value) > most else value

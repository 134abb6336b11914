"""The growing transcript that a parser writes into."""

from collections.abc import Callable
from typing import Any

from .model import Reply, SessionInfo, Status, Turn


class TranscriptBuilder:
    """Turns numbered from 1. Holds only those added or changed since the index last took them.

    That keeps memory flat on a huge log, and lets a checkpoint resume without the turns before it.
    """

    def __init__(self, session_id: str) -> None:
        self.info = SessionInfo(session_id)
        self.replies: dict[str, Reply] = {}
        self.count = 0
        self.planning = False  # parsers switch this; every turn added meanwhile is marked
        self.fresh: dict[int, Turn] = {}
        self.recall: Callable[[int], Turn] | None = None  # fetches a turn that was already taken
        self.ends_torn = False  # the log stops in mid-record
        self._open_calls: dict[str, int] = {}
        self._uids: set[str] = set()

    def add(self, turn: Turn) -> int:
        """Append a turn and return its number."""
        if turn.uid in self._uids:  # ids do repeat, and a flag must never lead to another turn
            turn.uid = ""
        self._uids.add(turn.uid)
        self.count += 1
        turn.planning = self.planning
        self.fresh[self.count] = turn
        return self.count

    def revise(self, number: int) -> Turn:
        """An earlier turn, to be changed in place. Keep numbers between records, never the turns themselves."""
        if number not in self.fresh and self.recall:
            self.fresh[number] = self.recall(number)
        return self.fresh[number]

    def open_call(self, call_id: str, turn: Turn) -> int:
        """Append a tool turn whose result comes in a later record."""
        number = self._open_calls[call_id] = self.add(turn)
        return number

    def close_call(self, call_id: str, output: str, status: Status, line: int | None) -> Turn | None:
        """Give a call its result. Returns its turn, or None if no such call is waiting."""
        number = self._open_calls.pop(call_id, None)
        if number is None:
            return None
        turn = self.revise(number)
        if turn.call:
            turn.call.output, turn.call.status, turn.call.output_line = output, status, line
        return turn

    def spend(self, reply: Reply) -> None:
        """Record a request's tokens. A later record of the same reply replaces the earlier one."""
        reply.turn = self.count
        self.replies[reply.id] = reply

    def damage(self, why: str, line: int | None = None) -> None:
        """Count a record that could not be read, and show it in its place."""
        self.info.damaged_lines += 1
        self.add(Turn("event", why, "damage", line=line))

    def unknown(self, record_type: str) -> None:
        """Count a record type that the parser has never heard of, so that a drifting format is noticed."""
        name = record_type[:60] or "(no type)"
        counts = self.info.unknown_records
        if name in counts or len(counts) < 20:
            counts[name] = counts.get(name, 0) + 1

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "fresh": {}, "recall": None}

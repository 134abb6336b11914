"""A turn as it stands in the transcript: its markers, gutter and body, and the reason for any signal."""

import time
from bisect import bisect_right
from collections.abc import Callable, Mapping
from functools import cached_property
from itertools import accumulate, takewhile

from msgspec import Struct

from ...analysis.session.phases import phase_at
from ...analysis.text.formatting import count_of, dotted
from ...analysis.text.privacy import MASKED, Privacy
from ...analysis.text.redaction import presentable
from ...analysis.text.sanitise import one_line
from ...history.index.summary import MACHINERY, LocatedSignal, Session, SessionMap
from ...history.query.highlight import Highlighter
from ...history.saved.flags import Flag
from ...parsers.core.model import Turn
from ..base.palette import StyledText, fitted, width_of
from ..base.styled_lines import ScreenRow, joined_text, line_of, row_parts, wrap
from .turn_body import LONGEST_SHOWN, Body, failure_line, is_spoken, summary

RowParts = tuple[
    list[StyledText], list[StyledText], str
]  # a row's gutter, its content, and the style under the content
TextPosition = tuple[int, int]  # a line of the body, from 1, and a character in it; or 0, and a row above the body
LABEL = 6
CLOCK = 6
_LABELS: dict[str, StyledText] = {
    "human": ("You", "you bold"),
    "agent": ("Agent", "agent bold"),
    "brief": ("Brief", "accent bold"),
    "plan": ("Plan", "accent bold"),
}


class Document(Struct):
    """All that the transcript is told about a session."""

    session: Session
    session_map: SessionMap
    troubles: Mapping[int, LocatedSignal]
    flags: Mapping[int, Flag]
    subagents: Mapping[int, str]  # what each call that started one leads to
    turn_at: Callable[[int], Turn | None]
    privacy: Privacy = MASKED

    def turn(self, number: int) -> Turn:
        return self.turn_at(number) or Turn("event", "This turn is being indexed, or has left the log.", "damage")

    @property
    def gutter(self) -> int:
        return max(3, len(str(self.session.turns))) + 3


def body_width(document: Document, turn: Turn, width: int) -> int:
    clock = CLOCK if width >= 60 and is_spoken(turn) else 1
    return max(8, width - document.gutter - (LABEL if is_spoken(turn) else 2) - clock)


class TurnBlock:
    """Rows: the markers above the turn, then its own, of which the body's can be selected."""

    def __init__(
        self, document: Document, number: int, previous: int, width: int, body: Body | None, hits: Highlighter | None
    ) -> None:
        """`body` is None when folded, `previous` is the turn shown above, and `hits` is given if this turn is one."""
        self.number, self.turn, self.is_folded = number, document.turn(number), body is None
        self._document, self._width, self._hits = document, width, hits
        self._room = body_width(document, self.turn, width)
        self._is_abandoned = document.session_map.is_abandoned(number)
        self._markers = self._markers_after(previous)
        self._has_heading = body is None or not is_spoken(self.turn) or not body.rows
        self.body = body.rows if body else ()
        remarks = self._remarks()
        is_long = len(self.body) > 8  # its reason would be out of sight below it
        self._above, self._below = (remarks, []) if is_long else ([], remarks)
        self.first_row = len(self._markers)
        self.body_row = self.first_row + self._has_heading + len(self._above)
        self.height = self.body_row + len(self.body) + len(self._below)
        self._painted: dict[tuple[int, bool], RowParts] = {}

    def parts(self, row: int, is_current: bool, highlighter: Highlighter | None) -> RowParts:
        if (row, is_current) not in self._painted:
            self._painted[row, is_current] = self._parts(row, is_current, highlighter)
        return self._painted[row, is_current]

    def _parts(self, row: int, is_current: bool, highlighter: Highlighter | None) -> RowParts:
        if row < self.first_row:
            return [], self._markers[row], ""
        gutter, faded = self._gutter(row == self.first_row, is_current), " dim" if self._is_abandoned else ""
        if self._has_heading and row == self.first_row:
            return gutter, self._heading(highlighter), faded
        position = row - self.body_row
        if not 0 <= position < len(self.body):
            remark = self._above[position] if position < 0 else self._below[position - len(self.body)]
            return gutter, row_parts(remark), ""
        content = row_parts(self.body[position], highlighter)
        if not (position or self._has_heading) and self._width >= 60 and self.turn.time:
            clock = time.strftime(" %H:%M", time.localtime(self.turn.time))
            content = [*content, (" " * (self._room + 1 - width_of(content)), ""), (clock[1:], "faint")]
        return gutter, content, self.body[position].line.style + faded

    @cached_property
    def best_row(self) -> int:
        """The row with the most of the query's words."""
        position = self._hits.best_position(self._text, 140) if self._hits else None
        return self.first_row if position is None else self._row_at(position)

    @cached_property
    def match_rows(self) -> list[int]:
        return sorted({self._row_at(start) for start, _ in self._hits.spans(self._text)}) if self._hits else []

    @cached_property
    def _text(self) -> str:
        return "".join(row.text + ("\n" if row.end == len(row.line.text) else "") for row in self.body)

    @cached_property
    def _row_ends(self) -> list[int]:
        return list(accumulate(row.end - row.start + (row.end == len(row.line.text)) for row in self.body))

    def _row_at(self, position: int) -> int:
        return self.body_row + bisect_right(self._row_ends, position)

    def spot_of(self, row: int) -> TextPosition:
        """Where a row is in the text, which a change of width leaves as it is."""
        rows = self.body[: max(0, row - self.body_row + 1)]
        return (sum(not each.start for each in rows), rows[-1].start) if rows else (0, row)

    def row_of(self, spot: TextPosition) -> int:
        if not spot[0]:
            return min(spot[1], self.height - 1)
        lines = accumulate(not each.start for each in self.body)
        spots = zip(lines, (each.start for each in self.body), strict=True)
        return self.body_row - 1 + sum(1 for _ in takewhile(spot.__ge__, spots))

    def excerpt(self, first: int, last: int) -> str | None:
        """The text of some rows, or None if that is the whole turn."""
        rows = self.body[max(0, first - self.body_row) : max(0, last - self.body_row + 1)]
        return joined_text(rows) or None if len(rows) < len(self.body) else None

    def _gutter(self, is_first: bool, is_current: bool) -> list[StyledText]:
        document, turn = self._document, self.turn
        trouble, digits = document.troubles.get(self.number), document.gutter - 3
        plain_edge = ("┊", "faint") if turn.aside or self._is_abandoned else (" ", "")
        edge = ("▐", _severity(trouble)) if trouble else plain_edge
        number = f"{self.number:>{digits}}" if is_first else " " * digits
        parts = [("▌" if is_current else " ", "you"), (number, "you" if is_current else "faint"), edge, (" ", "")]
        if is_spoken(turn):
            label, style = (
                ("Sub", "agent")
                if turn.aside and turn.kind == "agent"
                else _LABELS.get(turn.role) or _LABELS[turn.kind]
            )
            return [*parts, (f"{label if is_first else '':{LABEL}}", style)]
        return [*parts, (("▸ " if self.is_folded else "▾ ") if is_first else "  ", "faint")]

    def _heading(self, highlighter: Highlighter | None) -> list[StyledText]:
        document = self._document
        head, tail = summary(self.turn, document.session.checkout, document.privacy)
        if not self.is_folded and not self.turn.call and head[0][0]:
            head = head[:1]
        if self.is_folded and self._hits and (count := len(self._hits.spans(self.turn.full_text[:LONGEST_SHOWN], 999))):
            tail += [(" ", ""), (count_of(count, "match", "matches"), "hit")]
        if self.number in document.subagents:
            tail.append((f"  ↵ {document.subagents[self.number]}", "agent"))
        line = line_of(*head)
        shown = row_parts(ScreenRow(line, 0, len(line.text)), highlighter)
        return [*fitted(shown, min(width_of(shown), self._room - width_of(tail))), *tail]

    def _remarks(self) -> list[ScreenRow]:
        document, call, lines = self._document, self.turn.call, []
        error = failure_line(call, document.privacy) if call and call.status == "failed" and self.is_folded else ""
        if trouble := document.troubles.get(self.number):
            severity = _severity(trouble)
            reason = error if trouble.kind == "failure" and error else trouble.reason
            line = line_of((trouble.kind, f"{severity} bold"), (f"  {reason}", severity), lead=("▲ ", severity))
            lines += list(wrap(line, self._room))[:2]
        flag = document.flags.get(self.number)
        if flag and document.flags.get(self.number - 1) is not flag:
            note = document.privacy.line(flag.note, 500) or "flagged"
            span = f"  ({flag.turns} turns)" if flag.turns > 1 else ""
            lines += wrap(line_of((note, "accent"), (span, "dim"), lead=("⚑ ", "accent bold")), self._room)
        return lines

    def _markers_after(self, previous: int) -> list[list[StyledText]]:
        session_map, turn = self._document.session_map, self.turn
        rules = []
        phase = phase_at(session_map.phases, self.number) if session_map.phases else None
        if phase and phase.first > previous:
            label = dotted(phase.name, one_line(presentable(phase.label), 60), "inferred" if phase.inferred else "")
            rules.append(self._rule("━", label, "agent" if phase.name == "brainstorm" else "good"))
        if turn.time and (day := _day(turn.time)) != _day(
            (previous and self._document.turn(previous).time) or turn.time
        ):
            rules.append(self._rule("─", day, "dim"))
        if turn.role == "compaction":
            rules.append(self._rule("┄", "context compacted", "warn"))
        if any(previous < first <= self.number <= last for first, last in session_map.abandoned):
            rules.append(self._rule("┄", "abandoned branch", "dim"))
        follows_talk = previous and session_map.kinds[previous - 1 : previous] != bytes([MACHINERY])
        is_set_off = previous and (rules or is_spoken(turn) or follows_talk)
        return [[], *rules] if is_set_off else rules

    def _rule(self, stroke: str, label: str, style: str) -> list[StyledText]:
        return [
            (f" {stroke * 2} ", style),
            (label, f"{style} bold"),
            (f" {stroke * (self._width - len(label) - 6)}", style),
        ]


def _severity(trouble: LocatedSignal) -> str:
    return "bad" if trouble.weight > 1 else "warn"


def _day(moment: float) -> str:
    local = time.localtime(moment)
    return time.strftime(f"%A {local.tm_mday} %B %Y", local)

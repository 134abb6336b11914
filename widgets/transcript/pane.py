"""The transcript pane: a cursor that moves by turn, folding, selection and the marks on the scrollbar."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence

from rich.segment import Segment
from textual import events
from textual.message import Message

from ...analysis.text.formatting import count_of, dotted
from ...history.index.summary import MACHINERY, PROMPT
from ...history.query.highlight import Highlighter
from ...history.saved.flags import Passage
from ..base.palette import StyledText, width_of
from ..base.pane import key
from .border_titles import footing, heading
from .scrollbar_marks import ScrollbarMarks
from .scroller import ScrollPosition, TurnScroller
from .turn_block import Document, TextPosition

_NEXT_PHASE = {"all": "brainstorm", "brainstorm": "implement", "implement": "all"}
_LONG_TURN_STEP = 3  # rows that j and k scroll within a turn that does not fit


class TranscriptPane(TurnScroller):
    BINDINGS = [
        key("space", "fold", "fold", show=True),
        key("enter", "enter", "open a subagent, or unfold", name="open"),
        key("v", "select(False)", "select", show=True, name="select_lines"),
        key("V", "select(True)", "select whole turns", name="select_turns"),
    ]

    class SubagentChosen(Message):
        pass

    def __init__(self) -> None:
        super().__init__("3 Transcript", "transcript")
        self.cursor = 1
        self.phase = "all"
        self.dialogue_only = False
        self.selection: tuple[ScrollPosition, ScrollPosition] | None = None  # where it started, and its moving end
        self.no_session_message = ""
        self._progress = ""
        self._by_turns = False
        self._pressed: ScrollPosition | None = None
        self._is_unplaced = False  # the cursor waits for a size, or for its turn's rows
        self._placed: tuple[int, ScrollPosition] | None = None  # the cursor and the top, as the last jump left them
        self._bookmark: tuple[int, TextPosition, int] | None = None  # the turn, text and line to keep in a resize
        self._opened_for_hit: int | None = None
        self._match: int | None = None  # which of the matching rows of the turn that was gone to; None is the best
        self._match_place: ScrollPosition | None = None
        self._ticks: ScrollbarMarks | None = None

    def show(
        self,
        document: Document | None,
        hits: Sequence[int],
        highlighter: Highlighter | None,
        number: int | None,
        direction: int = 0,
    ) -> None:
        """Another session, or the same one as it is now: then the place is kept, or the end followed."""
        before = self.document
        is_same = bool(before and document and before.session.key == document.session.key)
        was_at_end = is_same and bool(self.order) and self.cursor == self.order[-1] and not self.selection
        has_changed = not (before and document and is_same and before.session.revision == document.session.revision)
        self.document = document
        if not is_same:
            self.cursor, self.top, self.selection, self._opened_for_hit = 1, (1, 0), None, None
            self.toggled, self._is_unplaced, self._bookmark, self._pressed = set(), False, None, None
        self.hits, self.highlighter = hits, highlighter
        self._match_place = self._match_place if highlighter else None
        self._arrange(has_changed)
        if number:
            self.go_to(number, direction)
        elif was_at_end and has_changed and self.order and self.order[-1] != self.cursor:
            self.action_edge(1)

    def set_progress(self, progress: str) -> None:
        """For the border, in place of how far the cursor is through the hits."""
        self._progress = progress
        self.refresh()

    def go_to(self, number: int, direction: int = 0) -> None:
        """A hit unfolds, and scrolls to its best match, or to the first that is met in a direction."""
        if not self.document:
            return
        number = max(1, min(number, self.document.session.turns))
        if number not in self.order:
            self.phase, self.dialogue_only = "all", False
            self._arrange()
        self._refold()
        self.cursor, self.selection, self._match = number, None, {0: None, 1: 0, -1: -1}[direction]
        if self.highlighter and self.is_hit(number) and self.block(number).is_folded:
            self._opened_for_hit = number
            self.toggled ^= {number}
            self.forget_layout()
        self._place_cursor()

    def step_to(self, numbers: Iterable[int], direction: int) -> bool:
        """Go to the nearest of some turns in a direction, if there is one."""
        ahead = [number for number in numbers if (number - self.cursor) * direction > 0]
        if ahead:
            self.go_to(min(ahead) if direction > 0 else max(ahead))
        return bool(ahead)

    def step_to_match(self, direction: int) -> bool:
        """Go to the next row with a match in this turn, else to the next hit, if there is one."""
        rows, (number, row) = self._match_rows(), self._match_place or (0, 0)
        ahead = [at for at, each in enumerate(rows) if number == self.cursor and (each - row) * direction > 0]
        if ahead:
            self._match, self.selection = ahead[0 if direction > 0 else -1], None
            self._place_cursor()
        elif hits := [each for each in self.hits if (each - self.cursor) * direction > 0]:
            self.go_to(hits[0 if direction > 0 else -1], direction)
        return bool(ahead or hits)

    def _match_rows(self) -> list[int]:
        return self.block(self.cursor).match_rows if self.order else []

    def prompts(self) -> list[int]:
        kinds = self.document.session_map.kinds if self.document else b""
        return [number for number in self.order if kinds[number - 1] == PROMPT]

    def cycle_phase(self) -> None:
        self.phase = _NEXT_PHASE[self.phase]
        self._arrange()
        self._place_cursor()

    def toggle_dialogue(self) -> None:
        self.dialogue_only = not self.dialogue_only
        self._arrange()
        self._place_cursor()

    def passage(self) -> Passage | None:
        """The selection, else the turn under the cursor."""
        if not (self.document and self.order):
            return None
        session = self.document.session
        if not self.selection:
            return Passage(session, self.cursor, self.cursor)
        (first, first_row), (last, last_row) = sorted(self.selection)
        is_lines = first == last and not self._by_turns
        return Passage(session, first, last, self.block(first).excerpt(first_row, last_row) if is_lines else None)

    def clear_selection(self) -> None:
        self.selection = None
        self.repaint()

    def action_step(self, direction: int) -> None:
        if not self.order:
            return
        if self.selection:
            return self._extend(direction)
        block = self.block(self.cursor)
        edge = (self.cursor, block.height - 1 if direction > 0 else 0)
        if self.line_of(edge) is None and any(shown is block for shown, _ in self.screenful()):
            return super().scroll_rows(direction * _LONG_TURN_STEP)
        self.cursor = self.neighbour(self.cursor, direction) or self.cursor
        block = self.block(self.cursor)
        last = min(block.height, self.inner_height - 2) - 1
        self._bring_into_view((self.cursor, last if direction > 0 else block.height - 1 - last))

    def action_page(self, direction: int) -> None:
        before = self.top
        super().action_page(direction)
        if self.top == before:
            self.action_edge(direction)

    def action_edge(self, direction: int) -> None:
        if self.order:
            self.cursor, self.selection = self.order[-1 if direction > 0 else 0], None
            self.place_at((self.cursor, self.block(self.cursor).height - 1 if direction > 0 else 0), 0)

    def scroll_rows(self, rows: int) -> None:
        super().scroll_rows(rows)
        self._is_unplaced, self._bookmark = False, None
        shown = [block.number for block, row in self.screenful() if row >= block.first_row]
        if shown and not self.selection:
            self.cursor = max(shown[0], min(self.cursor, shown[-1]))

    def scroll_to_share(self, share: float) -> None:
        if self.order:
            self.top = self.order[round(share * (len(self.order) - 1))], 0
            self.scroll_rows(0)

    def action_fold(self) -> None:
        if self.order:
            y = self.line_of((self.cursor, 0))
            self.toggled ^= {self.cursor}
            self.selection = self._opened_for_hit = None
            self.forget_layout()
            self.place_at((self.cursor, 0), y or 0)
            self._bring_into_view((self.cursor, min(self.block(self.cursor).height, self.inner_height) - 1))

    def action_enter(self) -> None:
        if self.document and self.cursor in self.document.subagents:
            self.post_message(self.SubagentChosen())
        else:
            self.action_fold()

    def action_select(self, by_turns: bool) -> None:
        if not self.order:
            return
        block = self.block(self.cursor)
        if self.selection:  # start again from the moving end, or change the unit
            self.selection = self.selection if by_turns else (self.selection[1], self.selection[1])
        else:
            rows = [row for shown, row in self.screenful() if shown is block and row >= block.first_row]
            hit = self._match_place[1] if self._match_place and self._match_place[0] == self.cursor else None
            start = self.cursor, hit if hit in rows else min(rows, default=block.first_row)
            self.selection = start, start
        self._by_turns = by_turns
        self.repaint()

    def press_at(self, x: int, y: int) -> None:
        self._pressed = self._place_on_line(y)
        if self._pressed:
            self.cursor, self.selection, self._by_turns = self._pressed[0], None, False
            self.repaint()

    def drag_to(self, y: int) -> None:
        super().drag_to(y)
        if self._is_dragging_bar or not self._pressed:
            return
        if not 0 <= y < self.inner_height:
            super().scroll_rows(1 if y > 0 else -1)
        if (place := self._place_on_line(y)) and (self.selection or place != self._pressed):
            self.cursor, self.selection = place[0], (self._pressed, place)
            self.repaint()

    def on_click(self, event: events.Click) -> None:
        pressed, self._pressed = self._pressed, None  # a later click on the frame is not on that row
        if pressed and self.order and not self.selection and not self._is_dragging_bar:
            block = self.block(self.cursor)
            if event.chain == 2 and self.document and self.cursor in self.document.subagents:
                self.action_enter()
            elif pressed[1] == block.first_row and (block.is_folded or block.turn.kind not in ("human", "agent")):
                self.action_fold()

    def on_resize(self) -> None:
        if not self.order:
            self.adopt_width()
            return
        self._is_unplaced |= self._placed == (self.cursor, self.top) and self.is_hit(self.cursor)
        if not (self._is_unplaced or self._bookmark):
            shown = enumerate(self._screenful or self.screenful())
            y, row = next(((y, row) for y, (block, row) in shown if block.number == self.cursor), (0, 0))
            self._bookmark = self.cursor, self.block(self.cursor).spot_of(row), y
        if self.adopt_width():
            self.selection = self.selection if self._by_turns else None
        self.body_arrived(self.cursor)

    def body_arrived(self, number: int) -> None:
        if number != self.cursor:
            return
        bookmark, self._bookmark = self._bookmark, None
        if self._is_unplaced:
            self._place_cursor()
        elif bookmark and bookmark[0] == number:
            _, spot, y = bookmark
            self.place_at((number, self.block(number).row_of(spot)), min(y, self.inner_height * 2 // 3))
            self._bookmark = bookmark if self.is_waiting_for(number) else None

    def line_at(self, y: int) -> list[Segment]:
        if not (self.document and self.order):
            return self.message_line(y)
        palette, width, screenful = self.palette, self.inner_width - 1, self.screenful()
        line = palette.segments((), width)
        if y < len(screenful):
            block, row = screenful[y]
            is_current = block.number == self.cursor and row >= block.first_row
            if self.selection:  # the cursor's bar marks it, so that it reads without colour
                is_current = row >= block.first_row and self._is_selected(block.number, row)
            gutter, content, under = block.parts(row, is_current, self.highlighter)
            if is_current and (block.number, row) == self._match_place and block.height > 3:
                gutter = [("▶", "warn bold"), *gutter[1:]]
            wash = "selected" if self.selection else self.cursor_style if is_current else ""
            room = width - width_of(gutter)
            under = f"{under} {wash}" if wash == "selected" else f"{wash} {under}"
            line = palette.segments(gutter, width - room, wash) + palette.segments(content, room, under)
        if len(screenful) < self.inner_height:  # all is in view, so each mark can stand beside its turn
            mark = self._marks().of([block.number]) if y < len(screenful) and row == block.first_row else None
            return line + palette.segments([mark] if mark else [], 1)
        ticks = self._marks().by_line(self.order, self.inner_height)
        first, last = (bisect_left(self.order, screenful[at][0].number) for at in (0, -1))
        return line + self.scrollbar_cell(y, first, last - first + 1, len(self.order), ticks)

    def _arrange(self, text_changed: bool = False) -> None:
        """Work out which turns are shown, and keep the cursor and the view on them."""
        self.order, self._ticks, self.empty_message = (), None, self.no_session_message
        if self.document:
            session_map = self.document.session_map
            self.order = range(1, len(session_map.kinds) + 1)
            if self.phase != "all":
                self.order = session_map.turns_in_phases([self.phase])
            if self.dialogue_only:
                self.order = [number for number in self.order if session_map.kinds[number - 1] != MACHINERY]
            self.empty_message = (
                f"No {self.phase} turns here. Press p for the rest."
                if self.phase != "all"
                else "No dialogue here. Press t for the rest."
            )
        if self.order:
            self.cursor, top = (
                self.order[min(bisect_left(self.order, n), len(self.order) - 1)] for n in (self.cursor, self.top[0])
            )
            self.top = self.top if top == self.top[0] else (top, 0)
        if self.selection and not all(number in self.order for number, _ in self.selection):
            self.selection = None
        self.forget_layout(text_changed)

    def _refold(self) -> None:
        if self._opened_for_hit:
            self.toggled ^= {self._opened_for_hit}
            self._opened_for_hit = None
            self.forget_layout()

    def _place_cursor(self) -> None:
        if not self.order:
            return
        block, height = self.block(self.cursor), self.inner_height
        self._is_unplaced = not height or self.is_waiting_for(self.cursor)
        rows = block.match_rows
        row = rows[min(self._match, len(rows) - 1)] if rows and self._match is not None else block.best_row
        self._match_place = (self.cursor, row) if rows else None
        last = min(block.height - 1, row + height // 3)
        if self.line_of((self.cursor, 0)) is None or self.line_of((self.cursor, last)) is None:
            self.place_at((self.cursor, row), min(max(row + height // 4, height // 3), height * 2 // 3))
        self._placed, self._bookmark = (self.cursor, self.top), None
        self.repaint()

    def _bring_into_view(self, place: ScrollPosition) -> None:
        self.repaint()
        if self.line_of(place) is None:
            self.place_at(place, 0 if place < self.top else self.inner_height - 1)

    def _extend(self, direction: int) -> None:
        assert self.selection
        start, (number, row) = self.selection
        block = self.block(number)
        if number == start[0] and not self._by_turns and block.first_row <= row + direction < block.height:
            row += direction
        elif (following := self.neighbour(number, direction)) is not None:
            block = self.block(number := following)
            row = block.first_row if direction > 0 else block.height - 1
        self.cursor, self.selection = number, (start, (number, row))
        self._bring_into_view((number, row))

    def _is_selected(self, number: int, row: int) -> bool:
        if not self.selection:
            return False
        low, high = sorted(self.selection)
        return low[0] <= number <= high[0] if self._by_turns or low[0] != high[0] else low <= (number, row) <= high

    def _place_on_line(self, y: int) -> ScrollPosition | None:
        if not (screenful := self.screenful()):
            return None
        block, row = screenful[max(0, min(y, len(screenful) - 1))]
        return block.number, max(row, block.first_row)

    def _marks(self) -> ScrollbarMarks:
        assert self.document
        self._ticks = self._ticks or ScrollbarMarks(self.document, self.hits)
        return self._ticks

    def titles(self) -> tuple[str, list[StyledText]]:
        if not self.document:
            return "3 Transcript", []
        session = self.document.session
        views = (f"{self.phase} only" if self.phase != "all" else "", "dialogue only" if self.dialogue_only else "")
        hits = count_of(len(self.hits), "hit") if self.hits else ""
        if self.is_hit(self.cursor):
            hits = f"hit {bisect_left(self.hits, self.cursor) + 1:,} of {len(self.hits):,}"
        notes = [*views, self._progress or hits, f"turn {self.cursor:,} of {session.turns:,}"]
        if self.selection:
            (first, first_row), (last, last_row) = sorted(self.selection)
            is_lines = first == last and not self._by_turns
            size = count_of(last_row - first_row + 1, "line") if is_lines else count_of(last - first + 1, "turn")
            notes = [f"{size} selected", "j k extend", "v start here", "f flag", "esc"]
        tells_outcome = not self.has_focus or self.cursor == session.turns
        return (
            heading(session, self.document.privacy, self.inner_width - 4),
            footing(dotted(*notes), session.outcome if tells_outcome else None, self.inner_width - 7),
        )

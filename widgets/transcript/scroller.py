"""Scrolls through turns of unknown height, laying out only those on screen.

A place is a turn and a row within it, so there is never a count of all the rows to keep up.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice

from cachetools import LRUCache

from ...history.query.highlight import Highlighter
from ..base.pane import Pane
from ..base.styled_lines import line_of, wrap
from .turn_block import Document, TurnBlock, body_width
from .turn_body import Body, is_slow, lay_out, starts_folded

ScrollPosition = tuple[int, int]  # a turn's number, and a row of its block
BodyKey = tuple[int, int, bool]  # a turn's number, the width, and whether it is laid out whole
_BETWEEN_KEYS = 0.015  # seconds
_ROWS_KEPT = 60_000


class TurnScroller(Pane):
    def __init__(self, title: str, id: str) -> None:
        super().__init__(title, id)
        self.document: Document | None = None
        self.order: Sequence[int] = ()  # the turns shown
        self.top: ScrollPosition = (1, 0)
        self.highlighter: Highlighter | None = None
        self.hits: Sequence[int] = ()
        self.toggled: set[int] = set()  # folded or unfolded against their default
        self._blocks: LRUCache[int, TurnBlock] = LRUCache(400)
        self._bodies: LRUCache[BodyKey, Body] = LRUCache(
            _ROWS_KEPT, lambda body: min(_ROWS_KEPT // 2, len(body.rows) + 200)
        )
        self._in_progress: dict[BodyKey, object] = {}
        self._is_looking_ahead = False
        self._screenful: list[tuple[TurnBlock, int]] | None = None
        self._width = self._height = 0

    def forget_layout(self, text_too: bool = False) -> None:
        self._blocks.clear()
        if text_too:
            self._bodies.clear()
            self._in_progress.clear()
        self.repaint()

    def repaint(self) -> None:
        self._screenful = None
        self.refresh()
        if self.has_focus and not self._is_looking_ahead:
            self._is_looking_ahead = True
            self.set_timer(_BETWEEN_KEYS, self._look_ahead)

    def is_hit(self, number: int) -> bool:
        position = bisect_left(self.hits, number)
        return position < len(self.hits) and self.hits[position] == number

    def neighbour(self, number: int, direction: int) -> int | None:
        position = bisect_left(self.order, number + 1) if direction > 0 else bisect_left(self.order, number) - 1
        return self.order[position] if 0 <= position < len(self.order) else None

    def block(self, number: int) -> TurnBlock:
        assert self.document
        if number not in self._blocks:
            width, turn = self._width or 80, self.document.turn(number)
            is_folded = starts_folded(turn) != (number in self.toggled)
            body = None if is_folded else self._body(number, body_width(self.document, turn, width))
            hits = self.highlighter if self.is_hit(number) else None
            self._blocks[number] = TurnBlock(self.document, number, self.neighbour(number, -1) or 0, width, body, hits)
        return self._blocks[number]

    def screenful(self) -> list[tuple[TurnBlock, int]]:
        """The block and row on each line of the pane."""
        height = self.inner_height
        if self._screenful is None or height != self._height:  # a pane can be painted before it hears of its size
            self._screenful, self._height = list(islice(self._rows_from(self.top), height)), height
        return self._screenful

    def line_of(self, place: ScrollPosition) -> int | None:
        return next((y for y, (block, row) in enumerate(self.screenful()) if (block.number, row) == place), None)

    def shifted(self, place: ScrollPosition, rows: int) -> ScrollPosition:
        number, row = place[0], place[1] + rows
        while row < 0 and (earlier := self.neighbour(number, -1)):
            number, row = earlier, row + self.block(earlier).height
        while row >= (height := self.block(number).height) and (later := self.neighbour(number, 1)):
            number, row = later, row - height
        return number, max(0, min(row, self.block(number).height - 1))

    def place_at(self, place: ScrollPosition, y: int) -> None:
        """Scroll so that a place is on line `y`, as far as the transcript's ends allow."""
        self.top = self.shifted(place, -y)
        self.repaint()
        if (gap := self.inner_height - len(self.screenful())) > 0:
            self.top = self.shifted(self.top, -gap)
            self.repaint()

    def scroll_rows(self, rows: int) -> None:
        if self.order:
            self.place_at(self.top, -rows)

    def body_arrived(self, number: int) -> None:
        """A turn that was laid out in the background has its rows now."""

    def is_waiting_for(self, number: int) -> bool:
        return any(waiting == number for waiting, _, _ in self._in_progress)

    def adopt_width(self) -> bool:
        """Lay out for the pane's present width. Returns whether it had changed."""
        width = self.inner_width - 1
        if width <= 0 or width == self._width:
            return False
        self._width = width
        self.forget_layout()
        return True

    def _look_ahead(self) -> None:
        """Lay out the turns just out of sight, so that the next step need not."""
        self._is_looking_ahead = False
        if self.order and self.inner_height:
            self.shifted(self.top, 3 * self.inner_height // 2)
            self.shifted(self.top, -self.inner_height // 2)

    def _rows_from(self, place: ScrollPosition) -> Iterator[tuple[TurnBlock, int]]:
        number, first = place
        upcoming = number if self.order else None
        while upcoming:
            block = self.block(upcoming)
            yield from ((block, row) for row in range(min(first, block.height - 1), block.height))
            upcoming, first = self.neighbour(upcoming, 1), 0

    def _body(self, number: int, width: int) -> Body:
        assert self.document
        turn = self.document.turn(number)
        whole = bool(self.highlighter and turn.call and turn.call.edits) and self.is_hit(number)
        key = number, width, whole
        if key in self._bodies:
            return self._bodies[key]
        if not is_slow(turn):
            return self._keep(key, lay_out(turn, width, self.document.privacy, whole))
        if key not in self._in_progress:
            ticket, privacy = self._in_progress.setdefault(key, object()), self.document.privacy
            self._in_background(lambda: partial(self._take_body, key, ticket, lay_out(turn, width, privacy, whole)))
        return Body(list(wrap(line_of(("laying out…", "faint")), width)))

    def _take_body(self, key: BodyKey, ticket: object, body: Body) -> None:
        if self._in_progress.get(key) is ticket:
            del self._in_progress[key]
            self._keep(key, body)
            self.forget_layout()
            self.body_arrived(key[0])

    def _keep(self, key: BodyKey, body: Body) -> Body:
        self._bodies[key] = body
        if any(language for _, language in body.code):
            self._in_background(partial(self._colour, key, body))
        return body

    def _colour(self, key: BodyKey, body: Body) -> Callable[[], object]:
        from .syntax import colour

        for lines, language in body.code if key in self._bodies else ():
            colour(lines, language)
        return self.forget_layout

    def _in_background(self, work: Callable[[], Callable[[], object]]) -> None:
        """`work` runs on a thread, and returns what is then to be done on the UI's."""
        self.run_worker(lambda: self.call_later(work()), "layout", group="layout", description="", thread=True)

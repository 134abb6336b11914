"""A list that paints only the rows in view, however many it holds."""

from collections.abc import Sequence
from typing import Any, Generic, TypeVar

from rich.segment import Segment
from textual import events
from textual.message import Message

from .palette import StyledText
from .pane import Pane, key

T = TypeVar("T")


class RowList(Pane, Generic[T]):
    BINDINGS = [key("enter", "choose", "open", show=True, name="open")]
    row_height = 1
    header_height = 0

    class Event(Message):
        def __init__(self, source: "RowList[Any]") -> None:
            super().__init__()
            self.source = source

        @property
        def control(self) -> "RowList[Any]":
            return self.source

    class Moved(Event):
        """The user moved the cursor."""

    class Chosen(Event):
        pass

    class Scrolled(Event):
        pass

    def __init__(self, title: str = "", id: str | None = None) -> None:
        super().__init__(title, id)
        self.items: Sequence[T] = ()
        self.cursor = 0
        self.first = 0

    def row_parts(self, item: T, line: int, width: int) -> list[StyledText]:
        raise NotImplementedError

    def header_parts(self, width: int) -> list[StyledText]:
        return []

    @property
    def current(self) -> T | None:
        return self.items[self.cursor] if self.items else None

    @property
    def capacity(self) -> int:
        return max(1, (self.inner_height - self.header_height) // self.row_height)

    def show(self, items: Sequence[T], cursor: int = 0) -> None:
        self.items = items
        self.put_cursor(cursor)

    def put_cursor(self, position: int) -> None:
        """Move the cursor without telling anyone."""
        self.cursor = max(0, min(position, len(self.items) - 1))
        first = min(max(self.first, self.cursor - self.capacity + 1), self.cursor) if self.inner_height else 0
        self.put_first(first)

    def move_cursor(self, position: int) -> None:
        before = self.cursor
        self.put_cursor(position)
        if self.cursor != before:
            self.post_message(self.Moved(self))

    def action_step(self, direction: int) -> None:
        self.move_cursor(self.cursor + direction)

    def action_page(self, direction: int) -> None:
        self.move_cursor(self.cursor + direction * self.capacity)

    def action_edge(self, direction: int) -> None:
        self.move_cursor(len(self.items) * direction)

    def action_choose(self) -> None:
        if self.items:
            self.post_message(self.Chosen(self))

    def scroll_rows(self, rows: int) -> None:
        self.put_first(self.first + (max(1, abs(rows) // self.row_height) * (1 if rows > 0 else -1)))

    def scroll_to_share(self, share: float) -> None:
        self.put_first(round(share * (len(self.items) - self.capacity)))

    def press_at(self, x: int, y: int) -> None:
        position = self.first + (y - self.header_height) // self.row_height
        if y >= self.header_height and position < len(self.items):
            self.move_cursor(position)

    def on_click(self, event: events.Click) -> None:
        if event.chain == 2:
            self.action_choose()

    def on_resize(self) -> None:
        self.put_cursor(self.cursor)
        self.post_message(self.Scrolled(self))

    def line_at(self, y: int) -> list[Segment]:
        if not self.items:
            return self.message_line(y)
        width = self.inner_width - 2
        if y < self.header_height:
            return self.palette.segments([(" ", ""), *self.header_parts(width)], width + 2)
        offset, line = divmod(y - self.header_height, self.row_height)
        position = self.first + offset
        is_current = position == self.cursor
        parts = self.row_parts(self.items[position], line, width) if position < len(self.items) else []
        row = self.palette.segments(
            [("▌" if is_current else " ", "you"), *parts], width + 1, self.cursor_style if is_current else ""
        )
        return row + self.scrollbar_cell(y, self.first, self.capacity, len(self.items))

    def put_first(self, first: int) -> None:
        first = max(0, min(first, len(self.items) - self.capacity))
        if first != self.first:
            self.first = first
            self.post_message(self.Scrolled(self))
        self.refresh()

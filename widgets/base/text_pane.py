"""A pane of wrapped text that scrolls."""

from collections.abc import Sequence

from rich.segment import Segment

from ...history.query.highlight import Highlighter
from .pane import Pane
from .styled_lines import ScreenRow, StyledLine, row_parts, wrap


class TextPane(Pane):
    def __init__(self, title: str = "", lines: Sequence[StyledLine] = ()) -> None:
        super().__init__(title)
        self.lines = lines
        self.highlighter: Highlighter | None = None
        self._rows: list[ScreenRow] = []
        self._first = 0

    def show(self, lines: Sequence[StyledLine]) -> None:
        self.lines, self._first = lines, 0
        self.on_resize()

    def on_resize(self) -> None:
        lines = self.lines if self.inner_width else []
        self._rows = [row for line in lines for row in wrap(line, self.inner_width - 3)]
        self.scroll_rows(0)

    def scroll_rows(self, rows: int) -> None:
        self._first = max(0, min(self._first + rows, len(self._rows) - self.inner_height))
        self.refresh()

    def scroll_to_share(self, share: float) -> None:
        self.scroll_rows(round(share * (len(self._rows) - self.inner_height)) - self._first)

    def line_at(self, y: int) -> list[Segment]:
        row = self._rows[self._first + y] if self._first + y < len(self._rows) else None
        parts = [(" ", ""), *row_parts(row, self.highlighter)] if row else []
        text = self.palette.segments(parts, self.inner_width - 1, row.line.style if row else "")
        return text + self.scrollbar_cell(y, self._first, self.inner_height, len(self._rows))

"""The confusion heatmap."""

from textual.message import Message

from ..analysis.text.formatting import count_of, dotted
from ..history.heatmap.grid import Cell, Grid, GridRow
from ..history.heatmap.scan import Diagnosis
from .base.palette import StyledText, fitted, shade, spread
from .base.pane import key
from .base.row_list import RowList

_FIGURES = 14
_IN_SHORT: dict[Diagnosis | None, str] = {
    Diagnosis.NEEDS_SPEC: "write spec",
    Diagnosis.NEEDS_SPECIALIST: "specialist",
    Diagnosis.RECOVERS: "recovers",
}
_TRENDS: dict[str | None, StyledText] = {"rising": ("↗", "bad"), "falling": ("↘", "good"), "steady": ("→", "dim")}


class Heatmap(RowList[GridRow]):
    BINDINGS = [
        key("h,left", "column(-1)", "left", name="left"),
        key("l,right", "column(1)", "right", name="right"),
        key("m,space", "toggle_view", "by time / by session", show=True, name="heat_view"),
    ]
    header_height = 1
    spare_keys = ("next_hit", "flag", "export")

    class LayoutWanted(Message):
        """The view or the room for columns has changed."""

    def __init__(self) -> None:
        super().__init__("4 Confusion", "heatmap")
        self.grid = Grid("")
        self.column = 0
        self.by_session = False
        self._steps = (1, 2, 3, 4)  # the least score of each shade
        self._asked_for = self._longest_label = 0

    @property
    def cell(self) -> Cell | None:
        return self.current.cells[self.column] if self.current and self.current.cells else None

    @property
    def most_columns(self) -> int:
        width = self.inner_width or self.app.size.width - 2
        columns = max(4, (width - self._widest_label(width) - _FIGURES - self._remark_width(width) - 3) // 3)
        return min(columns, 20 if self.by_session else 40)

    def show_grid(self, grid: Grid) -> None:
        """Keeps the cursor on its row if that is still there, and otherwise starts on the first row's hottest cell."""
        labels = [row.label for row in grid.rows]
        is_kept = self.current and self.current.label in labels and grid.columns == self.grid.columns
        cursor = labels.index(self.current.label) if self.current and is_kept else 0
        self.grid, self._asked_for = grid, self.most_columns
        if not is_kept:
            scores = [cell.score for cell in grid.rows[0].cells] if grid.rows else [0]
            self.column = max(range(len(scores)), key=lambda column: (scores[column], column), default=0)
        self._longest_label = max(map(len, labels), default=0)
        top = max(8, round(grid.hottest * 0.6))
        self._steps = (1, max(3, top // 4), max(5, top // 2), top)
        self.show(grid.rows, cursor)

    def action_column(self, direction: int) -> None:
        self.column = max(0, min(self.column + direction, len(self.grid.columns) - 1))
        self.put_cursor(self.cursor)
        self.post_message(self.Moved(self))

    def action_toggle_view(self) -> None:
        self.by_session = not self.by_session
        self.post_message(self.LayoutWanted())

    def press_at(self, x: int, y: int) -> None:
        label, cell = self._widths()
        if 0 <= (column := (x - label - 2) // cell) < len(self.grid.columns):
            self.column = column
        super().press_at(x, y)
        self.action_column(0)

    def on_resize(self) -> None:
        if self.items and self.most_columns != self._asked_for:
            self.post_message(self.LayoutWanted())

    def header_parts(self, width: int) -> list[StyledText]:
        label, cell = self._widths()
        ruler = period = ""
        for position, whole in enumerate(self.grid.columns):
            short, _, within = whole.partition(" ")
            title = short if within == period and len(whole) >= cell else whole  # "Feb" after "Jan 2026"
            fits = position * cell + len(title) <= len(self.grid.columns) * cell + 1
            if fits and (not ruler or len(ruler) < position * cell):
                ruler, period = ruler.ljust(position * cell) + title, within
        ruler = ruler.ljust(len(self.grid.columns) * cell + 1)
        return [(" " * (label + 1) + ruler, "dim"), ("score  /100", "dim")]

    def row_parts(self, item: GridRow, line: int, width: int) -> list[StyledText]:
        label, cell_width = self._widths()
        name = item.label if self.by_session or len(item.label) <= label else "…" + item.label[1 - label :]
        parts = fitted([(name, "bold" if item.score else "dim")], label)
        cursor = self.column if item is self.current and self.has_focus else -2
        for position, cell in enumerate(item.cells):
            glyph, style = self._glyph(cell)
            parts += [("[" if position == cursor else "]" if position == cursor + 1 else " ", "you bold")]
            parts += [(glyph * (cell_width - 1), style)]
        parts += [("]" if cursor == len(item.cells) - 1 else " ", "you bold"), (f"{item.score:>6}", "bold")]
        parts += [(f"{item.rate:>6.1f} ", "dim"), _TRENDS.get(item.trend, (" ", ""))]
        remark = item.remark if width >= 100 else _IN_SHORT.get(item.diagnosis, "") if width >= 70 else ""
        style = "bad" if item.diagnosis and item.diagnosis.is_alarm else "dim"
        return spread([*parts, (f" {remark}", style)], [], width)

    def _glyph(self, cell: Cell) -> StyledText:
        if cell.incidents:
            return shade(sum(cell.score >= step for step in self._steps))
        return ("?", "dim") if cell.unknown else ("·", "faint") if cell.worked else (" ", "")

    def _remark_width(self, width: int) -> int:
        return 42 if width >= 110 else 11 if width >= 72 and not self.by_session else 0

    def _widest_label(self, width: int) -> int:
        return min(44 if self.by_session else 30, max(12, width // 4))

    def _widths(self) -> tuple[int, int]:
        """Of the labels, and of one column."""
        label = min(self._widest_label(self.inner_width), self._longest_label + 1)
        room = self.inner_width - label - _FIGURES - 3 - self._remark_width(self.inner_width)
        return label, max(3, min(7, room // max(1, len(self.grid.columns))))

    def titles(self) -> tuple[str, list[StyledText]]:
        title, row, cell = dotted("4 Confusion", self.grid.title), self.current, self.cell
        if row and cell and self.has_focus:
            found = f"{count_of(cell.corrections, 'correction')}, {cell.confusion} confusion"
            if not cell.incidents:
                found = "unknown" if cell.unknown else "no trouble" if cell.worked else "no work"
            title += f" · {self.grid.columns[self.column]}: {found}"
        if row and self.has_focus and self.inner_width < 102:
            return title, [(row.remark, "dim")]
        steps = [part for level, step in enumerate(self._steps, 1) for part in (shade(level), (f" {step}+  ", "dim"))]
        return title, [("· none  ", "dim"), *steps, ("? unknown", "dim")] if row else []

"""What the panes share: painting by line, a title, a message for when they are empty, and a scrollbar."""

from collections.abc import Mapping

from textual import events
from textual.binding import Binding
from textual.content import Content
from textual.strip import Strip
from textual.widget import Widget

from ..analysis.plain import one_line
from .lines import Line, wrap
from .palette import Palette, Part, palette_of

WHEEL_ROWS = 3


def key(
    keys: str, action: str, description: str, show: bool = False, name: str = "", more: str = "", priority: bool = False
) -> Binding:
    """A key, declared once: the footer, the help (`more` words) and the configuration's [keys] all come from this."""
    return Binding(keys, action, description, show, priority=priority, tooltip=more, id=name or action)


class Pane(Widget, can_focus=True):
    ALLOW_SELECT = False
    DEFAULT_CSS = """
    Pane {
        background: $background;
        border: round $foreground 25%;
        border-title-color: $foreground 70%;
        border-subtitle-color: $foreground 60%;
        &:focus { border: round $primary; border-title-color: $primary; border-title-style: bold; }
    }
    """
    BINDINGS = [
        key("j,down", "step(1)", "down", name="down"),
        key("k,up", "step(-1)", "up", name="up"),
        key("pagedown,ctrl+d", "page(1)", "a page down", name="page_down"),
        key("pageup,ctrl+u", "page(-1)", "a page up", name="page_up"),
        key("g,home", "edge(-1)", "to the top", name="top"),
        key("G,end", "edge(1)", "to the end", name="end"),
    ]

    def __init__(self, title: str = "", id: str | None = None) -> None:
        super().__init__(id=id)
        self.empty_message = ""
        self._titles: tuple[str, str] | None = None
        self._is_dragging_bar = False
        self.set_titles(title)

    @property
    def palette(self) -> Palette:
        return palette_of(self.app.current_theme)

    @property
    def cursor_style(self) -> str:
        return "cursor" if self.has_focus else "resting"

    def set_titles(self, title: str, subtitle: str = "") -> None:
        if self._titles != (title, subtitle):
            self._titles = title, subtitle
            # Content, since a plain string in a border would be read as markup.
            self.border_title = Content(one_line(title, 300))
            self.border_subtitle = Content(one_line(subtitle, 300)) if subtitle else None

    def action_step(self, direction: int) -> None:
        self.scroll_rows(direction)

    def action_page(self, direction: int) -> None:
        self.scroll_rows(direction * max(1, self.size.height - 2))

    def action_edge(self, direction: int) -> None:
        self.scroll_to_share(max(0, direction))

    def scroll_rows(self, rows: int) -> None:
        raise NotImplementedError

    def scroll_to_share(self, share: float) -> None:
        raise NotImplementedError

    def message_line(self, y: int) -> Strip:
        width = self.size.width
        rows = [row.text for text in self.empty_message.split("\n") for row in wrap(Line(text), width - 2)]
        y -= len(rows) < self.size.height
        return self.palette.strip([(f" {rows[y]}", "dim")] if 0 <= y < len(rows) else [], width)

    def scrollbar_cell(self, y: int, first: int, shown: int, total: int, ticks: Mapping[int, Part] = {}) -> Strip:
        """One row of the bar, for `shown` items from `first` out of `total`."""
        height = self.size.height
        top = min(first * height // max(total, 1), height - 1)
        length = max(1, round(shown * height / max(total, 1)))
        top = height - length if first + shown >= total else top
        in_thumb = shown < total and top <= y < top + length
        if y in ticks:
            return self.palette.strip([ticks[y]], 1, "selected" if in_thumb else "")
        return self.palette.strip([("┃", "dim")] if in_thumb else [], 1)

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        self.scroll_rows(WHEEL_ROWS)

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        self.scroll_rows(-WHEEL_ROWS)

    def on_mouse_down(self, event: events.MouseDown) -> None:
        if (offset := event.get_content_offset(self)) is None or event.button != 1:
            return
        self._is_dragging_bar = offset.x >= self.size.width - 1
        self.capture_mouse()
        if self._is_dragging_bar:
            self.drag_to(offset.y)
        else:
            self.press_at(offset.x, offset.y)

    def on_mouse_move(self, event: events.MouseMove) -> None:
        if self.app.mouse_captured is self:
            self.drag_to(event.get_content_offset_capture(self).y)

    def on_mouse_up(self) -> None:
        self.release_mouse()

    def press_at(self, x: int, y: int) -> None:
        """The left button went down on a cell of the content."""

    def drag_to(self, y: int) -> None:
        if self._is_dragging_bar:
            self.scroll_to_share(min(1, max(0, y / max(1, self.size.height - 1))))

    def on_focus(self) -> None:
        self.refresh()

    def on_blur(self) -> None:
        self.refresh()

"""Small questions asked over a screen."""

from collections.abc import Awaitable, Callable

from textual.app import ComposeResult
from textual.containers import Vertical
from textual.content import Content
from textual.screen import ModalScreen
from textual.widget import Widget
from textual.widgets import Static

from ....analysis.text.formatting import count_of
from ....analysis.text.privacy import Privacy
from ....history.base.errors import BadInput
from ....history.rules.file_edits import safe_line
from ....history.saved.flags import Flag
from ....widgets.base.bars import KeyBar, LineInput, TextBar
from ....widgets.base.pane import key


class Dialog(ModalScreen[None], inherit_bindings=False):
    DEFAULT_CSS = """
    Dialog {
        align: center middle;
        background: $background 50%;
        & > Vertical {
            width: 76; max-width: 100%; height: auto; padding: 0 1;
            background: $background; border: round $accent; border-title-style: bold;
        }
        Input, Input:focus { margin-top: 1; background: $foreground 12%; background-tint: 0%; }
    }
    """
    BINDINGS = [key("escape", "app.pop_screen", "cancel", show=True, name="back")]

    def __init__(self, title: str, about: str, *fields: Widget) -> None:
        super().__init__()
        self._box = Vertical(TextBar((about, "dim italic"), under=""), *fields)
        self._box.border_title = Content(title)

    def compose(self) -> ComposeResult:
        yield from (self._box, KeyBar())


class NoteInput(LineInput):
    BINDINGS = [key("enter", "screen.save", "save", show=True, name="save")]


class NoteDialog(Dialog):
    """Stays open if the note cannot be saved, so that its text is not lost."""

    def __init__(self, flag: Flag, privacy: Privacy, save: Callable[[str], Awaitable[None]]) -> None:
        self._shown_note, self._stored_note = privacy.for_storage.clean(flag.note), flag.note
        self._note = NoteInput(self._shown_note, "A note, if you like", compact=True, select_on_focus=False)
        self._note.cursor_blink = False
        self._save = save
        what = f"turn {flag.turn}" if flag.turns == 1 else f"{count_of(flag.turns, 'turn')} from {flag.turn}"
        super().__init__(f"⚑ Flag {what}", privacy.line(flag.text), self._note)

    def on_mount(self) -> None:
        self.set_focus(self._note)

    async def action_save(self) -> None:
        typed = self._note.value
        await self._save(self._stored_note if typed == self._shown_note else typed)
        self.app.pop_screen()


class RuleInput(LineInput):
    BINDINGS = [key("enter", "screen.save", "write it", show=True, name="save")]


class AdoptDialog(Dialog):
    """Shows the line exactly as it will be written, while it is edited. Stays open if it cannot be written."""

    DEFAULT_CSS = "AdoptDialog Static { margin-top: 1; } AdoptDialog #line { text-style: bold; }"

    def __init__(self, text: str, where: str, write: Callable[[str], Awaitable[None]]) -> None:
        self._words = RuleInput(text, "The rule, as one sentence", compact=True, select_on_focus=False)
        self._words.cursor_blink = False
        self._line, self._write = Static(id="line", markup=False), write
        about = "Edit it so that it stands alone."
        super().__init__("Adopt a rule", about, self._words, self._line, Static(where, markup=False))

    def on_mount(self) -> None:
        self.set_focus(self._words)
        self.on_input_changed()

    def on_input_changed(self) -> None:
        try:
            self._line.update(f"- {safe_line(self._words.value)}")
        except BadInput as error:
            self._line.update(str(error))

    async def action_save(self) -> None:
        await self._write(self._words.value)
        self.app.pop_screen()


class ConfirmDialog(Dialog):
    BINDINGS = [key("enter,y", "confirm", "remove", show=True, name="confirm")]

    def __init__(self, question: str, about: str, confirmed: Callable[[], Awaitable[None]]) -> None:
        super().__init__(question, about)
        self._confirmed = confirmed

    async def action_confirm(self) -> None:
        self.app.pop_screen()
        await self._confirmed()

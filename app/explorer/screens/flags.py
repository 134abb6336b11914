"""The list of flags."""

from functools import partial

from ....analysis.text.formatting import day_and_time, dotted, short_day
from ....history.saved.flags import Flag, place_of, remove_flag, save_flag
from ....history.saved.lessons import lesson_from_flag
from ....widgets.base.pane import key
from ....widgets.base.styled_lines import StyledLine, line_of
from ...answers.saved import flags_in, keep_lesson
from ..main.dialogs import ConfirmDialog, NoteDialog
from ..main.jobs import in_thread
from ..main.passage_actions import export
from ..main.transcript_controller import TurnPlace
from .list_screen import Item, ListScreen


class FlagsScreen(ListScreen[Flag]):
    BINDINGS = [
        key("f", "edit", "edit note", show=True, name="edit_note"),
        key("d,delete", "remove", "remove", show=True),
        key("e", "export", "export", show=True),
        key("E", "export_all", "export all", show=True, more="export all that are listed"),
        key("l", "save_lesson", "save as lesson", show=True),
    ]
    heading = "Flags"
    can_change = True
    nothing = "No flags here yet. Press f on a turn."

    def load(self) -> list[Item[Flag]]:
        return [self._item(flag) for flag in reversed(flags_in(self.run.history, self.main.lists.request.scope))]

    def describe(self, value: Flag) -> list[StyledLine]:
        facts = (value.speaker, value.agent, day_and_time(value.time) if value.time else "", value.phase)
        head = [line_of((self.line(value.title), "bold")), line_of((dotted(*facts), "dim"))]
        note = self.paragraph(value.note, "accent") if value.note else []
        return [*head, *self.section("Note", note), StyledLine(""), *self.paragraph(value.text, lead=("│ ", "faint"))]

    def places(self, value: Flag) -> list[TurnPlace]:
        place = place_of(self.run.cache, value)
        return [(place.session, place.first)] if place else []

    async def action_edit(self) -> None:
        if flag := await self.chosen():

            async def save(note: str) -> None:
                await in_thread(partial(save_flag, self.run.cache.data, flag, note))
                self._changed()

            await self.app.push_screen(NoteDialog(flag, self.run.privacy, save))

    async def action_remove(self) -> None:
        if flag := await self.chosen():

            async def remove() -> None:
                await in_thread(partial(remove_flag, self.run.cache.data, flag))
                self._changed()

            await self.app.push_screen(ConfirmDialog("Remove this flag?", self.line(flag.note or flag.text), remove))

    async def action_export(self) -> None:
        if flag := await self.chosen():
            await export(self.app, self.run, [flag])

    async def action_export_all(self) -> None:
        if await self.chosen():
            await export(self.app, self.run, [item.value for item in reversed(self.list.items)])

    async def action_save_lesson(self) -> None:
        if flag := await self.chosen():
            draft = lesson_from_flag(flag, self.run.privacy)
            self.say_saved(*await in_thread(partial(keep_lesson, self.run.history, draft)))

    def _changed(self) -> None:
        self.reload()
        self.main.reading.reload()

    def _item(self, flag: Flag) -> Item[Flag]:
        facts = dotted(short_day(flag.time or flag.created), flag.agent, self.line(flag.title))
        place = place_of(self.run.cache, flag)
        title = [("⚑ ", "accent"), (self.line(flag.note or flag.text), "bold" if flag.note else "")]
        right = (f"turn {place.first}", "dim") if place else ("log gone", "warn")
        return Item(flag, title, [(f"  {facts}", "dim")], [right], flag.text[:10_000])

"""The list of lessons."""

from functools import partial

from ....analysis.text.formatting import dotted, short_day
from ....history.query.parse import Query
from ....history.saved.lessons import Lesson, evidence_place, presentable_lesson, remove_lesson
from ....widgets.base.pane import key
from ....widgets.base.styled_lines import StyledLine, line_of
from ...answers.saved import lessons_in
from ..main.dialogs import ConfirmDialog
from ..main.jobs import in_thread
from ..main.transcript_controller import TurnPlace
from .list_screen import Item, ListScreen


class LessonsScreen(ListScreen[Lesson]):
    BINDINGS = [key("d,delete", "remove", "remove", show=True)]
    heading = "Lessons"
    takes_most_words = True
    nothing = "No lessons here yet. Press l on an insight (I) or a flag (F), or run `sondage lessons add`."

    def load(self) -> list[Item[Lesson]]:
        lessons = lessons_in(self.run.history, self.listing.scope, Query())
        return [_item(presentable_lesson(lesson, self.run.privacy)) for lesson in lessons]

    def describe(self, value: Lesson) -> list[StyledLine]:
        quotes = [line for each in value.evidence for line in (*self.quoted(each.text, 12), StyledLine(""))]
        return [
            line_of((value.title, "bold")),
            StyledLine(""),
            *self.paragraph(value.content),
            *self.section("Evidence", quotes),
        ]

    def places(self, value: Lesson) -> list[TurnPlace]:
        return [place for each in value.evidence if (place := evidence_place(self.run.cache, each))]

    async def action_remove(self) -> None:
        if lesson := await self.chosen():

            async def remove() -> None:
                await in_thread(partial(remove_lesson, self.run.cache.data, lesson.id))
                self.reload()

            await self.app.push_screen(ConfirmDialog("Remove this lesson?", lesson.title, remove))


def _item(lesson: Lesson) -> Item[Lesson]:
    facts = dotted(short_day(lesson.updated), lesson.category, *lesson.tags)
    importance = [("high ", "bad")] if lesson.importance == "high" else []
    right = [*importance, (f"#{lesson.id}", "dim")]
    return Item(lesson, [(lesson.title, "bold")], [(facts, "dim")], right, lesson.searched)

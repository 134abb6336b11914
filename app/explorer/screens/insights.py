"""Findings: recurring mistakes, repeated instructions, patterns, and what earlier reviews found."""

from collections.abc import Sequence
from functools import partial

from ....history.insights.findings import Finding
from ....history.saved.lessons import all_lessons, stored_as
from ....widgets.base.pane import key
from ....widgets.base.styled_lines import StyledLine, line_of
from ...answers.insights import findings_in, keep_finding
from ..main.jobs import in_thread
from ..main.transcript_controller import TurnPlace
from .list_screen import Item, ListScreen


class InsightsScreen(ListScreen[Finding]):
    BINDINGS = [key("l", "save_lesson", "save as lesson", show=True)]
    heading = "Insights"
    is_about_the_hits = True
    nothing = "Nothing recurs in these sessions yet."
    nowhere = "This rests on whole sessions. S lists them by agent and by model."

    def load(self) -> list[Item[Finding]]:
        cache, listing = self.run.cache, self.listing
        about = listing.sessions if self.main.lists.request.text else None
        lessons = [] if cache.data_problem else all_lessons(cache.data)
        return [
            Item(
                each,
                [(self.line(each.title), "bold")],
                [(each.kind, "accent"), (f"  {self.line(each.lesson or each.pattern)}", "dim")],
                [("saved", "good")] if each.draft and stored_as(each.draft, lessons) else [],
                f"{each.pattern}\n{each.lesson}",
            )
            for each in findings_in(self.run.history, listing.scope, about, with_leads=True)
        ]

    def describe(self, value: Finding) -> list[StyledLine]:
        head = [line_of((self.line(value.title), "bold")), StyledLine(""), *self.paragraph(value.pattern)]
        advice = self.section("Lesson", self.paragraph(value.lesson) if value.lesson else ())
        return [*head, *advice, *self.evidence(value.evidence)]

    def places(self, value: Finding) -> Sequence[TurnPlace]:
        return value.evidence

    async def action_save_lesson(self) -> None:
        if (finding := await self.chosen()) and (item := self.list.current):
            self.say_saved(*await in_thread(partial(keep_finding, self.run.history, finding)))
            item.right = [("saved", "good")]
            self.list.refresh()

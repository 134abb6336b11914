"""Findings: recurring mistakes, repeated instructions, patterns, and what earlier reviews found."""

from functools import partial
from itertools import groupby

from ....analysis.text.formatting import compact, count_of, dotted, short_day
from ....history.insights.activity import Activities
from ....history.insights.comparisons import Comparison, compare
from ....history.insights.finding_kinds import Finding, watched_patterns
from ....history.insights.findings import gather_findings, save_finding, stored_lessons
from ....history.review.findings import ReviewFinding, cached_reviews, save_review_finding
from ....widgets.base.pane import key
from ....widgets.base.styled_lines import StyledLine, line_of
from ..main.jobs import in_thread
from ..main.transcript_controller import TurnPlace
from .list_screen import Item, ListScreen

Insight = Finding | ReviewFinding | list[Comparison]


class InsightsScreen(ListScreen[Insight]):
    BINDINGS = [key("l", "save_lesson", "save as lesson", show=True)]
    heading = "Insights"
    is_about_the_hits = True
    nothing = "Nothing recurs in these sessions yet."
    nowhere = "This rests on whole sessions. S lists them by agent and by model."

    def load(self) -> list[Item[Insight]]:
        cache, listing = self.run.cache, self.listing
        about = set(listing.sessions) if self.main.lists.request.text else None
        reviewed = [each for each in cached_reviews(cache, listing.scope) if about is None or each.session in about]
        stored = stored_lessons(cache) if not cache.data_problem else {}
        activities = Activities(cache, listing.scope, about)
        items: list[Item[Insight]] = [
            Item(
                each,
                [(self.line(each.title), "bold")],
                [(each.kind, "accent"), (f"  {self.line(each.lesson)}", "dim")],
                [("saved", "good")] if each.key in stored else [],
                each.detail,
            )
            for each in (*gather_findings(cache, listing.scope, about), *watched_patterns(activities))
        ]
        items += [
            Item(each, [(each.what, "bold")], [("Review", "accent"), (f"  {each.title}", "dim")], [], each.advice)
            for each in reviewed
        ]
        for work, group in groupby(compare(activities), lambda each: each.work):
            rows = list(group)
            facts = [("Comparison", "accent"), (f"  {self.line(', '.join(map(_worker, rows)))}", "dim")]
            items.append(Item(rows, [(f"Agents and models on the same work: {work}", "bold")], facts))
        return items

    def describe(self, value: Insight) -> list[StyledLine]:
        if isinstance(value, list):
            sections = (self.section(self.line(_worker(each)), [StyledLine(_figures(each))]) for each in value)
            return [line_of((value[0].work.capitalize(), "bold")), *(line for each in sections for line in each)]
        if isinstance(value, Finding):
            title, about, lesson = value.title, value.pattern, value.lesson
        else:
            title, lesson = value.what, value.advice
            about = f"{value.title}, in the review by {value.reviewer} on {short_day(value.created)}."
        advice = self.section("Lesson", self.paragraph(lesson) if lesson else ())
        return [
            line_of((self.line(title), "bold")),
            StyledLine(""),
            *self.paragraph(about),
            *advice,
            *self.evidence(self.places(value)),
        ]

    def places(self, value: Insight) -> list[TurnPlace]:
        if isinstance(value, list):
            return []
        return list(value.evidence) if isinstance(value, Finding) else [(value.session, turn) for turn in value.turns]

    async def action_save_lesson(self) -> None:
        cache, mask, value = self.run.cache, self.run.mask, await self.chosen()
        if isinstance(value, Finding):
            lesson, was_there = await in_thread(partial(save_finding, cache, value, mask))
        elif isinstance(value, list):
            return self.notify("A comparison holds no lesson to save.")
        elif value:
            lesson, was_there = await in_thread(partial(save_review_finding, cache, value, mask))
        else:
            return
        if self.list.current:
            self.list.current.right = [("saved", "good")]
            self.list.refresh()
        quoted = count_of(len(lesson.evidence), "quoted turn")
        self.notify(f"{'Already saved' if was_there else 'Saved'} as lesson {lesson.id}, with {quoted}. L lists them.")


def _worker(row: Comparison) -> str:
    return " ".join(filter(None, (row.agent, row.model)))


def _figures(row: Comparison) -> str:
    figures = [count_of(row.sessions, "session") + (" (too few to judge)" if row.is_small_sample else "")]
    figures += [] if row.success_rate is None else [f"{row.success_rate:.0%} of known outcomes are successes"]
    figures += [] if row.failed_steps is None else [f"{row.failed_steps:.1%} of steps failed"]
    figures += [f"{row.corrections} corrections a session"]
    figures += [] if row.output_tokens is None else [f"{compact(row.output_tokens)} tokens out at the median"]
    return dotted(*figures)

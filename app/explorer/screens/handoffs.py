"""The handoffs, and the decisions from them and from dialogue."""

from ....analysis.text.formatting import day_and_time, dotted, short_day
from ....history.decisions.decisions import Decision
from ....history.decisions.handoffs import current_handoff, session_of
from ....history.query.parse import Query
from ....parsers.handoffs.reader import Handoff
from ....widgets.base.styled_lines import StyledLine, line_of
from ...answers.handoffs import decisions_made, handoffs_in
from ..main.transcript_controller import TurnPlace
from .list_screen import Item, ListScreen


def _bullets(texts: tuple[str, ...]) -> list[StyledLine]:
    return [StyledLine(" ".join(text.split()), lead=("• ", "dim")) for text in texts]


class HandoffsScreen(ListScreen[Handoff]):
    heading = "Handoffs"
    nothing = "No handoffs. They are read from thoughts/shared/handoffs/ and thoughts/ledgers/ in a project."
    nowhere = "This handoff names no session that is on disk."
    takes_the_words = True

    def load(self) -> list[Item[Handoff]]:
        handoffs = handoffs_in(self.run.history, self.listing.scope)
        latest = current_handoff(handoffs)
        return [
            Item(
                each,
                [(self.line(each.goal or each.title), "bold")],
                [(self.line(dotted(short_day(each.time), each.stream, each.problem or each.kind)), "dim")],
                [("where we were", "you")] if each is latest else [(self.line(each.status or "", limit=20), "dim")],
                each.text,
            )
            for each in handoffs
        ]

    def describe(self, value: Handoff) -> list[StyledLine]:
        facts = (value.stream, day_and_time(value.time), value.status, value.outcome, value.branch)
        lines = [line_of((self.line(value.title), "bold")), line_of((self.line(dotted(*facts)), "dim"))]
        for title, text in (("Cannot be read", value.problem), ("Goal", value.goal), ("Now", value.now)):
            lines += self.section(title, self.paragraph(text) if text else ())
        decided = tuple(f"{each.choice} ({each.reason})" if each.reason else each.choice for each in value.decisions)
        lists = {
            "Next": value.next,
            "Blockers": value.blockers,
            "Open questions": value.questions,
            "Decisions": decided,
        }
        for title, texts in (lists | {"Done": value.done, "Learnt": value.learnings}).items():
            lines += self.section(title, _bullets(texts))
        session = session_of(self.run.cache.catalog, value)
        lines += self.section("Session", [StyledLine(f"↵ {session.shown_title(self.run.privacy)}")] if session else ())
        path = StyledLine(self.line(value.path, limit=1000))
        return lines + self.section("File", [path, *self.quoted(value.text, 400)])

    def places(self, value: Handoff) -> list[TurnPlace]:
        session = session_of(self.run.cache.catalog, value)
        return [(session, session.turns)] if session else []


class DecisionsScreen(ListScreen[Decision]):
    heading = "Decisions"
    nothing = "No decisions were found in these sessions or their handoffs."
    takes_the_words = True

    def load(self) -> list[Item[Decision]]:
        return [
            Item(
                each,
                [(each.headline, "bold")],
                [(dotted(short_day(each.time), each.overruled_by and "overruled", each.origin, each.reason), "dim")],
                more_words=each.searched,
            )
            for each in decisions_made(self.run.history, self.listing.scope, Query())
        ]

    def describe(self, value: Decision) -> list[StyledLine]:
        source = [StyledLine(self.line(f"{value.path}:{value.line}", limit=1000))] if value.kind == "handoff" else []
        return [
            line_of((value.headline, "bold")),
            line_of((f"{day_and_time(value.time)} · {value.origin}", "dim")),
            *self.section("Instead of", _bullets(value.alternatives)),
            *self.section("Reason", [StyledLine(value.reason)] if value.reason else ()),
            *self.section("Overruled by", [StyledLine(value.overruled_by)] if value.overruled_by else ()),
            *self.section("File", source),
            *self.evidence(self.places(value) if value.turn else ()),
        ]

    def places(self, value: Decision) -> list[TurnPlace]:
        return [(value.session, value.turn or value.session.turns)] if value.session else []

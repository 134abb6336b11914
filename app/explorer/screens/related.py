"""The sessions that are related to the open one."""

from ....analysis.text.formatting import count_of, day_and_time, dotted, short_day
from ....history.index.summary import PROMPT, Session
from ....history.sessions.scope import Scope
from ....widgets.base.styled_lines import StyledLine, line_of
from ...answers.related import related_sessions
from ..main.screen import MainScreen
from ..main.transcript_controller import TurnPlace
from .list_screen import Item, ListScreen

Relation = tuple[Session, str]


class RelatedScreen(ListScreen[Relation]):
    heading = "Related"
    nothing = "No other session shares this one's files or topic."

    def __init__(self, main: MainScreen, earlier: "RelatedScreen | None" = None) -> None:
        super().__init__(main, earlier)
        self.origin: Session | None = earlier.origin if earlier else main.reading.session

    def on_mount(self) -> None:
        session = self.origin
        status = f"to {session.shown_title(self.run.privacy)}" if session else ""
        self.call_next(self.filter_bar.show_status, [(status, "dim")])

    def load(self) -> list[Item[Relation]]:
        session = self.origin
        return [
            Item(
                (other, reason),
                [(other.shown_title(self.run.privacy), "bold")],
                [(reason, "dim")],
                [(f"{short_day(other.ended)} · {other.agent}", "dim")],
            )
            for other, reason in (related_sessions(self.run.history, Scope(), session)[:30] if session else ())
        ]

    def describe(self, value: Relation) -> list[StyledLine]:
        (session, reason), cache = value, self.run.cache
        project, turns = cache.catalog.project_name(session.project), count_of(session.turns, "turn")
        opening = cache.turn(session, cache.session_map(session).kinds.find(PROMPT) + 1)
        return [
            line_of((session.shown_title(self.run.privacy), "bold")),
            line_of((dotted(project, session.agent, day_and_time(session.ended), turns), "dim")),
            *self.section("In common", map(StyledLine, reason.split("; "))),
            *self.section("It began", self.quoted(opening.text, 12) if opening else ()),
        ]

    def places(self, value: Relation) -> list[TurnPlace]:
        return [(value[0], 1)]

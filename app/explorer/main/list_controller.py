"""Turns the filter bar's text into the projects and sessions that are listed."""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib import import_module
from itertools import takewhile
from typing import TYPE_CHECKING

from msgspec import Struct, field
from msgspec.structs import replace
from textual.message import Message

from ....analysis.text.formatting import count_of
from ....analysis.text.sanitise import one_line
from ....history.base.errors import Abandoned, IndexDamaged, SondageError
from ....history.decisions.handoffs import matching_handoffs
from ....history.index.summary import Session
from ....history.query.parse import Query, parse_query
from ....history.search.listing import Key, Listing, SessionRow, SortOrder, build_listing
from ....history.search.result import SearchResult
from ....history.sessions.scope import Scope
from ....widgets.base.palette import StyledText
from ....widgets.lists import ProjectList, SessionList
from ...answers.handoffs import handoffs_in
from ...answers.search import Mode, search_turns
from ...context.run import Run
from .jobs import PAUSE, Latest

if TYPE_CHECKING:
    from ....parsers.handoffs.reader import Handoff

_SNIPPET_TIME = 0.005  # seconds
_A_FRAME = 0.012  # seconds for which the other snippets wait, or they would slow the painting of their own list
_HANDOFFS_KEPT = 60  # seconds before their folders are looked through again for a count


class ListRequest(Struct, frozen=True):
    scope: Scope
    text: str = ""
    order: SortOrder | None = None  # None is by relevance when there are hits, and otherwise by recency
    by_meaning: bool = False
    expanded: frozenset[Key] = frozenset()


class ListResult(Struct):
    request: ListRequest
    listing: Listing = field(default_factory=Listing)
    order: SortOrder = "recency"
    mistake: str = ""  # why the text is no query


class ListingChanged(Message):
    def __init__(self, is_new: bool) -> None:
        """It is new unless only the index or the unfolded rows changed."""
        super().__init__()
        self.is_new = is_new


class StatusChanged(Message):
    """The filter bar has something else to say: progress, a mistake or a count."""


class ListController:
    def __init__(self, run: Run, projects: ProjectList, sessions: SessionList, scope: Scope) -> None:
        self._run, self._projects, self._sessions = run, projects, sessions
        self.request = ListRequest(scope)
        self.answer = ListResult(self.request)
        self.mistake = ""
        self.embedding: float | None = None  # how far it has come, while it runs
        self.job, self._snippets = Latest(sessions), Latest(sessions)
        self._counting, self._loading = Latest(sessions), Latest(sessions)
        self.handoffs = 0  # that hold the words
        self._handoffs: tuple[Scope | None, float, list[Handoff]] = None, 0, []
        self._ranker = ThreadPoolExecutor(1)
        self._searched: tuple[object, SearchResult] | None = None

    @property
    def listing(self) -> Listing:
        return self.answer.listing

    @property
    def words(self) -> str:
        """The query without its filters."""
        words = self.listing.search.query.words if self.listing.search else ()
        return " ".join(f'"{word.text}"' if word.quoted else word.text for word in words)

    def scope_name(self, with_text: bool) -> str:
        request, catalog = self.answer.request, self._run.cache.catalog
        name = "all projects" if request.scope.project is None else catalog.project_name(request.scope.project)
        return f"{name} · {one_line(request.text, 40)}" if request.text and with_text else name

    def ask(self, **changes: object) -> None:
        """With no changes, answers the same request from the index as it is now."""
        self.request = replace(self.request, **changes)
        self.job.start(partial(self._work_out, self.request), self._show)

    def get_ready(self) -> None:
        """Load what searching needs while the fingers are still on their way to the first letter."""

        def load() -> None:
            import_module("rapidfuzz.process")
            self._run.privacy.clean("token")
            self._run.cache.vocabulary()

        self._loading.start(load, lambda _: None)

    def answer_now(self) -> None:
        self._show(self._work_out(self.request))

    def choose_project(self, path: str | None) -> None:
        self.ask(scope=replace(self.request.scope, project=path, folder=None))

    def cycle_order(self) -> None:
        orders: list[SortOrder] = ["recency", "score", "relevance"] if self.listing.search else ["recency", "score"]
        self.ask(order=orders[(orders.index(self.answer.order) + 1) % len(orders)])

    def position_of(self, session: Session | None) -> int | None:
        return self.listing.rows.position_of(session.key) if session else None

    def point_at(self, session: Session) -> None:
        if (position := self.position_of(session)) is not None:
            self._sessions.put_cursor(position)

    def describe_rows_in_view(self) -> None:
        if rows := [row for row in self._rows_near(self._sessions.first, self.listing) if row.snippet is None]:
            work = partial(
                self.listing.describe, self._run.cache, rows, self._sessions.snippet_width, self._run.privacy
            )
            self._snippets.start(work, lambda _: self._sessions.put_first(self._sessions.first), _A_FRAME)

    def status(self) -> list[StyledText]:
        listed = len(self.listing.mains)
        if self.mistake:
            return [(self.mistake, "bad")]
        if self.embedding is not None:
            return [(f"embedding {self.embedding:.0%}", "warn")]
        if self.request.by_meaning and not self.answer.request.by_meaning:
            return [("loading the model", "warn")]
        parts: list[StyledText] = [("by meaning", "accent")] if self.request.by_meaning else []
        if search := self.listing.search:
            found = f"{count_of(search.total, 'hit')} in {count_of(listed, 'session')}" if listed else "no hits"
            parts.append((found, "you" if listed else "warn"))
        return [*parts, (f"{count_of(self.handoffs, 'handoff')} (H)", "agent")] if self.handoffs else parts

    def _work_out(self, request: ListRequest) -> ListResult:
        try:
            query = parse_query(request.text)
            search = self._search(query, request) if query.picks_turns else None
        except IndexDamaged:
            raise
        except SondageError as error:
            return ListResult(request, mistake=str(error))
        finally:
            self.embedding = None
        order = request.order or "relevance"
        order = "recency" if order == "relevance" and not search else order
        listing = build_listing(self._run.cache, request.scope, query, order, request.expanded, search)
        if request.by_meaning and query.words and not listing.projects[0].sessions and not query.filters:
            listing.why_empty = "No turn holds those words, and none is close to them in meaning."
        rows = _for_a_moment(self._rows_near(0, listing)[: self._sessions.capacity])
        listing.describe(self._run.cache, rows, self._sessions.snippet_width, self._run.privacy)
        return ListResult(request, listing, order)

    def _search(self, query: Query, request: ListRequest) -> SearchResult:
        """Raises Abandoned if newer text came before it was done."""

        def is_stale() -> bool:
            return (self.request.text, self.request.by_meaning) != (request.text, request.by_meaning)

        def report(done: int, total: int) -> None:
            if is_stale():
                raise Abandoned
            self.embedding = done / total
            self._sessions.post_message(StatusChanged())

        key = query, request.scope, request.by_meaning, self._run.cache.catalog
        if self._searched and self._searched[0] == key and not query.has("is", "flagged"):
            return self._searched[1]
        mode: Mode = "hybrid" if request.by_meaning else "lexical"
        search = search_turns(self._run.history, request.scope, query, mode, report, is_stale, self._ranker.submit)
        self._searched = key, search
        return search

    def _count_handoffs(self) -> int:
        scope, now = self.listing.scope, time.monotonic()
        if self._handoffs[0] != scope or now > self._handoffs[1]:
            self._handoffs = scope, now + _HANDOFFS_KEPT, handoffs_in(self._run.history, scope)
        return len(matching_handoffs(self._handoffs[2], parse_query(self.words)))

    def _show_handoffs(self, count: int) -> None:
        self.handoffs = count if self.words else 0
        self._sessions.post_message(StatusChanged())

    def _rows_near(self, first: int, listing: Listing) -> list[SessionRow]:
        return listing.rows[first : first + self._sessions.capacity + 4] if listing.search else []

    def _show(self, answer: ListResult) -> None:
        self.mistake = answer.mistake
        if answer.mistake:  # most often a filter that is half typed: the lists stay as they are
            self._sessions.post_message(StatusChanged())
            return
        before, self.answer, sessions = self.answer.request, answer, self._sessions
        listing, request = answer.listing, answer.request
        is_new = replace(before, expanded=request.expanded) != request
        has_cleared = bool(before.text) and replace(before, text="") == request
        current = sessions.current.session if sessions.current else None
        wanted = current if has_cleared or not is_new else listing.best and listing.best[0]
        paths = [row.path for row in listing.projects]
        chosen = self.request.scope.project
        self._projects.show(listing.projects, paths.index(chosen) if chosen in paths else 0)
        sessions.highlighter = listing.search.highlighter if listing.search else None
        sessions.row_height, sessions.empty_message = 3 if listing.search else 2, listing.why_empty
        sessions.first = 0 if is_new else sessions.first
        is_resorted = before.order != request.order
        sessions.show(listing.rows, 0 if is_resorted else self.position_of(wanted) or 0)
        sessions.set_titles("2 Sessions", f"{len(listing.mains):,} by {answer.order}" if listing.mains else "")
        self.describe_rows_in_view()
        self.handoffs = 0 if is_new else self.handoffs
        if self.words:
            self._counting.start(self._count_handoffs, self._show_handoffs, PAUSE)
        sessions.post_message(ListingChanged(is_new and not (has_cleared and current)))


def _for_a_moment(rows: list[SessionRow]) -> Iterator[SessionRow]:
    """A snippet from a huge turn must not hold up the list: those that are left over follow it."""
    deadline = time.monotonic() + _SNIPPET_TIME
    return takewhile(lambda _: time.monotonic() < deadline, rows)

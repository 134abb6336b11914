"""What the explorer's lists hold for a query: projects, sessions, and why there may be none."""

from collections.abc import Collection, Iterable, Sequence
from operator import attrgetter
from typing import TYPE_CHECKING, Literal

from msgspec import Struct
from msgspec.structs import replace

from ..analysis.wording import count_of
from .cache import SessionCache
from .catalog import Catalog
from .query import Query
from .records import Session
from .scope import Scope

if TYPE_CHECKING:
    from .search import Search

Order = Literal["recency", "score", "relevance"]
Key = tuple[str, str]
_RANKED_HITS = 300
_TITLE_LIKENESS = 85


class ProjectRow(Struct, gc=False):
    path: str | None  # None is every project
    name: str
    sessions: int = 0
    hits: int = 0
    turns: int = 0
    score: int = 0
    with_results: int = 0  # sessions whose format records them

    @property
    def rate(self) -> float | None:
        """Its score in 100 turns, or None if that cannot be known."""
        return 100 * self.score / max(50, self.turns) if self.score or self.with_results or not self.sessions else None


class SessionRow(Struct, eq=False, gc=False):
    session: Session
    depth: int = 0
    subagents: Sequence[Session] = ()
    project: str = ""  # named only in a list of several projects
    hits: int = 0  # its subagents' too
    best_turn: int | None = None
    snippet: str | None = None  # None until it has been worked out


class Listing(Struct):
    scope: Scope = Scope()
    projects: list[ProjectRow] = []
    rows: list[SessionRow] = []
    count: int = 0  # of the rows that are not subagents'
    search: "Search | None" = None
    best: tuple[Session, int] | None = None
    why_empty: str = ""

    @property
    def sessions(self) -> list[Session]:
        """Those in the rows, with all their subagents."""
        return [each for row in self.rows if not row.depth for each in (row.session, *row.subagents)]

    def describe(self, rows: Iterable[SessionRow], width: int, mask: bool) -> None:
        """Work out the best hit and its snippet, for rows that are about to be seen."""
        for row in rows:
            if self.search and row.snippet is None:
                row.best_turn = row.best_turn or next((hit.turn for hit in self.search.best(1, [row.session])), None)
                turn = self.search.cache.turn(row.session, row.best_turn) if row.best_turn else None
                row.snippet = (
                    self.search.snippet(turn, width, mask) if turn else "in a subagent" if row.hits else "in the title"
                )


def build_listing(
    cache: SessionCache, scope: Scope, query: Query, order: Order, expanded: Collection[Key], search: "Search | None"
) -> Listing:
    """`search` has run the query over `scope`, if the query picks turns."""
    catalog, asked = cache.catalog, scope
    scope = query.narrow(scope)
    anywhere = replace(scope, project=None, folder=None)
    own_hits, root_sids = search.counts_in(anywhere) if search else {}, catalog.root_sids
    hits = dict.fromkeys(_titled(catalog, query) if search else catalog.names_to_match, 0)
    if anywhere != Scope() or query.filters:
        allowed = catalog.sids_in(anywhere)
        hits = {sid: 0 for sid in hits if sid in allowed and query.admits(catalog.by_sid[sid])}
    for sid, count in own_hits.items():
        if root := root_sids.get(sid):
            hits[root] = hits.get(root, 0) + count
    best = [hit for hit in search.best(_RANKED_HITS) if hit.session.sid in root_sids] if search else []
    best_turns = {hit.session.sid: hit.turn for hit in reversed(best)}
    within = catalog.sids_in(Scope(scope.project, scope.folder))
    listed = [each for each in catalog.sessions if each.sid in hits and each.sid in within]
    if order == "score":
        listed = sorted(listed, key=lambda each: -each.score)
    elif order == "relevance":
        ranks = {root_sids[hit.session.sid]: rank - len(best) for rank, hit in reversed(list(enumerate(best)))}
        listed = sorted(listed, key=lambda each: (ranks.get(each.sid, 0), -hits[each.sid]))
    listing = Listing(scope, _project_rows(catalog, hits, scope.project), count=len(listed), search=search)
    listing.best = (best[0].session, best[0].turn) if best else None
    names = {project.path: project.name for project in catalog.projects} if scope.project is None else {}
    rows, families = listing.rows, catalog.families
    for session in listed:
        sid, family = session.sid, families.get(session.sid, ())
        rows.append(
            SessionRow(session, 0, family, names.get(session.project or "", ""), hits[sid], best_turns.get(sid))
        )
        for child in family:
            if child.sid in own_hits or (expanded and session.key in expanded):
                rows.append(SessionRow(child, 1, (), "", own_hits.get(child.sid, 0), best_turns.get(child.sid)))
    if not rows:
        listing.why_empty = _why_empty(cache, asked, query, listing, search)
    return listing


def _project_rows(catalog: Catalog, hits: dict[int, int], chosen: str | None) -> list[ProjectRow]:
    rows, everywhere = [], ProjectRow(None, "All")
    for project in catalog.projects:
        row = ProjectRow(project.path, project.name)
        for session in project.sessions:
            if session.sid in hits:
                row.sessions += 1
                row.hits += hits[session.sid]
                row.turns += session.turns
                row.score += session.score if session.strip else 0
                row.with_results += session.records_results
        if row.sessions or row.path == chosen:
            rows.append(row)
    for name in ("sessions", "hits", "turns", "score", "with_results"):
        setattr(everywhere, name, sum(map(attrgetter(name), rows)))
    if chosen is not None and all(row.path != chosen for row in rows):
        rows.append(ProjectRow(chosen, catalog.project_name(chosen)))
    return [everywhere, *rows]


def _titled(catalog: Catalog, query: Query) -> Iterable[int]:
    """The main sessions whose title and project hold every word, or failing that something like it."""
    if not query.words or replace(query, words=()).picks_turns or any(len(word.text) < 3 for word in query.words):
        return ()
    names = catalog.names_to_match
    for word in query.words:
        text = word.text.lower()
        found = {sid: name for sid, name in names.items() if text in name}
        if not found and not word.quoted and text.isalpha() and len(text) >= 6:
            from rapidfuzz import fuzz, process

            alike = process.extract(text, names, scorer=fuzz.partial_ratio, score_cutoff=_TITLE_LIKENESS, limit=None)
            found = {sid: name for name, _, sid in alike if len(name) >= len(text)}
        names = found
    return names


def _why_empty(cache: SessionCache, scope: Scope, query: Query, listing: Listing, search: "Search | None") -> str:
    everywhere = listing.projects[0]
    if everywhere.sessions:
        found = count_of(everywhere.hits, "hit") if everywhere.hits else count_of(everywhere.sessions, "session")
        return f"Nothing here, but {found} in other projects."
    if search is None:
        return "No session passes the filters." if query.filters or scope != Scope() else "No sessions."
    from .search import Search

    if query.filters and query.words and (total := Search(cache, Query(query.words), Scope()).total):
        return f"Nothing, but {count_of(total, 'hit')} without the filters."
    if not query.words:
        return "No turn passes the filters."
    if missing := search.unknown_words():
        return f"No turn holds {' or '.join(f'“{word}”' for word in missing)}, or anything like it."
    return "Each word occurs, but never all in one turn. Try fewer." if len(query.words) > 1 else "No turn holds that."

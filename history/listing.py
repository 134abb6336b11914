"""What the explorer's lists hold for a query: projects, sessions, and why there may be none."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable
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


class ProjectRow(Struct):
    path: str | None  # None is every project
    name: str
    sessions: int
    hits: int
    rate: float | None  # score in 100 turns; None where no results are recorded


class SessionRow(Struct, eq=False):
    session: Session
    depth: int = 0
    subagents: int = 0
    project: str = ""  # named only in a list of several projects
    hits: int = 0  # its subagents' too
    best_turn: int | None = None
    snippet: str | None = None  # None until it has been worked out


class Listing(Struct):
    scope: Scope = Scope()
    projects: list[ProjectRow] = []
    rows: list[SessionRow] = []
    sessions: list[Session] = []  # those in the rows, with all their subagents
    search: "Search | None" = None
    best: tuple[Session, int] | None = None
    why_empty: str = ""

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
    roots = [each for project in catalog.projects for each in project.sessions]
    if anywhere != Scope() or query.filters:
        roots = [each for each in roots if anywhere.holds(each) and query.admits(each)]
    own_hits = search.counts_in(anywhere) if search else {}
    hits: Counter[int] = Counter()
    for sid, count in own_hits.items():
        if session := catalog.by_sid.get(sid):
            hits[catalog.root(session).sid] += count
    if search:
        titled = _titled(catalog, roots, query)
        roots = [each for each in roots if each.sid in hits or each.sid in titled]
    best = search.best(_RANKED_HITS) if search else []
    best_turns = {hit.session.sid: hit.turn for hit in reversed(best)}
    ranks = {catalog.root(hit.session).sid: rank for rank, hit in reversed(list(enumerate(best)))}
    sort_keys: dict[Order, Callable[[Session], tuple[float, ...]]] = {
        "recency": lambda each: (-each.ended,),
        "score": lambda each: (-each.score, -each.ended),
        "relevance": lambda each: (ranks.get(each.sid, len(best)), -hits[each.sid], -each.ended),
    }
    listing = Listing(scope, _project_rows(catalog, roots, hits, scope.project), search=search)
    listing.best = (best[0].session, best[0].turn) if best else None
    for session in sorted(roots if scope.project is None else filter(scope.holds, roots), key=sort_keys[order]):
        family = catalog.descendants(session)
        project = catalog.project_name(session.project) if scope.project is None else ""
        listing.rows.append(
            SessionRow(session, 0, len(family), project, hits[session.sid], best_turns.get(session.sid))
        )
        listing.sessions += (session, *family)
        for child in family:
            if session.key in expanded or child.sid in own_hits:
                listing.rows.append(SessionRow(child, 1, 0, "", own_hits.get(child.sid, 0), best_turns.get(child.sid)))
    if not listing.rows:
        listing.why_empty = _why_empty(cache, asked, query, listing, search)
    return listing


def _project_rows(catalog: Catalog, roots: list[Session], hits: Counter[int], chosen: str | None) -> list[ProjectRow]:
    groups: dict[str, list[Session]] = defaultdict(list)
    for session in roots:
        groups[session.project or ""].append(session)
    paths = [project.path for project in catalog.projects if project.path in groups]
    paths += [chosen] if chosen is not None and chosen not in groups else []

    def row(path: str | None, name: str, sessions: list[Session]) -> ProjectRow:
        rate = 100 * sum(each.score for each in sessions) / max(50, sum(each.turns for each in sessions))
        is_known = rate or not sessions or any(each.records_results for each in sessions)
        return ProjectRow(
            path, name, len(sessions), sum(hits[each.sid] for each in sessions), rate if is_known else None
        )

    return [row(None, "All", roots), *(row(path, catalog.project_name(path), groups[path]) for path in paths)]


def _titled(catalog: Catalog, sessions: list[Session], query: Query) -> set[int]:
    """The sessions whose title and project hold every word, give or take a typo."""
    if not query.words or replace(query, words=()).picks_turns or any(len(word.text) < 3 for word in query.words):
        return set()
    from rapidfuzz import fuzz, process

    names = {each.sid: f"{each.title} {catalog.project_name(each.project)}".lower() for each in sessions}
    for word in query.words:
        text = word.text.lower()
        if word.quoted or not text.isalpha() or len(text) < 6:
            names = {sid: name for sid, name in names.items() if text in name}
        else:
            found = process.extract(text, names, scorer=fuzz.partial_ratio, score_cutoff=_TITLE_LIKENESS, limit=None)
            names = {sid: name for name, _, sid in found if len(name) >= len(text)}
    return set(names)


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

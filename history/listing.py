"""What the explorer's lists hold for a query: projects, sessions, and why there may be none."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Literal, overload

from msgspec import Struct, field
from msgspec.structs import replace

from ..analysis.wording import count_of
from .cache import SessionCache
from .catalog import Catalog
from .listing_tables import tables_of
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
    rate: float | None  # of all its sessions, whatever the query


class SessionRow(Struct, eq=False):
    session: Session
    depth: int = 0
    subagents: int = 0
    project: str = ""  # named only in a list of several projects
    hits: int = 0  # its subagents' too
    best_turn: int | None = None
    snippet: str | None = None  # None until it has been worked out


class SessionRows(Sequence[SessionRow]):
    """Each row is made when it is first looked at: a keystroke may list tens of thousands."""

    def __init__(
        self, catalog: Catalog, sids: list[int], hits: Mapping[int, int], best_turns: Mapping[int, int], is_mixed: bool
    ) -> None:
        self.sids, self.catalog, self.tables = sids, catalog, tables_of(catalog)
        self._hits, self._best_turns, self._is_mixed = hits, best_turns, is_mixed
        self._made: dict[int, SessionRow] = {}

    def __len__(self) -> int:
        return len(self.sids)

    @overload
    def __getitem__(self, at: int) -> SessionRow: ...

    @overload
    def __getitem__(self, at: slice) -> list[SessionRow]: ...

    def __getitem__(self, at: int | slice) -> SessionRow | list[SessionRow]:
        return list(map(self._row, self.sids[at])) if isinstance(at, slice) else self._row(self.sids[at])

    def position_of(self, key: Key) -> int | None:
        """The row of a session, else of the one that it is folded under."""
        session = self.catalog.by_key.get(key)
        wanted = (session.sid, self.tables.roots[session.sid]) if session else ()
        return next((self.sids.index(sid) for sid in wanted if sid in self.sids), None)

    def _row(self, sid: int) -> SessionRow:
        if sid not in self._made:
            session, is_main = self.catalog.by_sid[sid], self.tables.roots[sid] == sid
            project = self.catalog.project_name(session.project) if self._is_mixed and is_main else ""
            subagents, hits = len(self.tables.families.get(sid, ())), self._hits.get(sid, 0)
            self._made[sid] = SessionRow(session, int(not is_main), subagents, project, hits, self._best_turns.get(sid))
        return self._made[sid]


class Listing(Struct):
    scope: Scope = Scope()
    projects: list[ProjectRow] = []
    rows: SessionRows = field(default_factory=lambda: SessionRows(Catalog(), [], {}, {}, False))
    mains: list[int] = []  # the sids of the rows that are not subagents'
    search: "Search | None" = None
    best: tuple[Session, int] | None = None
    why_empty: str = ""

    @property
    def sessions(self) -> list[Session]:
        """Those in the rows, with all their subagents."""
        by_sid, families = self.rows.catalog.by_sid, self.rows.tables.families
        return [each for sid in self.mains for each in (by_sid[sid], *families.get(sid, ()))]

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
    catalog, asked = search.catalog if search else cache.catalog, scope
    scope, tables = query.narrow(scope), tables_of(catalog)
    anywhere = replace(scope, project=None, folder=None)
    hits = dict.fromkeys(_titled(tables.names, query) if search else tables.projects, 0)
    if anywhere != Scope() or query.filters:
        allowed = catalog.sids_in(anywhere)
        hits = {sid: 0 for sid in hits if sid in allowed and query.admits(catalog.by_sid[sid])}
    own_hits, unfolded = search.counts_in(anywhere) if search else {}, defaultdict(list)
    for sid, count in own_hits.items():
        root = tables.roots[sid]
        hits[root] = hits.get(root, 0) + count
        if root != sid:
            unfolded[root].append(sid)
    for session in filter(None, map(catalog.by_key.get, expanded)):
        unfolded[session.sid] = [each.sid for each in tables.families.get(session.sid, ())]
    best = search.best(_RANKED_HITS) if search else []
    within = catalog.sids_in(Scope(scope.project, scope.folder))
    mains = sorted(hits if scope.project is None else filter(within.__contains__, hits), key=tables.recency.__getitem__)
    if order == "score":
        mains.sort(key=lambda sid: -catalog.by_sid[sid].score)
    elif order == "relevance":
        mains.sort(key=hits.__getitem__, reverse=True)
        leading = [root for hit in best if (root := tables.roots[hit.session.sid]) in within]
        mains = list(dict.fromkeys(leading + mains))
    sids = []
    for sid in mains:
        sids.append(sid)
        if sid in unfolded:
            sids += unfolded[sid]
    best_turns = {hit.session.sid: hit.turn for hit in reversed(best)}
    rows = SessionRows(catalog, sids, own_hits | hits, best_turns, scope.project is None)
    listing = Listing(scope, _project_rows(catalog, hits, scope.project), rows, mains, search)
    listing.best = (best[0].session, best[0].turn) if best else None
    listing.why_empty = "" if sids else _why_empty(cache, asked, query, listing, search)
    return listing


def _project_rows(catalog: Catalog, hits: dict[int, int], chosen: str | None) -> list[ProjectRow]:
    tables = tables_of(catalog)
    homes = list(map(tables.projects.get, hits))
    sessions, found = Counter(homes), defaultdict[str | None, int](int)
    for path, count in zip(homes, hits.values(), strict=True):
        found[path] += count
    names = {each.path: each.name for each in catalog.projects if each.path in sessions or each.path == chosen}
    if chosen is not None:
        names.setdefault(chosen, catalog.project_name(chosen))
    rows = [
        ProjectRow(path, name, sessions[path], found[path], tables.rates.get(path, 0)) for path, name in names.items()
    ]
    return [ProjectRow(None, "All", len(hits), sum(hits.values()), tables.rates[None]), *rows]


def _titled(names: dict[int, str], query: Query) -> Iterable[int]:
    """The main sessions whose title and project hold every word, or failing that something like it."""
    if not query.words or replace(query, words=()).picks_turns or any(len(word.text) < 3 for word in query.words):
        return ()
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

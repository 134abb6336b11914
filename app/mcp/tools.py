"""The tools that agents call. Each docstring and signature goes into every agent's context, so they stay short."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from ...analysis.text.redaction import presentable
from ...history.base.errors import BadInput
from ...history.base.repositories import is_home_or_above, locate
from ...history.decisions.decisions import find_decisions
from ...history.decisions.handoffs import current_handoff, matching_handoffs
from ...history.heatmap.scan import scan_sessions
from ...history.heatmap.subsystem_file import IN_PROJECT
from ...history.heatmap.subsystem_map import SubsystemMaps
from ...history.index.summary import Session
from ...history.query.parse import parse_query
from ...history.saved import lessons
from ...history.saved.lesson_export import lesson_json
from ...history.search.excerpts import Excerpt, ExcerptReader, found_at
from ...history.sessions.scope import Scope
from ..answers.handoffs import decision_json, handoff_hit_json, handoff_json, handoffs_of, search_handoffs
from ..answers.sessions import Json, hit_json, nearby_turn_json, scan_json, scope_json, session_json, turn_json
from ..context.run import Run
from .paging import ROWS_ROOM, fitted, mapped, opening, page, size_of, within

NonNegative = Annotated[int, Field(ge=0)]
Limit = Annotated[int, Field(ge=1)]
LessonCategory = Literal["learning", "error", "pattern"]

_LISTED = ("id", "agent", "title", "project", "branch", "started", "ended", "turns", "prompts", "score", "outcome")
_WHOLE_TURN = 'extract(session="ID:TURN") gives a turn whole.'
_WHOLE_FILE = "The file at `path` has it whole."
_FEW = 3  # handoffs, and decisions, beside a search's hits
_MOST_CHARACTERS, _MOST_HITS, _MOST_AROUND, _MOST_EVIDENCE = 12_000, 10, 3, 20


def search(
    run: Run, query: str, any_word: bool = False, limit: Limit = 10, offset: NonNegative = 0, all_projects: bool = False
) -> Json:
    """Find turns of past coding-agent sessions, and handoffs, that hold every word; best first. Give two or three
    distinctive words, not a sentence; typos and fragments match. Also takes "a phrase" and the filters
    from:human|agent, tool:NAME, file:PATH, is:failed, agent:NAME, branch:NAME, days:N, since:YYYY-MM-DD.
    Pass a hit's address to `context`."""
    found = run.search(query, run.scope(widen=False), any_word=any_word)
    hits = page(
        "hits",
        found.best(),
        lambda hit: _safe(run, hit_json(each, run.mask)) if (each := found_at(found, hit, mask=run.mask)) else {},
        offset,
        limit,
        _WHOLE_TURN,
        ROWS_ROOM - 3000,
    )
    written, decided = ([], []) if offset else search_handoffs(run, found.query, found.scope)
    if written:
        rows = {
            "handoffs": [handoff_hit_json(run.cache.catalog, each) for each in written[:_FEW]],
            "decisions": [decision_json(each) for each in decided[:_FEW]],
        }
        hits |= {name: [fitted(_safe(run, row), 1000, _WHOLE_FILE) for row in some] for name, some in rows.items()}
    if written[_FEW:] or decided[_FEW:]:
        hits["more_written"] = "`handoffs` and `decisions` list the rest for the same query."
    return _scoped(found.scope, hits, is_empty=not found.total and not written)


def context(
    run: Run,
    session: str,
    query: str = "",
    turns: Limit = 3,
    around: NonNegative = 1,
    max_chars: Limit = 6000,
    all_projects: bool = False,
) -> Json:
    """Read a little of one session: the turn at an address (session="ID:TURN"), or its best `turns` for a query,
    each with `around` turns of dialogue on either side."""
    named, number = _place(run, session)
    budget = max(10, min(max_chars, _MOST_CHARACTERS))
    found = run.search(query, Scope(only=named.key)) if query else None
    reading = ExcerptReader(run.cache, named, run.mask, run.scrub)
    while True:  # a character can take several bytes
        excerpts = reading.context(found, number, min(turns, _MOST_HITS), min(around, _MOST_AROUND), budget)
        rows = [_safe(run, nearby_turn_json(each)) for each in excerpts]
        if size_of(rows) <= ROWS_ROOM or budget < 100:
            break
        budget = budget * 2 // 3
    total = found.counts.get(named.sid, 0) if found else None
    advice = [f"Some turns were cut. {_WHOLE_TURN}"] * any(each.cut for each in excerpts)
    if total and total > sum(each.is_hit for each in excerpts):
        advice.append(f"{total} turns match: `extract` with this query and tools=true pages through them.")
    reply = _about(run, named) | {"total_hits": total, "turns": rows, "truncated": bool(advice)}
    return reply | ({"more": " ".join(advice)} if advice else {})


def extract(
    run: Run,
    session: str,
    phase: Literal["all", "brainstorm", "implement"] = "all",
    query: str = "",
    tools: bool = False,
    from_turn: NonNegative = 1,
    from_char: NonNegative = 0,
    all_projects: bool = False,
) -> Json:
    """Read a session's dialogue in order, a page at a time; or one turn whole (session="ID:TURN"). `brainstorm` is the
    discussion before the work. `query` keeps matching turns; `tools` adds tool calls. Long: try `context` first."""
    named, number = _place(run, session)
    reading = ExcerptReader(run.cache, named, run.mask, run.scrub)
    if number:
        excerpts: Iterator[Excerpt] = iter(reading.around(number, 0, 0))
    else:
        numbers = run.search(query, Scope(only=named.key)).turns_in(named) if query else range(1, named.turns + 1)
        excerpts = reading.dialogue(phase, tools, [each for each in numbers if each >= from_turn])
    rows: list[Json] = []
    room = ROWS_ROOM
    for excerpt in excerpts:
        start = 0 if rows else from_char
        row = _safe(run, turn_json(excerpt))
        text = row["text"][start:]
        row["text"] = opening(text, ROWS_ROOM - 500)
        room -= size_of(row) + 1
        is_full = bool(rows) and room < 0
        rows += [] if is_full else [row]
        if is_full or row["text"] != text:
            rest = f"from_turn={excerpt.number}, from_char={0 if is_full else start + len(row['text'])}"
            return _about(run, named) | {"turns": rows, "truncated": True, "more": f"Call again with {rest}."}
    return _about(run, named) | {"turns": rows, "truncated": False}


def list_sessions(
    run: Run, filters: str = "", limit: Limit = 20, offset: NonNegative = 0, all_projects: bool = False
) -> Json:
    """List past sessions, newest first. `filters` takes agent:NAME, branch:NAME, days:N, since:DATE, until:DATE,
    outcome:success|partial|failure and is:hot (much trouble)."""
    query = parse_query(filters)
    if query.picks_turns:
        raise BadInput("`filters` only narrows sessions. For words, tools or files, call `search`.")
    scope = query.narrow(run.scope(widen=False))
    sessions = [each for each in run.cache.catalog.select(scope) if query.admits(each)]

    def row_of(session: Session) -> Json:
        whole = session_json(session, run.mask)
        return _safe(run, {key: whole[key] for key in _LISTED})

    return _scoped(scope, page("sessions", sessions, row_of, offset, limit, "`sondage list --json` has it whole."))


def remember(
    run: Run,
    title: str,
    content: str,
    tags: tuple[str, ...] = (),
    category: LessonCategory = "learning",
    importance: Literal["normal", "high"] = "normal",
    evidence: tuple[str, ...] = (),
    all_projects: bool = False,
) -> Json:
    """Store a lesson for later sessions: something hard-won that the code does not show. `evidence` takes addresses
    (ID:TURN), whose text is kept with it. It belongs to this project; all_projects makes it apply everywhere."""
    if len(evidence) > _MOST_EVIDENCE:
        raise BadInput(f"`evidence` takes at most {_MOST_EVIDENCE} addresses. Nothing was saved.")
    quoted = []
    for address in evidence:
        session, turn = _place(run, address)
        if turn is None:
            raise BadInput(f"`evidence` needs a turn too, as in {run.address(session, 1)}. Nothing was saved.")
        quoted.append(lessons.evidence_from(run.cache, session, turn, run.mask))
    data, project = run.cache.data, run.scope(widen=False).project
    visible = {each.id for each in lessons.recall_lessons(data, project=project)}
    similar = [each for each in lessons.similar_lessons(data, title, content) if each.id in visible][:_FEW]
    lesson = lessons.add_lesson(
        data,
        title,
        content,
        tags=tags,
        category=category,
        importance=importance,
        project=None if not project or is_home_or_above(project) else project,
        evidence=quoted,
        source="agent",
        mask=run.mask,
    )
    alike = [{"id": each.id, "title": each.title} for each in similar]
    return _safe(run, {"id": lesson.id, "title": lesson.title, "project": lesson.project, "similar": alike})


def recall(
    run: Run,
    query: str = "",
    tags: tuple[str, ...] = (),
    category: LessonCategory | None = None,
    limit: Limit = 10,
    offset: NonNegative = 0,
    all_projects: bool = False,
) -> Json:
    """Find stored lessons, best first; with no query, the important and the new first. Any of the tags will do."""
    scope = Scope(run.scope(widen=False).project)
    found = lessons.recall_lessons(run.cache.data, query, tags=tags, category=category, project=scope.project)
    advice = "`sondage lessons export` prints lessons whole."
    rows = page(
        "lessons", found, lambda each: _safe(run, lesson_json(run.cache, each, run.mask)), offset, limit, advice
    )
    return _scoped(scope, rows)


def hotspots(
    run: Run, days: NonNegative = 0, limit: Limit = 5, offset: NonNegative = 0, all_projects: bool = False
) -> Json:
    """Where agents keep going wrong here: subsystems and sessions ranked by failures and the person's corrections,
    with examples. Worth a look before changing a part that you do not know. days=0 is all time."""
    scope = parse_query(f"days:{days}" if days else "").narrow(run.scope(widen=False))
    own_file = Path(locate(run.folder)[1]) / IN_PROJECT
    maps = SubsystemMaps(run.cache, own_file if scope.project is not None and own_file.is_file() else None)
    scan = scan_json(scan_sessions(maps, run.cache.catalog.select(scope, subagents=True), scope), 0, 0, run.mask)
    troubled = [each for each in scan["subsystems"] if each["score"]]
    advice = "`sondage scan --json` has it whole."
    reply = page("subsystems", troubled, lambda row: _safe(run, row), offset, limit, advice)
    worst = within((fitted(_safe(run, row), 1000, advice) for row in scan["session_hotspots"][:limit]), 3000)
    reply |= {"sessions_scanned": scan["sessions_scanned"], "session_hotspots": worst}
    if len(worst) < len(scan["session_hotspots"]):
        reply["more_sessions"] = 'These are the worst. list(filters="is:hot") pages through the hot sessions.'
    return _scoped(scope, reply, is_empty=not scan["sessions_scanned"])


def handoffs(
    run: Run, now: bool = False, query: str = "", limit: Limit = 5, offset: NonNegative = 0, all_projects: bool = False
) -> Json:
    """Handoffs and ledgers under thoughts/, newest first: goal, item in progress, next steps, open questions.
    now=true gives only the latest, to answer "where were we?"."""
    words = parse_query(query)
    scope = words.narrow(run.scope(widen=False))
    found = matching_handoffs(handoffs_of(run, scope), words)
    if now:
        found = [current] if (current := current_handoff(found)) else []
    catalog = run.cache.catalog
    rows = page("handoffs", found, lambda each: _safe(run, handoff_json(catalog, each)), offset, limit, _WHOLE_FILE)
    return _scoped(scope, rows)


def decisions(
    run: Run, query: str = "", limit: Limit = 10, offset: NonNegative = 0, all_projects: bool = False
) -> Json:
    """What was already decided, with alternatives, reason and source: from handoffs, approved plans, answered
    questions and stated choices. Check before reopening a design question. A later decision may overrule one."""
    scope = run.scope(widen=False)
    found = find_decisions(run.cache, scope, handoffs_of(run, scope), query, run.mask)
    advice = "Its `source` has it whole."
    return _scoped(scope, page("decisions", found, lambda each: _safe(run, decision_json(each)), offset, limit, advice))


def _safe(run: Run, row: Json) -> Json:
    """Paths, branches and names can hold a secret too."""
    safe: Json = mapped(row, lambda text: run.scrub(presentable(text, run.mask)))
    return safe


def _scoped(scope: Scope, reply: Json, is_empty: bool | None = None) -> Json:
    if scope.project is not None and (not reply["total"] if is_empty is None else is_empty):
        reply["hint"] = "Nothing in this project. all_projects=true looks in the user's other projects too."
    return {"scope": scope_json(scope)} | reply


def _about(run: Run, session: Session) -> Json:
    return {"session": session.id, "title": session.shown_title(run.mask), "total_turns": session.turns}


def _place(run: Run, address: str) -> tuple[Session, int | None]:
    """As `Run.place`, but no answer and no error tells anything about another project's sessions."""
    catalog, scope = run.cache.catalog, run.scope(widen=False)
    if scope.project is None:
        return run.place(address)
    here = Scope(scope.project, scope.folder)
    own = [each for each in catalog.sessions if here.holds(each) or here.holds(catalog.root(each))]
    return run.place(address, lambda name: _named_among(own, name))


def _named_among(own: list[Session], name: str) -> Session:
    found = [each for each in own if name in (each.id, each.path)] or [each for each in own if each.id.startswith(name)]
    if not name or not found:
        raise BadInput(f"No session of this project matches {name!r}. For another project's, pass all_projects=true.")
    if len(found) > 1:
        raise BadInput(f"{name!r} matches {len(found)} sessions, such as {', '.join(each.id for each in found[:5])}.")
    return found[0]

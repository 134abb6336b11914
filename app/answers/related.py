"""The sessions that worked on the same files as a given one, or talked about the same things."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from math import log, sqrt

from ...analysis.text.redaction import presentable
from ...analysis.text.sanitise import one_line
from ...history.index.summary import Session
from ...history.search.related_by_topic import on_same_topic
from ...history.sessions.cache import SessionCache
from ...history.sessions.scope import Scope
from .history import History

# Likeness runs from 0 to 1, for files and for topic alike. Below these it is chance.
_LEAST_BY_FILES, _LEAST_BY_TOPIC = 0.05, 0.12
_DOUBT = 2.0  # keeps two sessions that touched nothing but the same everyday file from looking identical
_FILES_NAMED, _WORDS_NAMED = 3, 4


def related_sessions(history: History, scope: Scope, session: Session) -> list[tuple[Session, str]]:
    """Closest first, each with a reason in which secrets are masked.

    Subagents' work counts for their main session, and the session's own family is left out.
    """
    cache, catalog = history.cache, history.cache.catalog
    roots = {each.sid: catalog.root(each) for each in catalog.sessions}
    session = catalog.by_key.get(session.key, session)
    files = {one: found for one, found in _on_same_files(cache, session, roots).items() if found[0] >= _LEAST_BY_FILES}
    topics = {one: found for one, found in on_same_topic(cache, session, roots).items() if found[0] >= _LEAST_BY_TOPIC}
    nothing: tuple[float, list[str]] = 0.0, []
    ranked = sorted(
        filter(scope.holds, files.keys() | topics.keys()),
        key=lambda other: (-files.get(other, nothing)[0] - topics.get(other, nothing)[0], -other.ended, other.id),
    )
    return [(each, _reason(files.get(each, nothing)[1], topics.get(each, nothing)[1])) for each in ranked]


def _on_same_files(
    cache: SessionCache, session: Session, roots: Mapping[int, Session]
) -> dict[Session, tuple[float, list[str]]]:
    """A likeness and the shared files, rarest first. In another project, the same path is another file."""
    if not session.project:
        return {}
    own_root = cache.catalog.root(session)
    touched: dict[Session, set[str]] = defaultdict(set)
    for each in cache.catalog.sessions:
        if each.project == session.project and each.tool_calls and (files := _files_of(cache, each)):
            touched[roots.get(each.sid, each)] |= files
    own = touched.get(session, set()) if session is own_root else _files_of(cache, session)
    counts = Counter(path for files in touched.values() for path in files)
    weights = {path: log((len(touched) + 1) / count) for path, count in counts.items()}
    own_weight = sum(weights.get(path, 0) for path in own)
    found = {}
    for other, files in touched.items():
        if other is not own_root and (shared := own & files):
            scale = sqrt(own_weight * sum(map(weights.__getitem__, files))) + _DOUBT
            likeness = sum(map(weights.__getitem__, shared)) / scale
            found[other] = likeness, sorted(shared, key=lambda path: (counts[path], path))
    return found


def _files_of(cache: SessionCache, session: Session) -> set[str]:
    return {path for stretch in cache.session_map(session).stretches for path in stretch.files}


def _reason(files: list[str], words: list[str]) -> str:
    parts = []
    if files:
        named = ", ".join(one_line(presentable(path), 120) for path in files[:_FILES_NAMED])
        more = len(files) - _FILES_NAMED
        parts.append(f"files: {named} and {more} more" if more > 0 else f"files: {named}")
    if words:
        parts.append(f"topic: {', '.join(words[:_WORDS_NAMED])}")
    return "; ".join(parts)

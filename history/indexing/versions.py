"""Sorts out a session that the index holds in several versions, such as a log and the archive's copies of it.

The catalog shows only the fullest. So one with turns that the others lack becomes a session of its own, under the
newest, and only those turns of it are searched.
"""

from zlib import crc32

import msgspec

from ...analysis.turns.facts import Outline
from ..index.sqlite_store import IndexStore, decode
from ..index.summary import Session
from ..index.term_index import TermWriter
from ..sources.archive_layout import COPY, PURGING


def version_name(session: Session) -> str:
    """The same for every version of a session, before they are sorted out."""
    return f"{session.agent} {session.parent or ''} {session.id}"


class _Version:
    def __init__(self, store: IndexStore, summary: bytes, origin: bytes | None) -> None:
        self.session = decode(summary, Session)
        self.was_set_apart = origin is not None
        self.origin = decode(origin, tuple[str, str | None]) if origin else (self.session.id, self.session.parent)
        outline = store.part(self.session.sid, "outline")
        self.entries = decode(outline, Outline).entries if outline else []
        self.sizes: dict[int, int] = {}
        for entry in self.entries:
            self.sizes[entry.identity] = max(entry.size, self.sizes.get(entry.identity, 0))
        self.is_live = not self.session.path.endswith(COPY)

    def turns_lacking_in(self, *others: "_Version") -> set[int]:
        return {
            number
            for number, entry in enumerate(self.entries, 1)
            if all(other.sizes.get(entry.identity, -1) < entry.size for other in others)
        }


def sort_out_versions(store: IndexStore, terms: TermWriter) -> None:
    """Those of the sessions that are being written or removed."""
    sql = """SELECT name FROM sessions WHERE name IN (SELECT name FROM sessions WHERE dirty) AND summary NOT NULL
             GROUP BY name HAVING count(*) > 1 OR count(origin)"""
    for (name,) in store.rows(sql):
        if name.partition(" ")[0] in PURGING:
            rows = store.rows("SELECT summary, origin FROM sessions WHERE name = ? AND summary NOT NULL", name)
            _sort_out(store, terms, [_Version(store, *row) for row in rows])


def _sort_out(store: IndexStore, terms: TermWriter, versions: list[_Version]) -> None:
    versions.sort(key=lambda each: (each.session.rank, each.session.turns, each.is_live, each.session.modified))
    has_copies = not all(each.is_live for each in versions)
    leader_of: dict[_Version, _Version] = {}
    for version in reversed(versions):
        fuller = (each for each in leader_of.values() if not (has_copies and version.turns_lacking_in(each)))
        leader_of[version] = next(fuller, version)
    leaders = list(dict.fromkeys(leader_of.values()))
    leaders.sort(key=lambda each: (each.session.rank, each.is_live, each.session.modified), reverse=True)
    for version, leader in leader_of.items():
        session, newer = version.session, leaders[: leaders.index(leader)]
        if newer or version.was_set_apart:
            session.id, session.parent = version.origin
            if newer:
                mark = crc32(repr(sorted(leader.sizes)).encode())
                session.id, session.parent = f"earlier-{mark:08x}-of-{session.id}", session.id
            terms.index_again(session.sid, version.turns_lacking_in(*newer))
            origin = msgspec.msgpack.encode(version.origin) if newer else None
            sql = "UPDATE sessions SET summary = ?, origin = ? WHERE sid = ?"
            store.rows(sql, msgspec.msgpack.encode(session), origin, session.sid)

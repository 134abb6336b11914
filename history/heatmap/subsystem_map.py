"""Places each session's turns and signals in subsystems."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache as memoised
from pathlib import Path

import msgspec
from msgspec import Struct

from ...analysis.session.files_in_focus import Stretch, files_around
from ...analysis.session.subsystem_folders import FolderScheme
from ...analysis.session.subsystem_patterns import PatternError, PatternScheme
from ...analysis.text.hashing import stable_hash
from ..base.app_dirs import replacing
from ..base.errors import BadInput
from ..base.repositories import is_within, slashed
from ..index.summary import LocatedSignal, Session
from ..sessions.cache import SessionCache
from .subsystem_file import IN_PROJECT, read_scheme

UNPLACED = "(not placed)"
Named = dict[int, tuple[str, ...]]  # the subsystems that each turn's own words name


class Placement(Struct):
    turns: dict[str, int]  # by subsystem
    signals: dict[int, tuple[str, ...]]  # each signal's subsystems, by its turn


class ProjectMap:
    """One project's subsystems. They come from all its sessions, so that a filter never renames them."""

    def __init__(self, cache: SessionCache, sessions: list[Session], patterns: PatternScheme | None) -> None:
        self._cache = cache
        self._placements: dict[tuple[int, int, tuple[int, ...]], Placement] = {}
        self.scheme = patterns or FolderScheme(
            Counter(path for session in sessions for stretch in self._stretches(session) for path in stretch.files)
        )
        self._of_files = memoised(lambda files: tuple({each: 0 for at in files for each in self.scheme.of_file(at)}))

    def place(self, session: Session, troubles: list[LocatedSignal], named: Named) -> Placement:
        key = session.sid, session.revision, tuple(trouble.turn for trouble in troubles)
        if key not in self._placements:
            self._placements[key] = self._place(session, troubles, named)
        return self._placements[key]

    def _place(self, session: Session, troubles: list[LocatedSignal], named: Named) -> Placement:
        stretches = self._stretches(session)
        turns: Counter[str] = Counter()
        ends = [*(stretch.first for stretch in stretches[1:]), session.turns + 1]
        for stretch, end in zip(stretches, ends, strict=False):
            for name in self._of_files(stretch.files) or (UNPLACED,):
                turns[name] += end - stretch.first
        signals = {trouble.turn: self.scheme.of_words(trouble.words) for trouble in troubles}
        for number in named.keys() | signals.keys():
            by_files = self._of_files(files_around(stretches, number))
            by_words = [name for name in {*named.get(number, ()), *signals.get(number, ())} if name not in by_files]
            turns.update(by_words)
            turns[UNPLACED] -= bool(by_words and not by_files)
            if number in signals:
                signals[number] = (*by_files, *by_words) or (UNPLACED,)
        return Placement(dict(+turns), signals)

    def _stretches(self, session: Session) -> list[Stretch]:
        stretches = self._cache.session_map(session).stretches
        checkout, project = slashed(session.checkout or ""), slashed(session.project or "")
        if checkout == project or session.cwd != session.checkout or "worktrees/" in checkout:
            return stretches
        if not is_within(checkout, project):
            return stretches
        subfolder = checkout[len(project) + 1 :]  # the session ran below the project, in a folder that is gone
        return [Stretch(each.first, tuple(f"{subfolder}/{path}" for path in each.files)) for each in stretches]


class SubsystemMaps:
    """Every project's map, kept for as long as its sessions and its subsystems file stay the same."""

    def __init__(self, cache: SessionCache, file: Path | None = None, derive: bool = False) -> None:
        """`file` overrides each project's own; `derive` ignores those too."""
        self.cache = cache
        self._derive = derive
        self._file = file
        self._patterns = read_scheme(file) if file else None
        self._maps: dict[str | None, tuple[object, ProjectMap]] = {}
        self._named: dict[int, dict[int, tuple[int, Named]]] = {}

    def placements(self, sessions: Iterable[Session]) -> Iterator[tuple[Session, ProjectMap, Placement]]:
        members: dict[str | None, list[Session]] = defaultdict(list)
        for session in self.cache.catalog.sessions:
            members[session.project].append(session)
        by_scheme: dict[int, list[tuple[Session, ProjectMap]]] = defaultdict(list)
        map_of = memoised(lambda project: self._map_of(project, members[project]))
        for session in sessions:
            project_map = map_of(session.project)
            by_scheme[id(project_map.scheme)].append((session, project_map))
        try:
            for group in by_scheme.values():
                scheme = group[0][1].scheme
                named = self._named_in(scheme, [each for each, _ in group]) if isinstance(scheme, PatternScheme) else {}
                for session, project_map in group:
                    troubles = self.cache.troubles(session) if session.strip else []
                    yield session, project_map, project_map.place(session, troubles, named.get(session.sid, (0, {}))[1])
        except PatternError as error:
            raise BadInput(f"{self._file or IN_PROJECT}: {error}") from error

    def _map_of(self, project: str | None, sessions: list[Session]) -> ProjectMap:
        own, edited = Path(project or "") / IN_PROJECT, None
        if project and own.is_absolute() and not (self._patterns or self._derive):
            with suppress(OSError, ValueError):
                edited = own.stat().st_mtime_ns
        state = edited, sum(session.revision for session in sessions)
        if project not in self._maps or self._maps[project][0] != state:
            self._maps[project] = (
                state,
                ProjectMap(self.cache, sessions, read_scheme(own) if edited else self._patterns),
            )
        return self._maps[project][1]

    def _named_in(self, scheme: PatternScheme, sessions: list[Session]) -> dict[int, tuple[int, Named]]:
        """Matching all the dialogue is slow, so what it finds is kept beside the index."""
        assert self.cache.store
        key = stable_hash(repr(scheme.paths))
        path = self.cache.store.build / f"subsystems-{key:016x}"
        if key not in self._named:
            self._named[key] = {}
            with suppress(OSError, ValueError):
                self._named[key] = msgspec.msgpack.decode(path.read_bytes(), type=dict[int, tuple[int, Named]])
        known = self._named[key]
        stale = [session for session in sessions if known.get(session.sid, (None,))[0] != session.revision]
        for session in stale:
            spoken = (
                (number, turn)
                for number, turn in self.cache.turns(session, with_margins=False)
                if turn.kind in ("human", "agent")
            )
            named = {number: names for number, turn in spoken if (names := scheme.of_words(turn.text))}
            known[session.sid] = session.revision, named
        if stale:
            with suppress(OSError), replacing(path) as file:
                file.write(msgspec.msgpack.encode(known))
        return known

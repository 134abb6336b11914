"""Places each session's turns and signals in subsystems."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from enum import IntEnum
from functools import cache as memoised
from operator import itemgetter
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from ...analysis.session.files_in_focus import LOOK_BACK, Stretch
from ...analysis.session.subsystem_folders import FolderScheme
from ...analysis.session.subsystem_patterns import PatternError, PatternScheme
from ...analysis.text.hashing import stable_hash
from ..base.app_dirs import replacing
from ..base.errors import BadInput
from ..index.summary import PROMPT, LocatedSignal, Session
from ..sessions.cache import SessionCache
from .subsystem_file import IN_PROJECT, read_scheme

UNPLACED = "(not placed)"
Named = dict[int, tuple[str, ...]]  # the subsystems that each turn's own words name
Run = tuple[int, int, tuple[str, ...]]  # from a turn up to another, these subsystems were in hand


class Closeness(IntEnum):
    """How surely a signal is about a subsystem."""

    ONLY_NAMED = 0  # in no rate, as the work in which a folder is only named is not known
    SHARED = 1  # other subsystems were in hand too
    ALONE = 2
    NAMED = 3  # in hand, and named as well


class Placement(Struct):
    turns: dict[str, int]  # by subsystem
    answers: dict[str, int]  # the times that the person could have corrected it: at a later prompt, or at the end
    signals: dict[int, dict[str, Closeness]]  # each signal's subsystems, by its turn


class ProjectMap:
    """One project's subsystems. They come from all its sessions, so that a filter never renames them."""

    def __init__(
        self, cache: SessionCache, sessions: list[Session], patterns: PatternScheme | None, within: str | None
    ) -> None:
        self._cache = cache
        self._placements: dict[tuple[int, int, tuple[int, ...]], Placement] = {}
        stretches = [] if patterns else [stretch for session in sessions for stretch in self._stretches(session)]
        edited = {path for stretch in stretches if stretch.is_edited for path in stretch.files[:1]}
        self.scheme = patterns or FolderScheme(Counter(at for each in stretches for at in each.files), edited, within)
        self._of_files = memoised(lambda files: tuple({each: 0 for at in files for each in self.scheme.of_file(at)}))

    def place(self, session: Session, troubles: list[LocatedSignal], named: Named) -> Placement:
        key = session.sid, session.revision, tuple(trouble.turn for trouble in troubles)
        if key not in self._placements:
            self._placements[key] = self._place(session, troubles, named)
        return self._placements[key]

    def _place(self, session: Session, troubles: list[LocatedSignal], named: Named) -> Placement:
        runs, kinds = self._runs(session), self._cache.session_map(session).kinds
        turns, answers, opening = Counter[str](), Counter[str](), kinds.find(PROMPT) + 1
        for first, end, names in runs:
            asked = kinds.count(PROMPT, max(first - 1, opening), end - 1) + (end > session.turns and not session.parent)
            for name in names or (UNPLACED,):
                turns[name] += end - first
                answers[name] += asked
        said = {trouble.turn: self.scheme.of_words(trouble.words) for trouble in troubles}
        only_named = Closeness.SHARED if isinstance(self.scheme, PatternScheme) else Closeness.ONLY_NAMED
        signals = {}
        for number in named.keys() | said.keys():
            in_hand = runs[bisect_right(runs, number, key=itemgetter(0)) - 1][2] if runs else ()
            spoken = {*named.get(number, ()), *said.get(number, ())}
            by_words = sorted(spoken.difference(in_hand))
            turns.update(by_words)
            turns[UNPLACED] -= bool(by_words and not in_hand)
            answers.update(by_words if only_named and number > opening and kinds[number - 1] == PROMPT else ())
            if number in said:
                unnamed = Closeness.ALONE if len(in_hand) == 1 else Closeness.SHARED
                found = {name: Closeness.NAMED if name in spoken else unnamed for name in in_hand}
                signals[number] = found | dict.fromkeys(by_words, only_named) or {UNPLACED: Closeness.ALONE}
        return Placement(dict(+turns), answers, signals)

    def _runs(self, session: Session) -> list[Run]:
        """A look at a plan or a dependency belongs to the code that was in hand before it, or else after it."""
        stretches = self._stretches(session)
        ends = [*(stretch.first for stretch in stretches[1:]), session.turns + 1]
        runs = [(each.first, end, self._of_files(each.files)) for each, end in zip(stretches, ends, strict=False)]
        placed = [run for run in runs if run[2]]
        if isinstance(self.scheme, PatternScheme):  # there, a file of no subsystem is other code
            return runs
        for at, (first, end, names) in enumerate(runs):
            if stretches[at].files and not names:
                after = bisect_right(placed, first, key=itemgetter(0))
                near = [run for run in placed[max(0, after - 1) : after + 1] if _gap(run, first, end) <= LOOK_BACK]
                runs[at] = first, end, near[0][2] if near else ()
        return runs

    def _stretches(self, session: Session) -> list[Stretch]:
        stretches, subfolder = self._cache.session_map(session).stretches, session.subfolder
        if not subfolder:
            return stretches
        return [replace(each, files=tuple(f"{subfolder}/{path}" for path in each.files)) for each in stretches]


def _gap(run: Run, first: int, end: int) -> int:
    return max(first - run[1], run[0] - end)


class SubsystemMaps:
    """Every project's map, kept for as long as its sessions and its subsystems file stay the same."""

    def __init__(
        self, cache: SessionCache, file: Path | None = None, derive: bool = False, within: str | None = None
    ) -> None:
        """`file` overrides each project's own; `derive` ignores those too. `within` is a folder to open."""
        self.cache = cache
        self._derive, self.within = derive, within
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
                ProjectMap(self.cache, sessions, read_scheme(own) if edited else self._patterns, self.within),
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

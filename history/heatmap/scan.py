"""Where the trouble lies: subsystems and sessions by score."""

from collections.abc import Callable, Sequence
from enum import Enum
from typing import Literal

from msgspec import Struct

from ...analysis.session.subsystem_patterns import PatternScheme
from ...analysis.signals.model import HUMAN_SIDE, HUMAN_WEIGHT
from ..index.summary import LocatedSignal, Session
from ..sessions.scope import Scope
from .subsystem_map import UNPLACED, SubsystemMaps

CALM_SCORE = 5
CALM_RATE = 3.0  # points in 100 turns
Trend = Literal["rising", "falling", "steady"]


class Diagnosis(Enum):
    NEEDS_SPEC = "agent does not notice: write a spec first"
    NEEDS_SPECIALIST = "both struggle: needs a specialist"
    RECOVERS = "agent recovers by itself"
    CALM = "calm"
    TOO_LITTLE = "too little to tell"
    UNKNOWN = "unknown: no tool results recorded"
    NOT_PLACED = "no file or name points to a subsystem"

    @property
    def is_alarm(self) -> bool:
        return self in (Diagnosis.NEEDS_SPEC, Diagnosis.NEEDS_SPECIALIST)


class Incident(Struct, gc=False):
    session: Session
    trouble: LocatedSignal

    @property
    def time(self) -> float:
        return self.trouble.time or self.session.ended


class Heat(Struct):
    """The incidents of one subsystem, or of one session."""

    incidents: list[Incident] = []

    @property
    def corrections(self) -> int:
        return sum(incident.trouble.kind in HUMAN_SIDE for incident in self.incidents)

    @property
    def confusion(self) -> int:
        return len(self.incidents) - self.corrections

    @property
    def score(self) -> int:
        return len(self.incidents) + (HUMAN_WEIGHT - 1) * self.corrections


class Subsystem(Heat, kw_only=True):
    name: str
    project: str | None
    path: str | None  # its folder, or its pattern
    work: list[tuple[Session, int]] = []  # how many turns each session spent on it

    @property
    def turns(self) -> int:
        return sum(count for _, count in self.work)

    @property
    def rate(self) -> float:
        """Its score in 100 turns, so that busy is not mistaken for bad."""
        return round(100 * self.score / max(self.turns, 1), 1)

    @property
    def unknown_turns(self) -> int:
        return sum(count for session, count in self.work if not session.records_results)

    @property
    def diagnosis(self) -> Diagnosis:
        score, corrections = self.score, self.corrections
        if self.name == UNPLACED:
            return Diagnosis.NOT_PLACED
        if score < CALM_SCORE or self.rate < CALM_RATE:
            return Diagnosis.UNKNOWN if 2 * self.unknown_turns > self.turns else Diagnosis.CALM
        is_corrected = corrections >= 2 and 3 * HUMAN_WEIGHT * corrections >= score
        is_confused = self.confusion >= 3 and 3 * self.confusion >= score
        if is_corrected:
            return Diagnosis.NEEDS_SPECIALIST if is_confused else Diagnosis.NEEDS_SPEC
        return Diagnosis.RECOVERS if is_confused else Diagnosis.TOO_LITTLE

    @property
    def trend(self) -> Trend | None:
        """The later half of the work on it against the earlier half. None when there is too little to compare."""
        work = sorted(self.work, key=lambda pair: pair[0].ended)
        if len(work) < 3 or len(self.incidents) < 4:
            return None
        total, early_turns = self.turns, 0
        early: set[Session] = set()
        for session, count in work[:-1]:
            if early and early_turns + count / 2 > total / 2:
                break
            early.add(session)
            early_turns += count
        early_score = sum(incident.trouble.weight for incident in self.incidents if incident.session in early)
        before, after = early_score / early_turns, (self.score - early_score) / (total - early_turns)
        return trend_between(before, after)

    def examples(self, count: int = 3) -> list[Incident]:
        """The person's own words first, newest first."""
        return sorted(
            self.incidents,
            key=lambda incident: (incident.trouble.kind != "correction", -incident.trouble.weight, -incident.time),
        )[:count]


class Hotspot(Heat, kw_only=True):
    session: Session


class Scan(Struct):
    sessions: Sequence[Session]
    subsystems: list[Subsystem]  # worst first, and what could not be placed last
    hotspots: list[Hotspot]  # the sessions with any trouble, worst first


def scan_sessions(
    maps: SubsystemMaps, sessions: Sequence[Session], dates: Scope, give_way: Callable[[], None] = lambda: None
) -> Scan:
    """`give_way` is called often, and may wait for more urgent work or raise."""
    cache, incidents = maps.cache, {}
    for session, troubles in cache.incidents(sessions):
        give_way()
        incidents[session] = [Incident(session, trouble) for trouble in troubles if dates.covers(trouble.time)]
    is_mixed = len({session.project for session in sessions}) > 1
    found: dict[tuple[str | None, str], Subsystem] = {}
    for session, project_map, placement in maps.placements(sessions):
        give_way()
        is_shared = isinstance(project_map.scheme, PatternScheme)
        own: dict[str, Subsystem] = {}
        for name, count in placement.turns.items():
            project = None if is_shared or name == UNPLACED else session.project
            if (project, name) not in found:
                label = f"{cache.catalog.project_name(project)}/{name}" if project and is_mixed else name
                found[project, name] = Subsystem(name=label, project=project, path=project_map.scheme.paths.get(name))
            own[name] = found[project, name]
            own[name].work.append((session, count))
        for incident in incidents[session]:
            for name in placement.signals.get(incident.trouble.turn, ()):
                own[name].incidents.append(incident)
    subsystems = sorted(found.values(), key=lambda each: (each.name == UNPLACED, -each.score, -each.turns, each.name))
    hotspots = [Hotspot(some, session=session) for session, some in incidents.items() if some]
    return Scan(sessions, subsystems, sorted(hotspots, key=lambda each: (-each.score, -each.session.ended)))


def trend_between(before: float, after: float) -> Trend:
    return "rising" if after > 1.5 * before else "falling" if before > 1.5 * after else "steady"

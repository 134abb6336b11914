"""What every keystroke needs to know of a catalog, worked out once and looked up by sid."""

from collections import defaultdict
from functools import cached_property, lru_cache

from .catalog import Catalog
from .records import Session

_FEWEST_TURNS = 50  # so that one bad turn in a tiny project is not a heatwave


class Tables:
    def __init__(self, catalog: Catalog) -> None:
        self.roots = {each.sid: catalog.root(each).sid if each.parent else each.sid for each in catalog.sessions}
        self.recency = {sid: rank for rank, sid in enumerate(self.roots)}
        self.families: dict[int, list[Session]] = defaultdict(list)  # a main session's subagents and theirs
        for session in reversed(catalog.sessions):
            if self.roots[session.sid] != session.sid:
                self.families[self.roots[session.sid]].append(session)
        mains = [(each, project) for project in catalog.projects for each in project.sessions]
        self.projects = {each.sid: project.path for each, project in mains}
        self._mains = mains
        self.rates: dict[str | None, float | None] = {each.path: _rate(each.sessions) for each in catalog.projects}
        self.rates[None] = _rate([each for each, _ in mains])

    @cached_property
    def names(self) -> dict[int, str]:
        return {each.sid: f"{each.title} {project.name}".lower() for each, project in self._mains}


tables_of = lru_cache(maxsize=2)(Tables)


def _rate(sessions: list[Session]) -> float | None:
    """The score in 100 turns, or None if that cannot be known."""
    rate = 100 * sum(each.score for each in sessions) / max(_FEWEST_TURNS, sum(each.turns for each in sessions))
    return rate if rate or not sessions or any(each.records_results for each in sessions) else None

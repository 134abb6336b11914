"""Workflows and anti-patterns across sessions, and the files that session after session reads."""

from collections import Counter

from msgspec import Struct

from ...analysis.activity.model import Habit
from ...analysis.activity.workflows import ANTI_PATTERNS, WORKFLOWS, Kind
from ..index.summary import Session
from .activity import Case, Place, Traces, one_a_session, outcomes_of, roots_of, short_path, tokens_in


class Practice(Struct):
    name: str
    kind: Kind
    cases: list[Case[Habit]]

    @property
    def roots(self) -> list[Session]:
        return roots_of(self.cases)

    @property
    def tokens(self) -> int:
        return tokens_in(sum(case.mark.size for case in self.cases))

    @property
    def outcomes(self) -> dict[str, int]:
        return outcomes_of(self.roots)

    def subjects(self, most: int = 3) -> list[tuple[str, int]]:
        """The files or commands that it most often concerned."""
        named = [case for case in self.cases if case.mark.about]
        session_of = {case.mark.about: case.session for case in named}
        counts = Counter(case.mark.about for case in named).most_common(most)
        return [(short_path(session_of[about], about), count) for about, count in counts]

    def examples(self, most: int = 3) -> list[Place]:
        """The costliest."""
        return [case.place for case in one_a_session(sorted(self.cases, key=lambda case: -case.mark.size), most)]


def find_practices(traces: Traces) -> tuple[list[Practice], list[Practice]]:
    """The workflows, most widespread first, and the anti-patterns, costliest first."""
    cases: dict[str, list[Case[Habit]]] = {}
    for case in traces.cases(lambda trace: trace.habits):
        cases.setdefault(case.mark.name, []).append(case)
    good, bad = (
        [Practice(name, kind, cases[name]) for name, kind in kinds.items() if name in cases]
        for kinds in (WORKFLOWS, ANTI_PATTERNS)
    )
    return sorted(good, key=lambda each: -len(each.roots)), sorted(bad, key=lambda each: -each.tokens)


def much_read_files(traces: Traces) -> list[Practice]:
    """One for each file that was read at length, named by its path in its project. Costliest first."""
    cases: dict[tuple[str | None, str], list[Case[Habit]]] = {}
    for case in traces.cases(lambda trace: trace.readings):
        cases.setdefault((case.root.project, short_path(case.session, case.mark.about)), []).append(case)
    found = [Practice(path, Kind(path, ""), some) for (_, path), some in cases.items()]
    return sorted(found, key=lambda each: -each.tokens)

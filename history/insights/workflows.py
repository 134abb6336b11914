"""Workflows and anti-patterns across sessions."""

from collections import Counter

from msgspec import Struct

from ...analysis.activity.model import WorkflowRun
from ...analysis.activity.workflows import ANTI_PATTERNS, WORKFLOWS, WorkflowKind
from ..index.summary import Session
from .activity import Activities, Occurrence, TurnRef, one_a_session, outcomes_of, roots_of, short_path, tokens_in


class Workflow(Struct):
    name: str
    kind: WorkflowKind
    cases: list[Occurrence[WorkflowRun]]

    @property
    def roots(self) -> list[Session]:
        return roots_of(self.cases)

    @property
    def tokens(self) -> int:
        return tokens_in(sum(case.event.size for case in self.cases))

    @property
    def outcomes(self) -> dict[str, int]:
        return outcomes_of(self.roots)

    def subjects(self, most: int = 3) -> list[tuple[str, int]]:
        """The files or commands that it most often concerned."""
        named = [case for case in self.cases if case.event.about]
        session_of = {case.event.about: case.session for case in named}
        counts = Counter(case.event.about for case in named).most_common(most)
        return [(short_path(session_of[about], about), count) for about, count in counts]

    def examples(self, most: int = 3) -> list[TurnRef]:
        """The costliest."""
        return [case.place for case in one_a_session(sorted(self.cases, key=lambda case: -case.event.size), most)]


def find_workflows(activities: Activities) -> tuple[list[Workflow], list[Workflow]]:
    """The workflows, most widespread first, and the anti-patterns, costliest first."""
    cases: dict[str, list[Occurrence[WorkflowRun]]] = {}
    for case in activities.cases(lambda activity: activity.workflow_runs):
        cases.setdefault(case.event.name, []).append(case)
    good, bad = (
        [Workflow(name, kind, cases[name]) for name, kind in kinds.items() if name in cases]
        for kinds in (WORKFLOWS, ANTI_PATTERNS)
    )
    return sorted(good, key=lambda each: -len(each.roots)), sorted(bad, key=lambda each: -each.tokens)

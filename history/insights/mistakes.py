"""Errors that recur, grouped by signature or by their known cause."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from msgspec import Struct

from ...analysis.activity import error_causes as causes
from ...analysis.activity.model import FailedCall
from ...analysis.shell.actions import CHECKS
from ..heatmap.scan import Trend, trend_between
from ..index.summary import Session
from .activity import Activities, Occurrence, one_a_session, roots_of

_FEWEST_FOR_A_TREND = 3
_PLACEHOLDER = re.compile("<(?:n|name|path|url)>")


class Mistake(Struct):
    cause_name: str  # empty when the cause is not known
    cases: list[Occurrence[FailedCall]]  # oldest first

    @property
    def cause(self) -> causes.Cause:
        return causes.CAUSES.get(self.cause_name, causes.UNKNOWN)

    @property
    def signature(self) -> str:
        return Counter(case.event.signature for case in self.cases).most_common(1)[0][0]

    @property
    def title(self) -> str:
        """The error's own words, where it was always worded alike."""
        messages = {case.event.message for case in self.cases}
        return self.cause.title or (len(messages) == 1 and messages.pop()) or _PLACEHOLDER.sub("…", self.signature)

    @property
    def roots(self) -> list[Session]:
        return roots_of(self.cases)

    @property
    def is_routine(self) -> bool:
        """A check that caught a different fault each time is doing its job."""
        if self.cause_name or any(case.event.action not in CHECKS for case in self.cases):
            return False
        remedies = Counter(case.event.recovery.remedy if case.event.recovery else "edit" for case in self.cases)
        return 2 * remedies["edit"] > len(self.cases)

    def examples(self, most: int = 3) -> list[Occurrence[FailedCall]]:
        """From different sessions: those that name a file and those that recovered first, then the newest."""
        telling = sorted(self.cases, key=lambda case: (not case.event.file, case.event.recovery is None, -case.time))
        return one_a_session(telling, most)


def find_mistakes(activities: Activities) -> list[Mistake]:
    """Those seen at least twice, the most widespread first."""
    groups: dict[tuple[str, str], list[Occurrence[FailedCall]]] = {}
    dismissed = activities.cache.dismissed()
    for case in activities.cases(
        lambda activity: [failed_call for failed_call in activity.failed_calls if failed_call.identity not in dismissed]
    ):
        name = causes.cause_of(case.event.message)[0]
        if name == causes.MISSING_PATH and not case.event.is_about_input:
            name = ""  # a program missed a file of its own: the agent guessed nothing
        groups.setdefault((name, "" if name and causes.CAUSES[name].title else case.event.signature), []).append(case)
    groups[causes.OVERREACH, ""] = list(_overreaches(activities))
    found = [
        Mistake(name, sorted(cases, key=lambda case: case.time))
        for (name, _), cases in groups.items()
        if len(cases) > 1
    ]
    return sorted(found, key=lambda each: (-len(each.roots) * (0.3 if each.is_routine else 1), -len(each.cases)))


def _overreaches(activities: Activities) -> Iterator[Occurrence[FailedCall]]:
    """No tool reports scope creep: only the person's corrections do."""
    for session, troubles in activities.cache.incidents(each for each in activities.sessions if each.corrections):
        for each in troubles:
            if (
                each.kind == "correction"
                and activities.scope.covers(each.time)
                and causes.objects_to_overreach(each.words)
            ):
                failed_call = FailedCall(
                    each.turn, each.time, each.identity, causes.OVERREACH, each.words, "", "", "", False, None
                )
                yield Occurrence(session, activities.sessions[session], failed_call)


def trend_of(mistake: Mistake, roots: Sequence[Session]) -> Trend | None:
    """Its count a session in the later half of its projects' sessions, against the earlier half.

    `roots` is every session in the scope, oldest first. None when there is too little to compare.
    """
    counts = Counter(case.root for case in mistake.cases)
    projects = {root.project for root in counts}
    series = [counts[root] for root in roots if root.project in projects]
    if len(mistake.cases) < _FEWEST_FOR_A_TREND or len(counts) < 2:
        return None
    half = len(series) // 2
    before, after = sum(series[:half]), sum(series[-half:])
    return "steady" if abs(after - before) < 2 else trend_between(before, after)

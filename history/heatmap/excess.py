"""Whether a place has more trouble than its share of the work explains."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from math import copysign, erfc, log, sqrt
from typing import NamedTuple

from msgspec import Struct

from ...analysis.signals.model import HUMAN_WEIGHT

CORRECTED, CONFUSED = SIDES = 0, 1
_FALSE_ALARMS = 0.05  # the chance that any place in a project stands out by luck
_LEAST_RATIO = 1.4
_HINT = 1.28  # standard deviations: one chance in ten


class Work(Struct, gc=False):
    """What one session did in one place, or in all. Pairs are of the person's side and the agent's."""

    kind: Hashable  # sessions of one kind share a usual rate
    chances: tuple[int, int]  # prompts, and turns
    found: tuple[int, int]
    usual: tuple[float, float] = 0, 0

    @property
    def usual_score(self) -> float:
        return HUMAN_WEIGHT * self.usual[CORRECTED] + self.usual[CONFUSED]


class Excess(NamedTuple):
    """On one side."""

    ratio: float = 1  # to the rest of the project; infinite where that has none
    deviations: float = 0
    sessions: int = 0  # with any trouble
    stands_out: bool = False
    rest: float = 1  # the rate in the rest of the project, to that in the whole

    @property
    def is_raised(self) -> bool:
        return self.deviations >= _HINT and self.ratio >= _LEAST_RATIO and self.sessions > 1


def compare(places: Sequence[Sequence[Work]], sessions: Iterable[Work]) -> list[tuple[Excess, Excess]]:
    """Each place of one project against the rest of it. Fills in each work's `usual`, at the rest's rates."""
    totals: dict[Hashable, list[int]] = defaultdict(lambda: [0, 0, 0, 0])
    for whole in sessions:
        totals[whole.kind] = list(map(sum, zip(totals[whole.kind], whole.found + whole.chances, strict=True)))
    for work in (work for place in places for work in place):
        corrections, confusion, prompts, turns = totals[work.kind]
        work.usual = work.chances[0] * corrections / (prompts or 1), work.chances[1] * confusion / (turns or 1)
    sides = (_on_side(places, side, sum(each[side] for each in totals.values())) for side in SIDES)
    compared = list(zip(*sides, strict=True))
    for place, (corrected, confused) in zip(places, compared, strict=True):
        for work in place:
            work.usual = work.usual[CORRECTED] * corrected.rest, work.usual[CONFUSED] * confused.rest
    return compared


def _on_side(places: Sequence[Sequence[Work]], side: int, total: int) -> list[Excess]:
    counts = [[(work.found[side], work.usual[side]) for work in place if work.usual[side]] for place in places]
    sums = [(sum(found for found, _ in each), sum(usual for _, usual in each)) for each in counts]
    spread = _spread(counts, sums)
    chance = _FALSE_ALARMS / max(1, sum(usual >= 1 or found > 1 for found, usual in sums))
    compared = []
    for each, (found, usual) in zip(counts, sums, strict=True):
        if not found or usual > total - 1e-6:  # no trouble, or no rest to compare with
            compared.append(Excess(float(bool(found))))
            continue
        rest = max(0.0, total - found) / (total - usual)
        deviations = _deviations(found, usual, total) / spread
        excess = Excess(found / usual / rest if rest > 0 else float("inf"), deviations, sum(n > 0 for n, _ in each))
        worst, its_usual = max(each, key=lambda pair: pair[0] - pair[1])
        outlasts_one_session = found - worst > _LEAST_RATIO * rest * (usual - its_usual)
        is_unlikely = erfc(deviations / sqrt(2)) / 2 < chance
        compared.append(
            excess._replace(stands_out=excess.is_raised and outlasts_one_session and is_unlikely, rest=rest)
        )
    return compared


def _deviations(found: int, usual: float, total: int) -> float:
    """The signed root of the binomial deviance, which holds up for small counts."""
    parts = (found, usual), (total - found, total - usual)
    return copysign(sqrt(max(0, 2 * sum(n * log(n / mean) for n, mean in parts if n > 0))), found - usual)


def _spread(counts: list[list[tuple[int, float]]], sums: list[tuple[int, float]]) -> float:
    """Trouble comes in bad days. This is how much wider than by pure chance it varies between a place's sessions."""
    squares = freedom = 0.0
    for each, (found, usual) in zip(counts, sums, strict=True):
        for count, expected in each:
            squares += (count - found * expected / usual) ** 2
            freedom += found * expected / usual * (1 - expected / usual)
    return sqrt(max(1, squares / freedom)) if freedom > 1 else 1

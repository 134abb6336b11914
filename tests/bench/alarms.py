"""Tests the heatmap's alarms: whether they last, and whether chance alone raises them.

    cd tests && python -m bench.alarms HOME...

Set SONDAGE_DIR to a scratch folder.
"""

import random
import sys
from collections import Counter, defaultdict
from pathlib import Path

from msgspec.structs import replace

from sondage.app.answers.trouble import scan_trouble
from sondage.app.context.run import Options, Run
from sondage.history.heatmap.excess import SIDES
from sondage.history.heatmap.scan import judge, score_in_rates
from sondage.history.sessions.scope import Scope

SHUFFLES = 100


def later_ratios(history, sessions):
    """For each place that stands out in the earlier half of the prompts, its score over the usual in the later."""
    sessions, root = sorted(sessions, key=lambda each: each.started), history.cache.catalog.root
    starts = [each.started for each in sessions if not each.parent for _ in range(each.prompts)] or [0]
    middle = starts[len(starts) // 2]
    earlier, later = (
        scan_trouble(history, Scope(), [each for each in sessions if (root(each).started >= middle) == is_later])
        for is_later in (False, True)
    )
    after = {each.name: each for each in later.subsystems if each.usual_score >= 3}
    return [
        (each.name, round(score_in_rates(after[each.name].incidents) / after[each.name].usual_score, 2))
        if each.name in after
        else (each.name, None)
        for each in earlier.alarms
    ]


def shuffled_alarms(scan, dice):
    """Each incident goes to a place drawn by the work done there, in any session of the same agent."""
    places = [replace(each, work={at: replace(work) for at, work in each.work.items()}) for each in scan.subsystems]
    by_kind = defaultdict(list)
    for place in places:
        for work in place.work.values():
            by_kind[work.kind].append(work)
    for works in by_kind.values():
        dealt = []
        for side in SIDES:
            count = sum(work.found[side] for work in works)
            weights = [work.chances[side] for work in works]
            dealt.append(Counter(dice.choices(range(len(works)), weights, k=count) if count else ()))
        for at, work in enumerate(works):
            work.found = dealt[0][at], dealt[1][at]
    placed = [each for each in places if each.project]
    judge(placed, [work for works in by_kind.values() for work in works])
    return sum(each.is_alarm for each in placed)


def main():
    dice = random.Random(0)
    for home in map(Path, sys.argv[1:]):
        history = Run(Options(home_folders=(home,))).history
        project = Counter(each.project for each in history.cache.catalog.sessions).most_common(1)[0][0]
        sessions = [each for each in history.cache.catalog.sessions if each.project == project]
        scan = scan_trouble(history, Scope(), sessions)
        by_chance = sum(shuffled_alarms(scan, dice) for _ in range(SHUFFLES))
        print(f"{home.name}: {len(scan.alarms)} alarms; {by_chance} in {SHUFFLES} shuffles;", end=" ")
        print("early alarms, later:", later_ratios(history, sessions))


if __name__ == "__main__":
    main()

"""Sequences of steps that recur across sessions."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import accumulate
from math import log

from msgspec import Struct

from ...analysis.activity.model import Move
from ...analysis.shell.actions import CHECKS, EDITS, FILES, LOOKS, SHELL, SHIPS, STAGE
from ...analysis.text.redaction import presentable
from ..index.summary import Session
from .activity import Place, Traces, tokens_in

FEWEST_SESSIONS, LEAST_FREQUENCY, LEAST_CONFIDENCE = 3, 3, 0.7
_LONGEST = 5
_RANKED_WITH_CARE = 300
# How much a step says about a way of working. A project's own command is worth 2.
_WORTH = {
    **dict.fromkeys((*LOOKS, FILES, SHELL, STAGE), 0.3),
    **dict.fromkeys(EDITS, 1.0),
    **dict.fromkeys(CHECKS | SHIPS, 2.0),
}


class Timeline:
    """Every move in a scope, end to end."""

    def __init__(self, traces: Traces) -> None:
        self.moves: list[Move] = []
        self.sessions: list[Session] = []
        self.roots: list[Session] = []
        self.starts: set[int] = set()
        for session, root, moves in traces.own(lambda trace: trace.moves):
            self.starts.add(len(self.moves))
            self.moves += moves
            self.sessions += [session] * len(moves)
            self.roots += [root] * len(moves)
        self.failures = [0, *accumulate([move.failed for move in self.moves])]

    def repeats(self) -> Iterator[tuple[tuple[str, ...], list[int]]]:
        """Each sequence that occurs twice or more, with where it starts. None runs past a prompt."""
        level: dict[tuple[str, ...], list[int]] = {}
        for at, move in enumerate(self.moves):
            level.setdefault((move.action,), []).append(at)
        following = [*("" if move.opens else move.action for move in self.moves), ""]
        for at in self.starts:
            following[at] = ""
        for length in range(1, _LONGEST):
            longer: dict[tuple[str, ...], list[int]] = {}
            for steps, starts in level.items():
                by_next: dict[str, list[int]] = {}
                for at in starts:
                    by_next.setdefault(following[at + length], []).append(at)
                longer |= {(*steps, action): some for action, some in by_next.items() if action and len(some) > 1}
            yield from longer.items()
            level = longer


class Pattern(Struct):
    actions: tuple[str, ...]
    starts: list[int]
    timeline: Timeline
    sessions: int
    confidence: float | None  # None when no log with it records results

    @property
    def frequency(self) -> int:
        return len(self.starts)

    @property
    def steps(self) -> list[str]:
        return [presentable(action) for action in self.actions]

    @property
    def name(self) -> str:
        return hyphenated(" ".join(self.steps))

    @property
    def sequence(self) -> list[str]:
        """The tools' own names, as they most often were."""
        names = Counter(tuple(move.tool for move in moves) for moves in self.occurrences())
        return [presentable(name) for name in names.most_common(1)[0][0]]

    @property
    def commands(self) -> list[str]:
        """For each step, the command that most often worked; empty where it mostly ran none."""
        worked = [moves for moves in self.occurrences() if not any(move.failed for move in moves)]
        columns = zip(*(worked or self.occurrences()), strict=True)
        return [presentable(Counter(move.command for move in moves).most_common(1)[0][0]) for moves in columns]

    @property
    def tokens(self) -> int:
        """Of one occurrence, on average."""
        return tokens_in(sum(move.size for moves in self.occurrences() for move in moves) // self.frequency)

    @property
    def roots(self) -> list[Session]:
        return list(dict.fromkeys(map(self.timeline.roots.__getitem__, self.starts)))

    def occurrences(self) -> list[list[Move]]:
        return [self.timeline.moves[at : at + len(self.actions)] for at in self.starts]

    def examples(self, most: int = 3) -> list[Place]:
        """From different sessions: those with no failed step first, then the newest."""
        line, length = self.timeline, len(self.actions)
        places: dict[Session, Place] = {}
        for at in sorted(self.starts, key=lambda at: (line.failures[at + length] > line.failures[at], -at)):
            places.setdefault(line.roots[at], Place(line.sessions[at], line.moves[at].turn))
            if len(places) == most:
                break
        return list(places.values())


class Patterns(Struct):
    passed: list[Pattern]  # most instructive first
    watch_list: list[Pattern]


def find_patterns(traces: Traces, frequency: int = LEAST_FREQUENCY, confidence: float = LEAST_CONFIDENCE) -> Patterns:
    line = Timeline(traces)
    failures = line.failures
    has_blind = not all(session.records_results for session in traces.sessions)
    passed: list[Pattern] = []
    watched: list[Pattern] = []
    for actions, starts in line.repeats():
        length = len(actions)
        judged = [at for at in starts if line.sessions[at].records_results] if has_blind else starts
        clean = len([at for at in judged if failures[at + length] == failures[at]])
        sessions = len(set(map(line.roots.__getitem__, starts)))
        share = clean / len(judged) if judged else None
        pattern = Pattern(actions, starts, line, sessions, share)
        is_proven = sessions >= FEWEST_SESSIONS and len(starts) >= frequency
        (passed if is_proven and share is not None and share >= confidence else watched).append(pattern)
    return Patterns(_ranked(passed), _ranked(watched))


def hyphenated(text: str) -> str:
    """Words as a pattern's name spells them."""
    return "-".join(re.findall(r"[^\W_]+", text.lower()))


def worth(actions: Sequence[str]) -> float:
    """How much a sequence can teach: looking around is worth little, and a step done twice adds nothing."""
    distinct = set(actions)
    return sum(_WORTH.get(action, 2.0) for action in distinct) - 0.4 * (len(actions) - len(distinct))


def _ranked(patterns: list[Pattern]) -> list[Pattern]:
    """Best first, but a variation on a better pattern gives way to those that show something new."""
    patterns.sort(key=lambda each: (-worth(each.actions) * log(each.sessions + 0.2), -each.frequency, each.actions))
    novel: list[Pattern] = []
    variations: list[Pattern] = []
    shown: list[set[str]] = []
    for pattern in patterns[:_RANKED_WITH_CARE]:
        telling = set(pattern.actions) - LOOKS
        if telling and not any(telling <= other for other in shown):
            shown.append(telling)
            novel.append(pattern)
        else:
            variations.append(pattern)
    return novel + variations + patterns[_RANKED_WITH_CARE:]

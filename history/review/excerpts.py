"""What a model gets to read: which sessions, and of each the turns around its worst trouble."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

from msgspec import Struct

from ...analysis.session.files_in_focus import files_around
from ...analysis.signals.model import counted
from ...analysis.text.privacy import MASKED, Privacy
from ...analysis.text.quoting import quotable, speaker_of
from ...analysis.turns.facts import anchor_of
from ..index.summary import LocatedSignal, Session
from ..sessions.cache import SessionCache
from ..sessions.copies import CopyFilter
from ..sessions.scope import Scope

SMALLEST_TRANSCRIPT = 1000  # characters
_NEIGHBOURHOOD = 15  # turns within which signals make one another worse
_NEAR, _FAR = 3, 12  # turns on each side of a signal: always, and while there is room
_LONGEST_WORDS, _LONGEST_CALL = 900, 450
_MOST_FILES = 15
_TELLING_EVENTS = frozenset({"brief", "command", "compaction", "error", "interruption", "plan"})
_GAP = "(turns left out)"


class Subject(Struct):
    """A session to review, and the signals to read around."""

    session: Session
    troubles: list[LocatedSignal]


class Quote(Struct, frozen=True):
    """A turn that the model was shown."""

    turn: int
    anchor: int
    speaker: str
    text: str  # its opening, always masked


class SessionExcerpt(Struct):
    session: Session
    text: str
    quotes: dict[int, Quote]
    files: list[str]  # being worked on around the signals
    signals: int
    signals_shown: int


def worst_sessions(cache: SessionCache, scope: Scope, top: int) -> list[Subject]:
    """As `scan` ranks them: by the incidents within the dates, subagents' sessions too."""
    scores = {
        session: sum(each.weight for each in troubles if scope.covers(each.time))
        for session, troubles in cache.incidents(cache.catalog.select(scope, subagents=True))
    }
    ranked = sorted(filter(scores.get, scores), key=lambda each: (-scores[each], -each.ended))
    return list(islice(subjects_of(cache, ranked, scope), top or None))


def subjects_of(cache: SessionCache, sessions: Iterable[Session], scope: Scope) -> Iterator[Subject]:
    """Each signal goes to the first session that holds it, and one left with none of its own is passed over.

    A resumed or forked log repeats its original's trouble, which would otherwise seem to recur.
    """
    copies = CopyFilter()
    for session in sessions:
        held = cache.troubles(session)
        troubles = list(copies.originals([each for each in held if scope.covers(each.time)]))
        if troubles or not held:
            yield Subject(session, troubles)


def transcript_of(cache: SessionCache, subject: Subject, budget: int, privacy: Privacy = MASKED) -> SessionExcerpt:
    """At most `budget` characters of numbered turns. A session with no signal is read from its end."""
    session, signals = subject.session, {each.turn: each for each in subject.troubles}
    session_map = cache.session_map(session)
    lines: dict[int, str] = {}
    quotes: dict[int, Quote] = {}
    room = budget
    for number in _by_priority(cache, subject):
        turn = None if number in lines else cache.turn(session, number)
        if turn is None:
            continue
        text = quotable(turn, privacy)
        most = min(_LONGEST_CALL if turn.call and number not in signals else _LONGEST_WORDS, budget // 6)
        remarks = [f"signal: {signals[number].kind}"] if number in signals else []
        remarks += ["rewound"] if session_map.is_abandoned(number) else []
        label = f"[{number}] {speaker_of(turn)}" + (f" ({', '.join(remarks)})" if remarks else "")
        # Indented, so that nothing inside a turn can pass for another turn.
        line = f"{label}: {_ends(text, most)}".replace("\n", "\n  ")
        room -= len(line) + 1 if number - 1 in lines else len(line) + len(_GAP) + 2
        if room < 0:
            break
        lines[number] = line
        opening = MASKED.line(text, 160)
        quotes[number] = Quote(number, anchor_of(turn), speaker_of(turn), opening)
    text = "\n".join((f"{_GAP}\n" if at > 1 and at - 1 not in lines else "") + lines[at] for at in sorted(lines))
    focus = dict.fromkeys(path for at in lines for path in files_around(session_map.stretches, at))
    files = [privacy.line(path) for path in islice(focus, _MOST_FILES)]
    return SessionExcerpt(session, text, quotes, files, len(signals), len(signals.keys() & lines.keys()))


def _by_priority(cache: SessionCache, subject: Subject) -> Iterator[int]:
    """Turn numbers, with repeats: each incident with its setting, worst first, and then wider settings."""
    entries, troubles = cache.outline(subject.session).entries, subject.troubles
    signalled = {each.turn for each in troubles}

    def telling(numbers: Iterable[int]) -> Iterator[int]:
        for number in numbers:
            entry = entries[number - 1]
            if number in signalled or entry.kind in ("human", "agent", "tool") or entry.role in _TELLING_EVENTS:
                yield number

    def around(number: int, radius: int) -> list[int]:
        before, after = telling(range(number - 1, 0, -1)), telling(range(number + 1, len(entries) + 1))
        return sorted([number, *islice(before, radius), *islice(after, radius)], key=lambda at: abs(at - number))

    def last(kind: str, before: int) -> Iterator[int]:
        earlier = range(before - 1, 0, -1)
        return islice((at for at in earlier if entries[at - 1].kind == kind and not entries[at - 1].aside), 1)

    centres = _worst_first([each for each in troubles if each.turn <= len(entries)])
    if not centres:
        yield from telling(range(len(entries), 0, -1))
    for position, centre in enumerate(centres):
        yield from chain(around(centre, _NEAR), last("human", centre))
        if not position:  # how it ended
            yield from chain(last("human", len(entries) + 1), last("agent", len(entries) + 1))
    for radius in range(_NEAR + 1, _FAR + 1):
        for centre in centres:
            yield from around(centre, radius)


def _worst_first(troubles: Sequence[LocatedSignal]) -> list[int]:
    """Each incident's turn, by its own weight times the weight of all that are near it."""
    weights = {each.turn: each.weight for each in counted(troubles)}

    def heat(turn: int) -> int:
        near = range(turn - _NEIGHBOURHOOD, turn + _NEIGHBOURHOOD + 1)
        return weights[turn] * sum(weights.get(at, 0) for at in near)

    return sorted(weights, key=heat, reverse=True)


def _ends(text: str, most: int) -> str:
    """The opening and the close of a long turn: a command comes first, and its error last."""
    head, tail = most * 3 // 5, most * 2 // 5
    if len(text) > most:
        text = f"{text[:head]} […] {text[-tail:]}"
    return "\n".join(line.rstrip() for line in text.split("\n") if line.strip())

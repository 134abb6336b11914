"""Tasks that the person asks for again and again."""

import re
from collections import Counter
from collections.abc import Iterator

from msgspec import Struct

from ...analysis.activity.model import Event
from ...analysis.text.english import STOP_WORDS, stem_of
from ...analysis.text.own_words import own_words
from ...analysis.text.redaction import presentable
from ..index.summary import PROMPT, Session
from .activity import Activities, Occurrence, TurnRef, roots_of

FEWEST_ASKS = 3  # sessions
_SHORTEST, _LONGEST = 20, 1500  # characters; a longer prompt is a brief, or something pasted
_FEWEST_WORDS, _ALIKE = 3, 0.6
_SENTENCE_END = re.compile(r"(?<!e\.g\.)(?<=[.?!])\s+|\n")
_PARTICULARS = re.compile(r"\S*[/@#\d]\S*|\(.*?\)")
_VERBS = """add address analy[sz]e apply audit build bump check clean close commit compare create debug deploy draft
    execute find fix generate implement investigate look merge migrate open organi[sz]e prepare publish pull push rebase
    refactor release resolve review run ship split summari[sz]e sync tag test translate triage update upgrade validate
    verify write"""
_ASKS = re.compile(
    r"(?i)\W*(?:(?:ok|okay|yes|now|then|please|pls|and|also|great|perfect|let'?s|(?:can|could|would) you|deep|"
    rf"do we need to)\W+)*(?=(?:{'|'.join(_VERBS.split())})\b)"
)
# It calls a command or a skill, so the task is written down already.
_WRITTEN_DOWN = re.compile(r"(?i)^[/$<]|\brun [/$][\w:-]+(?:\s|$)|^(?:execute|run|use)\b[^.\n]*\b(?:workflow|skill)\b")


class Ask(Event, array_like=True, gc=False):
    sentence: str  # the one that asks
    prompt: str  # with secrets masked


class Task(Struct):
    asks: list[Occurrence[Ask]]  # oldest first

    @property
    def roots(self) -> list[Session]:
        return roots_of(self.asks)

    @property
    def typical(self) -> Occurrence[Ask]:
        """The ask with the most of what is usually said, and the least else."""
        words = [telling_words(each.event.prompt) for each in self.asks]
        counts = Counter(word for some in words for word in some)
        fits = [sum(2 * counts[word] - len(words) for word in some) for some in words]
        return self.asks[max(range(len(fits)), key=lambda at: (fits[at], at))]

    @property
    def title(self) -> str:
        return self.typical.event.sentence.rstrip(".")

    @property
    def name(self) -> str:
        words = re.findall("[a-z]+", _PARTICULARS.sub(" ", self.title).lower())
        return "-".join([word for word in words if word not in STOP_WORDS][:4])[:64] or "task"


def telling_words(text: str) -> frozenset[str]:
    words = re.findall(r"[^\W\d_]{2,}", _PARTICULARS.sub(" ", text).lower())
    return frozenset(stem_of(word) for word in words if word not in STOP_WORDS)


def repeated_tasks(activities: Activities) -> list[Task]:
    """Those asked for in the most sessions first. Requests that mostly share a prompt are one task."""
    groups: dict[tuple[str | None, frozenset[str]], list[Occurrence[Ask]]] = {}
    leaders: dict[tuple[str | None, str], list[frozenset[str]]] = {}
    for ask in _asks(activities):
        project, words = ask.root.project, telling_words(ask.event.sentence)
        if len(words) < _FEWEST_WORDS:
            continue
        shared = Counter(leader for word in words for leader in leaders.get((project, word), ()))
        alike = (leader for leader, count in shared.most_common(8) if count >= _ALIKE * len(leader | words))
        key = project, next(alike, words)
        if key not in groups:
            for word in words:
                leaders.setdefault((project, word), []).append(words)
        groups.setdefault(key, []).append(ask)
    tasks: list[Task] = []
    taken: set[TurnRef] = set()
    for asks in sorted(groups.values(), key=lambda some: -len(roots_of(some))):
        own = {each.place: each for each in asks if each.place not in taken}
        if len(roots_of(own.values())) >= FEWEST_ASKS and 2 * len(own) > len(asks):
            tasks.append(Task(list(own.values())))
            taken |= own.keys()
    return tasks


def _asks(activities: Activities) -> Iterator[Occurrence[Ask]]:
    cache, seen = activities.cache, set()
    for root in activities.roots:
        for found in re.finditer(bytes([PROMPT]), cache.session_map(root).kinds):
            turn = cache.turn(root, number := found.end())
            if not turn or turn.role != "prompt" or not _SHORTEST <= len(turn.text) <= _LONGEST:
                continue
            identity = hash((turn.time or root.sid, turn.text))
            if identity in seen or _WRITTEN_DOWN.search(turn.text) or not activities.scope.covers(turn.time):
                continue
            seen.add(identity)
            typed = (line for line in turn.text.split("\n") if own_words(line))
            if not any(_ASKS.match(each) for line in typed for each in _SENTENCE_END.split(line)):
                continue
            prompt = presentable(turn.text).strip()
            for sentence in _SENTENCE_END.split(prompt):
                if _ASKS.match(sentence):
                    yield Occurrence(root, root, Ask(number, turn.time, identity, sentence.strip(), prompt))

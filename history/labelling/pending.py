"""The turns that have no label yet. A turn that several logs repeat is asked about once, and labelled in all."""

import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Literal

from msgspec import Struct

from ...analysis.signals.verdicts import doubtful_replies
from ...analysis.turns.facts import TurnFacts
from ..index.summary import Session
from ..labels.reading import labels_in
from ..sessions.cache import SessionCache
from ..sessions.labels import AnchoredLabel, Label, SessionKey
from ..sessions.scope import Scope

Subject = Literal["PERSON", "AGENT", "PLAN"]
Place = tuple[SessionKey, int, int]  # a session, an anchor and its turn's number
_STILL_RUNNING = 1800  # seconds since a session's last turn
_SHORTEST_PLAN = 100  # characters: entering plan mode is a call of the same kind


class PendingTurn(Struct, frozen=True):
    session: Session
    number: int
    subject: Subject
    places: list[Place]


class Backlog(Struct, frozen=True):
    turns: list[PendingTurn]  # the newest session's first, and within a session in order
    copied: list[AnchoredLabel]  # labels for turns that were already read in another log, which cost nothing

    @property
    def prompts(self) -> int:
        return sum(each.subject == "PERSON" for each in self.turns)


def backlog_of(cache: SessionCache, scope: Scope) -> Backlog:
    """Subagents are left out: nobody corrects them, or decides anything there."""
    sessions = cache.catalog.select(scope)
    labelled = dict(labels_in(cache, cache.catalog.select(Scope(scope.project, scope.folder))))
    known: dict[int, Label] = {}
    for session, labels in labelled.items():
        entries = cache.outline(session).entries
        known |= {entries[number - 1].identity: label for number, label in labels.items()}
    places: dict[int, list[Place]] = defaultdict(list)
    backlog = Backlog([], [])
    for session in sessions:
        entries = cache.outline(session).entries
        for number, subject in _worth_reading(session, entries):
            entry = entries[number - 1]
            if number in labelled.get(session, ()) or not scope.covers(entry.time):
                continue
            if entry.identity in known:
                backlog.copied.append(AnchoredLabel(session.key, entry.anchor, number, known[entry.identity]))
                continue
            if entry.identity not in places:
                backlog.turns.append(PendingTurn(session, number, subject, places[entry.identity]))
            places[entry.identity].append((session.key, entry.anchor, number))
    return backlog


def _worth_reading(session: Session, entries: Sequence[TurnFacts]) -> Iterator[tuple[int, Subject]]:
    """Every prompt and plan, but only the replies that might show confusion: all would cost several times as much."""
    doubtful = doubtful_replies(entries)
    if time.time() - session.ended < _STILL_RUNNING:  # or an agent that labels would chase its own replies for ever
        last_prompt = max((at for at, entry in enumerate(entries, 1) if entry.kind == "human"), default=0)
        entries = entries[:last_prompt]
    for number, entry in enumerate(entries, 1):
        if entry.aside:
            continue
        if entry.kind == "human":
            yield number, "PERSON"
        elif number in doubtful:
            yield number, "AGENT"
        elif entry.role == "plan" or (
            entry.tool_kind == "plan" and entry.status == "ok" and entry.size - entry.output_size > _SHORTEST_PLAN
        ):
            yield number, "PLAN"

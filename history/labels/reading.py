"""The labels that there are, by today's turn numbers. `SessionCache.labelled_share` says how much they cover."""

from collections.abc import Iterable, Iterator

from ..index.summary import Session
from ..sessions.cache import SessionCache
from ..sessions.copies import oldest_first
from ..sessions.label_overlay import by_number
from ..sessions.labels import Label, load_labels


def labels_in(
    cache: SessionCache, sessions: Iterable[Session], holding: str = ""
) -> Iterator[tuple[Session, dict[int, Label]]]:
    """Each session that has labels, oldest first. `holding` keeps only the labels with "rules", or "choices"."""
    stored = {} if cache.data_problem else load_labels(cache.data, holding)
    for session in oldest_first(each for each in sessions if each.key in stored):
        yield session, dict(sorted(by_number(cache.outline(session).entries, stored[session.key]).items()))


def labelled_turns(cache: SessionCache, sessions: Iterable[Session]) -> dict[Session, set[int]]:
    """The turns that a model has read, whatever it found there. Estimates about them should give way."""
    return {session: set(labels) for session, labels in labels_in(cache, sessions)}


def labelled_rules(cache: SessionCache, sessions: Iterable[Session]) -> Iterator[tuple[Session, int, str, str]]:
    """Each time that a rule was said: the session, the turn, the rule's key and its sentence.

    A turn that a resumed or forked log repeats is given once. A rule that was said only once is given too.
    """
    seen = set()
    for session, labels in labels_in(cache, sessions, "rules"):
        entries = cache.outline(session).entries
        for number, label in labels.items():
            if (identity := entries[number - 1].identity) not in seen:
                seen.add(identity)
                yield from ((session, number, rule.key, rule.sentence) for rule in label.rules)


def share_labelled(cache: SessionCache, sessions: Iterable[Session]) -> float:
    """Of the prompts of all these sessions."""
    sizes = [(session.prompts, cache.labelled_share(session)) for session in sessions if not session.parent]
    return sum(prompts * share for prompts, share in sizes) / max(sum(prompts for prompts, _ in sizes), 1)

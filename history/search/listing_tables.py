"""What every keystroke needs to know of a catalog, worked out once and looked up by sid."""

import re
from array import array
from collections import defaultdict
from functools import cached_property, lru_cache
from itertools import compress, repeat
from operator import attrgetter, contains

from cachetools import LRUCache

from ..index.summary import Session
from ..query.parse import Word
from ..sessions.catalog import Catalog

_FEWEST_TURNS = 50  # so that one bad turn in a tiny project is not a heatwave
_TITLE_LIKENESS, _MOST_ALIKE = 85, 20
_sid = attrgetter("sid")


class ListingTables:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        above = {}
        self.families: dict[int, list[Session]] = defaultdict(list)  # a main session's subagents and theirs
        for session in reversed(catalog.sessions):
            if session.parent and (root := catalog.root(session)) is not session:
                above[session.sid] = root.sid
                self.families[root.sid].append(session)
        # The sessions' own numbers lie all over memory. An array's are made afresh, side by side.
        subagents = array("q", sorted(above))
        self.above = dict(zip(subagents, array("q", map(above.__getitem__, subagents)), strict=True))  # their mains
        self.mains = array("q", [each.sid for each in catalog.sessions if each.sid not in self.above])  # newest first
        self.projects = {project.path: array("q", sorted(map(_sid, project.sessions))) for project in catalog.projects}
        self.rates: dict[str | None, float | None] = {each.path: _rate(each.sessions) for each in catalog.projects}
        self.rates[None] = _rate([each for project in catalog.projects for each in project.sessions])
        self._recent = LRUCache[tuple[Word, ...], dict[int, str]](8)

    @cached_property
    def _names(self) -> dict[int, str]:
        projects = self._catalog.projects
        return {each.sid: f"{each.title} {project.name}".lower() for project in projects for each in project.sessions}

    def titled(self, words: tuple[Word, ...]) -> dict[int, str]:
        """The main sessions whose title and project hold every word, or failing that something like it."""
        if words and words not in self._recent:  # while one word is typed, those before it stay the same
            self._recent[words] = self._holding(self.titled(words[:-1]), words[-1])
        return self._recent[words] if words else self._names

    def _holding(self, names: dict[int, str], word: Word) -> dict[int, str]:
        text = word.text.lower()
        found = dict(compress(names.items(), map(contains, names.values(), repeat(text))))
        if found or word.quoted or not text.isalpha() or len(text) < 6:
            return found
        from rapidfuzz import fuzz, process

        words = [each for each in self._words if len(each) >= len(text) - 1]
        alike = process.extract(text, words, scorer=fuzz.partial_ratio, score_cutoff=_TITLE_LIKENESS, limit=_MOST_ALIKE)
        pattern = re.compile("|".join(re.escape(each) for each, _, _ in alike))
        return dict(compress(names.items(), map(pattern.search, names.values()))) if alike else {}

    @cached_property
    def _words(self) -> list[str]:
        return sorted(set(" ".join(self._names.values()).split()))


tables_of = lru_cache(maxsize=2)(ListingTables)


def _rate(sessions: list[Session]) -> float | None:
    """The score in 100 turns, or None if that cannot be known."""
    rate = 100 * sum(each.score for each in sessions) / max(_FEWEST_TURNS, sum(each.turns for each in sessions))
    return rate if rate or not sessions or any(each.records_results for each in sessions) else None

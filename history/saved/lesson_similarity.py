"""Fuzzy comparison of lessons: with a query, and with each other. There are too few to need an index."""

from collections.abc import Sequence
from functools import cache, cached_property

import tantivy
from tantivy import Filter, TextAnalyzerBuilder, Tokenizer

from ..index.tokenizer import SHORTEST_FRAGMENT, folded, terms_of, unspaced_run

_FILLER = (
    "a about an and any are as at be by can did do does for from has have how i if in is it me my of on or our "
    "should so that the their then there this to us was we were what when where which why will with you your"
)
_SHORTEST_MISSPELLING = 4


class _Text:
    def __init__(self, text: str) -> None:
        self._text = text.encode(errors="replace").decode()

    @cached_property
    def folded(self) -> str:
        return folded(self._text)

    @cached_property
    def terms(self) -> set[str]:
        return set(terms_of(self._text))

    @cached_property
    def stems(self) -> set[str]:
        return set(_stemmer().analyze(" ".join(self.terms - _filler())))

    def match(self, word: str) -> float:
        """How well the text holds a word: as it is, in another form, inside a longer one, or misspelt."""
        from rapidfuzz import process
        from rapidfuzz.distance import OSA

        if word in self.terms or (unspaced_run().match(word) and word in self.folded):
            return 1
        if not self.stems.isdisjoint(_stemmer().analyze(word)):
            return 0.9
        if len(word) >= SHORTEST_FRAGMENT and word in self.folded:
            return 0.6
        if len(word) < _SHORTEST_MISSPELLING or not word.isalpha():
            return 0
        near = [*self.terms, *self.stems]
        return 0.5 * bool(process.extractOne(word, near, scorer=OSA.distance, score_cutoff=1 + (len(word) >= 8)))


class LessonWording:
    """What a lesson says."""

    def __init__(self, title: str, content: str, tags: Sequence[str] = (), quotes: Sequence[str] = ()) -> None:
        self.title, self.content, self.tags = _Text(title), _Text(content), _Text(" ".join(tags))
        self._quotes = _Text("\n".join(quotes))

    def match(self, word: str) -> float:
        own = 3 * max(self.title.match(word), self.tags.match(word)) + self.content.match(word)
        return own or 0.2 * (len(word) >= SHORTEST_FRAGMENT and word in self._quotes.folded)


def relevance(query: str, lessons: Sequence[LessonWording]) -> list[float]:
    """A score for each lesson, or 0. It must hold every word; where none does, most of the words will do."""
    words = _words_of(query)
    matches = [[lesson.match(word) for word in words] for lesson in lessons]
    needed = len(words) if any(map(all, matches)) else len(words) // 2 + 1
    return [sum(each) if sum(map(bool, each)) >= needed else 0 for each in matches]


def likeness(one: LessonWording, other: LessonWording) -> float:
    """From 0 to 1: how nearly two lessons have the same title, the same content, or the same words overall."""
    from rapidfuzz.fuzz import ratio

    return max(
        ratio(one.title.folded, other.title.folded, score_cutoff=90) / 100,
        _shared(one.title.stems, other.title.stems) - 0.1,  # a few words agree by chance more easily
        _shared(one.content.stems, other.content.stems),
        _shared(one.title.stems | one.content.stems, other.title.stems | other.content.stems),
    )


def _shared(one: set[str], other: set[str]) -> float:
    return 2 * len(one & other) / (len(one) + len(other) or 1)


def _words_of(query: str) -> list[str]:
    """A run of a script without spaces is one word."""
    words = [*terms_of(unspaced_run().sub(" ", query)), *unspaced_run().findall(query)]
    return list(dict.fromkeys([word for word in words if word not in _filler()] or words))


@cache
def _filler() -> frozenset[str]:
    return frozenset(terms_of(_FILLER))


@cache
def _stemmer() -> "tantivy.TextAnalyzer":

    return TextAnalyzerBuilder(Tokenizer.whitespace()).filter(Filter.stemmer("english")).build()

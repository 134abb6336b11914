"""Tells when two lessons say nearly the same."""

from ...analysis.text.english import FILLER_WORDS, stem_of
from ..index.tokenizer import folded, terms_of
from .lessons import Lesson

_NEAR_DUPLICATE = 0.6


def similar_lessons(lesson: Lesson, others: list[Lesson]) -> list[Lesson]:
    """Closest first: by the same title, the same content, or the same words overall."""
    from rapidfuzz.fuzz import ratio

    title, content = _stems(lesson.title), _stems(lesson.content)

    def likeness(other: Lesson) -> float:
        other_title, other_content = _stems(other.title), _stems(other.content)
        return max(
            ratio(folded(lesson.title), folded(other.title), score_cutoff=90) / 100,
            _shared(title, other_title) - 0.1,  # a few words agree by chance more easily
            _shared(content, other_content),
            _shared(title | content, other_title | other_content),
        )

    scored = [(likeness(each), each) for each in others if each.id != lesson.id]
    return [each for score, each in sorted(scored, key=lambda pair: -pair[0]) if score >= _NEAR_DUPLICATE]


def _stems(text: str) -> set[str]:
    return set(map(stem_of, set(terms_of(text)) - FILLER_WORDS))


def _shared(one: set[str], other: set[str]) -> float:
    return 2 * len(one & other) / (len(one) + len(other) or 1)

"""The terms of a text, which are its words and pairs of words, and what they weigh. Training uses the same terms."""

import re
from collections.abc import Mapping
from itertools import pairwise, repeat
from math import fsum

Lexicon = Mapping[str, float]  # the weight of each term, in log-odds
Terms = tuple[tuple[set[str], float], ...]

# A word, a mark that ends a clause, or one character of a script that needs no spaces.
_TOKEN = re.compile(r"[a-z\xe0-\u1fff]+|[.?!:,]|[\u3040-\ud7ff]")
_CLAUSE_END = re.compile(r"(?<=[.?!,:;])\s|\n| [-—] ")
_OPENING_TOKENS, _OPENING_VALUE = 6, 0.15
_FEWEST_TERMS = 8
_SAMPLE_TOKENS, _ENGLISH_SHARE = 16, 0.5
_QUOTED_WORDS = 6


def tokens_of(text: str) -> list[str]:
    return _TOKEN.findall(text.lower().replace("'", "").replace("’", "").replace("—", ",").replace("\n", "."))


def terms_of(tokens: list[str]) -> Terms:
    """Groups of terms, with the value that each has. In a long text each counts for less, but not in its opening."""
    everywhere = _grams(tokens)
    opening = {f">{gram}" for gram in _grams(["^", *tokens[:_OPENING_TOKENS]]) if gram != "^"}
    return (everywhere, max(len(everywhere), _FEWEST_TERMS) ** -0.5), (opening, _OPENING_VALUE)


def _grams(tokens: list[str]) -> set[str]:
    return {*tokens, *map(" ".join, pairwise(tokens))}


def weight_of(terms: Terms, lexicon: Lexicon) -> float:
    return sum([value * _sum(group, lexicon) for group, value in terms])


def _sum(terms: set[str], lexicon: Lexicon) -> float:
    return fsum(map(lexicon.get, terms, repeat(0.0)))  # exact, so the order of a set cannot tip a verdict


def is_english(tokens: list[str], lexicon: Lexicon) -> bool:
    """Whether the lexicon, which has seen little else, can speak for this text."""
    sample = tokens[:_SAMPLE_TOKENS]
    return sum(map(lexicon.__contains__, filter(str.isascii, sample))) >= _ENGLISH_SHARE * len(sample)


def heaviest_words(text: str, lexicon: Lexicon) -> str:
    """The few words in a row that weigh most, from the clause that does."""

    def weight(part: str) -> float:
        return _sum(_grams(tokens_of(part)), lexicon)

    words = max(_CLAUSE_END.split(text), key=weight).split()
    starts = range(max(len(words) - _QUOTED_WORDS + 1, 1))
    return max((" ".join(words[start : start + _QUOTED_WORDS]) for start in starts), key=weight).strip(" .,:;*—-")

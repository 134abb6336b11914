"""The terms of a text, which are its words and pairs of words, and what they weigh. Training uses the same terms."""

import re
from collections.abc import Mapping
from itertools import pairwise
from math import fsum

Lexicon = Mapping[str, float]  # the weight of each term, in log-odds
Terms = tuple[set[str], float]  # with the value that each has

# A word, a mark that ends a clause, or one character of a script that needs no spaces.
_TOKEN = re.compile(r"[a-z\xe0-\u1fff]+|[.?!:,]|[\u3040-\ud7ff]")
_CLAUSE_END = re.compile(r"(?<=[.?!,:;])\s|\n| [-—] ")
_OPENING_TOKENS, _OPENING_VALUE = 6, 0.15
_FEWEST_TERMS = 8
_SAMPLE_TOKENS, _ENGLISH_SHARE = 16, 0.5
_QUOTED_WORDS, _QUOTE_STEP = 6, 3


def tokens_of(text: str) -> list[str]:
    return _TOKEN.findall(text.lower().replace("'", "").replace("’", "").replace("—", ",").replace("\n", "."))


def all_terms(tokens: list[str]) -> Terms:
    """The more there are, the less each counts."""
    terms = _grams(tokens)
    return terms, max(len(terms), _FEWEST_TERMS) ** -0.5


def opening_terms(tokens: list[str]) -> Terms:
    terms = _grams(["^", *tokens[:_OPENING_TOKENS]])
    terms.remove("^")
    return terms, _OPENING_VALUE


def _grams(tokens: list[str]) -> set[str]:
    return {*tokens, *map(" ".join, pairwise(tokens))}


def weight_of(terms: Terms, lexicon: Lexicon) -> float:
    return terms[1] * _sum(terms[0], lexicon)


def _sum(terms: set[str], lexicon: Lexicon) -> float:
    return fsum(filter(None, map(lexicon.get, terms)))  # exact, so the order of a set cannot tip a verdict


def is_english(tokens: list[str], lexicon: Lexicon) -> bool:
    """Whether the lexicon, which has seen little else, can speak for this text."""
    sample = tokens[:_SAMPLE_TOKENS]
    return sum(map(lexicon.__contains__, filter(str.isascii, sample))) >= _ENGLISH_SHARE * len(sample)


def heaviest_words(text: str, lexicon: Lexicon) -> str:
    """The few words in a row that weigh most, from the clause that does."""

    def heaviest(parts: list[str]) -> str:
        return max(parts, key=lambda part: _sum(_grams(tokens_of(part)), lexicon)) if len(parts) > 1 else parts[0]

    words = heaviest(_CLAUSE_END.split(text)).split()
    starts = range(0, max(len(words) - _QUOTED_WORDS + _QUOTE_STEP, 1), _QUOTE_STEP)
    return heaviest([" ".join(words[start : start + _QUOTED_WORDS]) for start in starts]).strip(" .,:;*—-")

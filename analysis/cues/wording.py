"""The terms of a text, which are its words and pairs of words, and what they weigh. Training uses the same terms."""

import re
from collections.abc import Mapping
from itertools import pairwise, repeat

Lexicon = Mapping[str, float]  # the weight of each term, in log-odds

# A word, a mark that ends a clause, or one character of a script that needs no spaces.
_TOKEN = re.compile(r"[a-z\xe0-\u1fff]+|[.?!:,]|[\u3040-\ud7ff]")
_CLAUSE_END = re.compile(r"(?<=[.?!,:;])\s|\n| [-—] ")
_OPENING_TOKENS, _OPENING_VALUE = 6, 0.15
_FEWEST_TERMS = 8
_ENGLISH_SHARE = 0.5
_QUOTED_WORDS = 6


def tokens_of(text: str) -> list[str]:
    return _TOKEN.findall(text.lower().replace("'", "").replace("’", "").replace("—", ",").replace("\n", "."))


def terms_of(tokens: list[str]) -> tuple[tuple[set[str], float], ...]:
    """Sets of terms, with the value that each has. In a long text each counts for less, but not in its opening."""
    everywhere = _grams(tokens)
    opening = {f">{gram}" for gram in _grams(["^", *tokens[:_OPENING_TOKENS]]) - {"^"}}
    return (everywhere, max(len(everywhere), _FEWEST_TERMS) ** -0.5), (opening, _OPENING_VALUE)


def _grams(tokens: list[str]) -> set[str]:
    return {*tokens, *map(" ".join, pairwise(tokens))}


def weight_of(terms: tuple[tuple[set[str], float], ...], lexicon: Lexicon) -> float:
    return sum([value * sum(map(lexicon.get, group, repeat(0.0))) for group, value in terms])


def is_english(tokens: list[str], lexicon: Lexicon) -> bool:
    """Whether the lexicon, which has seen little else, can speak for this text."""
    return sum(map(lexicon.__contains__, filter(str.isascii, tokens))) >= _ENGLISH_SHARE * len(tokens)


def heaviest_words(text: str, lexicon: Lexicon) -> str:
    """The few words in a row that weigh most."""
    runs = (
        " ".join(words[start : start + _QUOTED_WORDS])
        for words in map(str.split, _CLAUSE_END.split(text))
        for start in range(max(len(words) - _QUOTED_WORDS + 1, 1))
    )
    return max(runs, key=lambda run: sum(map(lexicon.get, _grams(tokens_of(run)), repeat(0.0)))).strip(" .,:;*—-")

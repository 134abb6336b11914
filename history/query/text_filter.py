"""Search over texts that are not in the index, forgiving what the index forgives: fragments, endings and typos."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property, lru_cache

from ..index.tokenizer import SHORTEST_FRAGMENT, folded, terms_of
from ..index.vocabulary import SHORTEST_TYPO, TWO_TYPOS, stem_of
from .highlight import Highlighter
from .parse import Query, Word

_START, _END = "(?<![a-z0-9])", "(?![a-z0-9])"


class _Texts:
    """What is worked out once for a set of texts, so that each keystroke only scans them."""

    def __init__(self, texts: Sequence[str]) -> None:
        self.folded = [folded(text) for text in texts]

    @cached_property
    def by_stem(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for term in set(terms_of(" ".join({piece for text in set(self.folded) for piece in text.split()}))):
            if term.isalpha():
                found[stem_of(term)].append(term)
        return found

    def variants(self, word: str) -> list[str]:
        """Other forms of a word; failing those and the word itself, the terms that it may be a typo for."""
        if len(word) < SHORTEST_TYPO or not word.isalpha():
            return []
        forms = self.by_stem.get(stem_of(word), [])
        if forms or any(word in text for text in self.folded):
            return [form for form in forms if word not in form]
        from rapidfuzz import process
        from rapidfuzz.distance import OSA

        terms = [term for forms in self.by_stem.values() for term in forms]
        slips = 2 if len(word) >= TWO_TYPOS else 1
        near = process.extract(word, terms, scorer=OSA.distance, score_cutoff=slips, limit=20)
        near = near or process.extract(word, list(self.by_stem), scorer=OSA.distance, score_cutoff=1, limit=20)
        stems = {stem_of(term) for term, distance, _ in near if distance == near[0][1]}
        return [form for stem in sorted(stems) for form in self.by_stem.get(stem, ())]


_prepared = lru_cache(maxsize=4)(_Texts)


class TextFilter:
    """One query over some texts."""

    def __init__(self, query: Query, texts: Sequence[str]) -> None:
        self._texts = _prepared(tuple(texts))
        self._any_word = query.any_word
        self._words = [found for word in query.words if (found := self._expand(word))]
        self._is_open = not query.words
        self.highlighter = Highlighter([pattern.pattern for _, pattern in self._words])

    def ranked(self, headlines: Sequence[str]) -> list[int]:
        """The positions of the texts that match. Those with more of the words in their headline come first."""
        if not self._words:
            return list(range(len(headlines))) if self._is_open else []
        scores = {}
        for position, text in enumerate(self._texts.folded):
            held = self._held(text)
            if held == len(self._words) or (held and self._any_word):
                scores[position] = (-held, -self._held(folded(headlines[position])))
        return sorted(scores, key=scores.__getitem__)

    def _held(self, text: str) -> int:
        # `in` is many times quicker than the pattern, which only has to confirm.
        return sum(
            any((at := text.find(needle)) >= 0 and bool(pattern.search(text, at)) for needle in needles)
            for needles, pattern in self._words
        )

    def _expand(self, word: Word) -> tuple[list[str], re.Pattern[str]] | None:
        parts, text = terms_of(word.text), folded(word.text).strip(",.:;?!")
        if len("".join(parts)) < SHORTEST_FRAGMENT and text.isascii():  # `c++`, `db`
            is_ignored = not text or (len(text) == 1 and not parts)
            return (
                None if is_ignored else ([text], re.compile(_START + re.escape(text) + (_END if word.quoted else "")))
            )
        parts = re.findall(r"[^\W_]+", text) or [text]
        body = r"[\W_]*".join(map(re.escape, parts))
        if word.quoted:
            return parts[:1], re.compile(_START + body + _END)
        variants = self._texts.variants(parts[0]) if len(parts) == 1 else []
        return [parts[0], *variants], re.compile("|".join([*(_START + each + _END for each in variants), body]))

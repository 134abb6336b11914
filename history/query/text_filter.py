"""The one matcher for texts outside the index. It forgives what the index does: fragments, endings and typos."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from itertools import compress, repeat
from operator import contains

from msgspec import Struct

from ...analysis.text.english import stem_of
from ..index.tokenizer import SHORTEST_FRAGMENT, folded, terms_of
from ..index.vocabulary import SHORTEST_TYPO, nearest
from .highlight import Highlighter
from .parse import Query, Word, telling_words

_START, _END = "(?<![a-z0-9])", "(?![a-z0-9])"


class Matches(Struct, frozen=True):
    positions: list[int]  # of the texts that match, best first
    highlighter: Highlighter


class TextFilter:
    """Keep it for as long as the texts stay the same: while one word is typed, those before it are not redone."""

    def __init__(self, texts: Iterable[str], headlines: Sequence[str] = ()) -> None:
        """Texts with more of the words in their headline come first."""
        self._texts, self._headlines = list(map(folded, texts)), list(map(folded, headlines))
        self._holding = lru_cache(maxsize=16)(self._find)

    def matching(self, query: Query, or_most: bool = False) -> Matches:
        """The texts that hold every word. With `or_most`, failing that, those that hold most of the telling ones."""
        found = list(filter(None, map(self._holding, telling_words(query.words) if or_most else query.words)))
        unwanted = {at for each in filter(None, map(self._holding, query.excluded)) for at in each[1]}
        if not found:
            return Matches(
                [] if query.words else [at for at in range(len(self._texts)) if at not in unwanted], Highlighter()
            )
        patterns = [pattern for pattern, _ in found]
        positions = sorted(set.intersection(*(holders for _, holders in found)))
        held: Counter[int] = Counter()
        if query.any_word or (or_most and not positions):
            held.update(position for _, holders in found for position in holders)
            positions = sorted(at for at, words in held.items() if query.any_word or 2 * words > len(found))
        positions = [at for at in positions if at not in unwanted]
        if self._headlines:
            positions.sort(key=lambda at: (-held[at], -sum(bool(one.search(self._headlines[at])) for one in patterns)))
        return Matches(positions, Highlighter([each.pattern for each in patterns]))

    def _find(self, word: Word) -> tuple[re.Pattern[str], set[int]] | None:
        """A word's pattern and the texts that hold it, or None for a word that is ignored."""
        parts, text = terms_of(word.text), folded(word.text).strip(",.:;?!")
        if len("".join(parts)) < SHORTEST_FRAGMENT and text.isascii():  # `c++`, `db`
            if not text or (len(text) == 1 and not parts):
                return None
            needles, body = [text], _START + re.escape(text) + (_END if word.quoted else "")
        else:
            parts = re.findall(r"[^\W_]+", text) or [text]
            needles, body = parts[:1], r"[\W_]*".join(map(re.escape, parts))
            body = _START + body + _END if word.quoted else body
        holders = self._holders(needles[0], body)
        for variant in () if word.quoted or [text] != parts else self._variants(text, is_held=bool(holders)):
            holders |= self._holders(variant, _START + variant + _END)
            body = f"{_START}{variant}{_END}|{body}"
        return re.compile(body), holders

    def _holders(self, needle: str, pattern: str) -> set[int]:
        """`in` is many times quicker than the pattern, which only has to confirm."""
        texts, confirm = self._texts, re.compile(pattern).search
        likely = compress(range(len(texts)), map(contains, texts, repeat(needle)))
        return set(likely) if pattern == needle else {at for at in likely if confirm(texts[at], texts[at].find(needle))}

    def _variants(self, word: str, is_held: bool) -> list[str]:
        """Other forms of a word; failing those and the word itself, the terms that it may be a typo for."""
        if len(word) < SHORTEST_TYPO or not word.isalpha():
            return []
        forms = self._by_stem.get(stem_of(word), [])
        if forms or is_held:
            return [form for form in forms if word not in form]
        near = nearest(word, [term for forms in self._by_stem.values() for term in forms])
        stems = {stem_of(term) for term in near or nearest(word, list(self._by_stem), most_slips=1)}
        return [form for stem in sorted(stems) for form in self._by_stem.get(stem, ())]

    @cached_property
    def _by_stem(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for term in sorted(set(terms_of(" ".join(set(" ".join(self._texts).split()))))):
            if term.isalpha():
                found[stem_of(term)].append(term)
        return found

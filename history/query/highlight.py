"""Finds a query's words in a text, by the patterns that its expansion gave."""

import re
from collections.abc import Sequence
from itertools import islice

from ...analysis.text.sanitise import opening
from ..index.tokenizer import folded, unfolding

_SENTENCE_END = re.compile(r"[.?!][*)\"`]* +|[。？！]|\n\s*(?:[-*>#|]+ +|\d+[.)] )*")
_EXPLAINS = re.compile(r"\b(?:because|since|so that|cause[ds]?|reason|instead|rather than|decided|means|due to)\b")
_MARKUP = re.compile(r"\*\*(?=\S)(.+?)\*\*|^#+ |^```.*", re.MULTILINE)
_MOST_OF_A_WORD = 60  # places that are weighed


class Highlighter:
    def __init__(self, patterns: Sequence[str] = (), weights: Sequence[float] = ()) -> None:
        """One pattern a word, over folded text. Without `weights`, all words matter alike."""
        self.patterns = tuple(patterns)
        self._weights = weights or [1 / len(patterns) for _ in patterns]
        self._any = re.compile("|".join(f"({pattern})" for pattern in patterns)) if patterns else None

    def spans(self, text: str, most: int = 10_000) -> list[tuple[int, int]]:
        spans = [match.span() for match in islice(self._any.finditer(folded(text)), most)] if self._any else []
        unfolded = unfolding(text) if spans else int
        return [(unfolded(start), unfolded(end)) for start, end in spans]

    def best_position(self, text: str, width: int) -> int | None:
        """The first word of the stretch that holds most of the query. An explanation beats a heading."""
        plain = folded(text)
        found = sorted(
            (match.start(), word)
            for word, pattern in enumerate(self.patterns)
            for match in islice(re.finditer(pattern, plain), _MOST_OF_A_WORD)
        )
        best, most = None, 0.0
        for at, (position, _) in enumerate(found):
            words = {word for later, word in found[at : at + 16] if later - position < width}
            score = sum(self._weights[word] for word in words)
            if 1.2 * score > most:
                start = _sentence_start(plain, position, width)
                score *= 1.2 if _EXPLAINS.search(plain, start, position + width) else 1
                score *= 0.8 if plain[max(0, start - 2) : start] == "# " or plain[start] == "#" else 1
                best, most = (position, score) if score > most + 1e-9 else (best, most)
        return best and unfolding(text)(best)

    def excerpt(self, text: str, width: int) -> str:
        """One line from the start of the best sentence, if that leaves room for the words. Clean the text first."""
        position = self.best_position(text, width * 2 // 3) or 0
        start = 0 if len(text) <= width else _sentence_start(text, position, width // 3)
        is_midway = start > 0 and start == position - width // 3
        if is_midway and (space := text.find(" ", start, position)) >= 0:
            start = space + 1
        line = " ".join(_MARKUP.sub(r"\1", text[start : start + 4 * width]).split())
        is_cut = len(line) > width or start + 4 * width < len(text)
        return ("…" if is_midway else "") + opening(line, width) + ("…" if is_cut else "")


def _sentence_start(text: str, position: int, reach: int) -> int:
    earliest = max(0, position - reach)
    return max((end.end() for end in _SENTENCE_END.finditer(text, earliest, position)), default=earliest)

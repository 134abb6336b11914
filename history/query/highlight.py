"""Finds a query's words in a text, by the patterns that its expansion gave."""

import re
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import islice

from ...analysis.text.sanitise import opening
from ..index.tokenizer import folded, unfolding


class Highlighter:
    """Finds a query's words in a text."""

    def __init__(self, patterns: Sequence[str] = ()) -> None:
        self.patterns = tuple(patterns)
        self._any = re.compile("|".join(f"({pattern})" for pattern in patterns)) if patterns else None

    def spans(self, text: str, most: int = 10_000) -> list[tuple[int, int]]:
        spans = [match.span() for match in self._matches(text, most)]
        unfolded = unfolding(text) if spans else int
        return [(unfolded(start), unfolded(end)) for start, end in spans]

    def best_position(self, text: str, width: int) -> int | None:
        """The start of the first stretch of `width` characters that holds the most different words."""
        best, most = None, 0
        near = deque[re.Match[str]](maxlen=12)
        for match in self._matches(text, 500):
            near.append(match)
            while len(near) > 1 and match.end() - near[0].start() > width:
                near.popleft()
            if (words := len({each.lastindex for each in near})) > most:
                best, most = near[0].start(), words
            if most == len(self.patterns):
                break
        return best and unfolding(text)(best)

    def excerpt(self, text: str, width: int) -> str:
        """One line around the best place. Clean the text before calling this."""
        position = self.best_position(text, width * 2 // 3) or 0
        start = max(0, min(position - width // 5, len(text) - width))
        start = max(start, text.rfind("\n", start, position) + 1) if len(text) > width else 0
        if start and (space := text.find(" ", start - 1, position)) >= 0 and text[start - 1] != "\n":
            start = space + 1
        line = " ".join(text[start : start + 4 * width].split())
        is_cut = len(line) > width or start + 4 * width < len(text)
        return ("…" if start else "") + opening(line, width) + ("…" if is_cut else "")

    def _matches(self, text: str, most: int) -> Iterator[re.Match[str]]:
        return islice(self._any.finditer(folded(text)), most) if self._any else iter(())

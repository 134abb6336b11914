"""Finds a query's words in a text, by the patterns that its expansion gave."""

import re
from collections.abc import Sequence

from .tokens import folded


class Highlighter:
    """Finds a query's words in a text."""

    def __init__(self, patterns: Sequence[str] = ()) -> None:
        self.patterns = tuple(patterns)
        self._any = re.compile("|".join(f"({pattern})" for pattern in patterns)) if patterns else None

    def spans(self, text: str, most: int = 10_000) -> list[tuple[int, int]]:
        return [match.span() for match in self._matches(text, most)]

    def best_position(self, text: str, width: int) -> int | None:
        """The start of the first stretch of `width` characters that holds the most different words."""
        matches = self._matches(text, 500)
        best, most = None, 0
        for position, match in enumerate(matches):
            near = {each.lastindex for each in matches[position : position + 12] if each.end() - match.start() <= width}
            if best is None or len(near) > most:
                best, most = match.start(), len(near)
            if most == len(self.patterns):
                break
        return best

    def excerpt(self, text: str, width: int) -> str:
        """One line around the best place. Mask secrets before calling this."""
        position = self.best_position(text, width * 2 // 3) or 0
        start = max(0, min(position - width // 5, len(text) - width))
        start = max(start, text.rfind("\n", start, position) + 1) if len(text) > width else 0
        if start and (space := text.find(" ", start - 1, position)) >= 0 and text[start - 1] != "\n":
            start = space + 1
        line = " ".join(text[start : start + 4 * width].split())
        is_cut = len(line) > width or start + 4 * width < len(text)
        return "…" * bool(start) + line[:width].rstrip() + "…" * is_cut

    def _matches(self, text: str, most: int) -> list[re.Match[str]]:
        found = self._any.finditer(folded(text)) if self._any else iter(())
        return [match for _, match in zip(range(most), found, strict=False)]

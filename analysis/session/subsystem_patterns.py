"""Subsystems that the user defines: a name and a Python regular expression each."""

import math
import re
import time
import warnings
from collections.abc import Mapping
from functools import lru_cache

PATIENCE = 1.0  # seconds that a pattern may spend beyond its allowance, on one text or over many
_ALLOWANCE = 2e-5  # seconds a character
LONGEST_TEXT = 100_000
_MOST_UNROLLED = 100_000


class PatternError(ValueError):
    """The message names the subsystem whose pattern is at fault."""


def _unrolled(pattern: str) -> int:
    """A bound on how far counted repeats multiply: `regex` writes them all out, which can take gigabytes."""
    repeats = [(group, max(int(count), 1)) for group, count in re.findall(r"(\)?)\{(\d+)", pattern)]
    longest = max((count for group, count in repeats if not group), default=1)
    return longest * math.prod(count for group, count in repeats if group)


class PatternScheme:
    """Patterns are case-insensitive and unanchored, and are tried on files' paths and on dialogue."""

    def __init__(self, patterns: Mapping[str, str]) -> None:
        import re2
        import regex

        self.paths = dict(patterns)
        options = re2.Options()
        options.case_sensitive, options.log_errors, options.max_mem = False, False, 64 << 20
        # RE2 runs all its patterns in one linear pass. What it cannot express runs apart, against the clock.
        self._linear, self._linear_names = re2.Set.SearchSet(options), []
        self._backtracking = {}
        for name, pattern in patterns.items():
            try:
                with warnings.catch_warnings(action="ignore"):
                    re.compile(pattern)
                try:
                    if not pattern.isascii() or "{," in pattern:  # the two dialects differ there
                        raise re2.error(pattern)
                    self._linear.Add(pattern)
                    self._linear_names.append(name)
                except re2.error:
                    if _unrolled(pattern) > _MOST_UNROLLED:
                        raise OverflowError("it repeats too much") from None
                    self._backtracking[name] = regex.compile(pattern, regex.IGNORECASE)
            except (re.error, regex.error, OverflowError, RecursionError) as error:
                raise PatternError(f"the pattern for {name!r} is not a valid regular expression: {error}") from error
        try:
            self._linear.Compile()
        except re2.error as error:
            raise PatternError("the patterns are too large") from error
        self._credit = dict.fromkeys(self._backtracking, PATIENCE)
        self.of_file = lru_cache(maxsize=50_000)(self.of_words)

    def of_words(self, text: str) -> tuple[str, ...]:
        text = text[:LONGEST_TEXT]
        found = [self._linear_names[at] for at in sorted(self._linear.Match(text) or ())] if self._linear_names else []
        for name, pattern in self._backtracking.items():
            started, credit = time.thread_time(), self._credit[name] + _ALLOWANCE * (len(text) + 50)
            try:
                found += [name] if pattern.search(text, timeout=max(credit, 1e-3)) else []
                self._credit[name] = min(PATIENCE, credit - (time.thread_time() - started))
            except TimeoutError:
                raise PatternError(f"the pattern for {name!r} backtracks without end: simplify it") from None
        return tuple(found)

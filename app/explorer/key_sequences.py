"""Textual 8.2 crashes on the kitty protocol's optional fields, which terminals send for other keyboard layouts."""

import re
from contextlib import suppress

from textual import events
from textual._xterm_parser import XTermParser

# The key, its shifted and its US-layout form; the modifiers, and whether it is a press, a repeat or a release.
_SEQUENCE = re.compile(r"\x1b\[(\d*)(?::(\d*))?(?::(\d*))?(?:;(\d*)(?::(\d*))?)?(;[\d:]*)?([u~A-Z])")
_SHIFT, _SHORTCUT, _RELEASE = 0b1, 0b1110, "3"
_parse = XTermParser._parse_extended_key


def _parse_any(parser: XTermParser, sequence: str) -> list[events.Key] | None:
    if ":" in sequence and (found := _SEQUENCE.fullmatch(sequence)):
        key, shifted, in_us_layout, modifiers, action, text, end = found.groups("")
        held = int(modifiers or 1) - 1
        if action == _RELEASE:
            return []
        if held & _SHORTCUT:
            key = in_us_layout or key
        elif end == "u" and not text and (typed := shifted if held & _SHIFT else in_us_layout and key):
            text = f";{typed}"
        sequence = f"\x1b[{key};{modifiers}{text}{end}"
    with suppress(ValueError, OverflowError):
        return _parse(parser, sequence)
    return []


def accept_every_layout() -> None:
    XTermParser._parse_extended_key = _parse_any  # type: ignore[method-assign, assignment]

"""Masks secrets. Always give it a whole text and cut afterwards, or half a key slips through."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from .sanitise import plain
from .secret_names import Hint, hint_of
from .secret_rules import RULES, Place, Rule

MASK = "[redacted]"

_NAME_BACKWARDS = re.compile(rb"(?:(?i:yek) )?[\w.\x80-\xff-]+")
_LONGEST_NAME = 60


def redact(text: str) -> str:
    """Text with each secret replaced by MASK. Masking it again changes nothing."""
    return split_secrets(text)[0]


def split_secrets(text: str) -> tuple[str, list[str]]:
    """The masked text, and the values that were masked."""
    secrets: list[str] = []
    data = text.encode(errors="surrogatepass")
    # Again until nothing is found, since a mask changes what stands next to what.
    while (cued := _cues().Match(data)) and (spans := _spans(cued, data)):
        pieces, kept = [], 0
        for start, end in spans:
            pieces.append(data[kept:start])
            secrets.append(data[start:end].decode(errors="surrogatepass"))
            kept = end
        data = MASK.encode().join([*pieces, data[kept:]])
    return data.decode(errors="surrogatepass") if secrets else text, secrets


def presentable(text: str, mask: bool = True) -> str:
    """Log text made fit to show, copy or store."""
    text = plain(text)
    return redact(text) if mask else text


def _spans(cued: list[int], data: bytes) -> list[tuple[int, int]]:
    """In order, with those that overlap joined."""
    spans: list[tuple[int, int]] = []
    for start, end in sorted(span for number in cued for span in _found_by(RULES[number], data)):
        if spans and start <= spans[-1][1]:
            spans[-1] = spans[-1][0], max(end, spans[-1][1])
        else:
            spans.append((start, end))
    return spans


def _found_by(rule: Rule, data: bytes) -> Iterator[tuple[int, int]]:
    from .secret_values import is_secret, secret_at  # most runs never need its patterns compiled

    pattern, groups = _compiled(rule)
    position = 0
    while match := pattern.search(data, position):
        position = match.end()
        hint, place = rule.hint, rule.place
        if hint and b"name" in groups:
            name_end = match.end(groups[b"name"])
            name = _name_before(data, name_end)
            hint = min(hint, hint_of(name))
            if place is Place.SETTING and name.isupper() and data.startswith((b"=", b": "), name_end):
                place = Place.ENVIRONMENT
        if hint is Hint.NONE:
            continue
        if hint and b"at" in groups:
            span = secret_at(data, match.start(groups[b"at"]), hint, place)
        else:
            start, end = span = match.span(groups.get(b"value", 0))
            if hint and not is_secret(data[start:end].decode(errors="replace"), hint):
                continue
        if span:
            position = max(position, span[1])
            yield span


def _name_before(data: bytes, end: int) -> str:
    found = _NAME_BACKWARDS.match(data[max(end - _LONGEST_NAME, 0) : end][::-1])
    return found[0][::-1].decode(errors="replace") if found else ""


@cache
def _cues() -> Any:
    """One pass over a text tells which rules could match, and for most texts that is none."""
    import re2

    cues = re2.Set.SearchSet(_bytewise())
    for rule in RULES:
        cues.Add(rule.cue.encode())
    cues.Compile()
    return cues


@cache
def _compiled(rule: Rule) -> tuple[Any, dict[bytes, int]]:
    import re2

    pattern = re2.compile((rule.cue + rule.rest).encode(), _bytewise())
    return pattern, pattern.groupindex


def _bytewise() -> Any:
    import re2

    options = re2.Options()
    options.encoding = re2.Options.Encoding.LATIN1  # far smaller automata than UTF-8's
    options.max_mem = 32 << 20
    return options

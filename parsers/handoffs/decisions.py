"""A decision as it is written down: what was chosen, over what, and why."""

import re
from collections.abc import Iterator

from msgspec import Struct

from .tree import Node

_WHAT = ("decision", "decided", "choice", "chosen", "chose", "what")
_TOPIC = ("topic", "name", "title", "question", "area")
_WHY = ("reason", "rationale", "why", "because", "reasoning", "justification")
_INSTEAD = re.compile(
    r"(?:rejected )?(?:alternatives?|options)(?: considered| rejected)?|rejected|considered|instead of"
)
_REASON = re.compile(r"(?i)(?:[,;(]| [-–—])? ?\b(?:because|(?<=, )since|(?:reason|rationale|why):) |,? (?=so that )")
_DASH = re.compile(r" (?:--?|–|—) ")
_LISTED = re.compile(r"(?i)\balternatives?(?: considered)?(?:: ([^.]+)| \(([^)]+)\))")
_RATHER = re.compile(r"(?i)\b(?:instead of|rather than) (.+?)(?=[,;:)]|\.(?: |$)| [-–—(]| for | to |$)")
_OVER = re.compile(
    r"(?i)\b(?:chose|chosen|choose|picked|prefer\w*|with|use) .{1,80}? over (.+?)(?=[,;:)]|\.(?: |$)| [-–—(]| for |$)"
)
_NOTHING = re.compile(r"(?i)\W*(?:none|n/?a|nothing|tbd)?(?: yet| so far| currently)?\W*")


class Choice(Struct, frozen=True):
    choice: str
    topic: str | None = None  # the question that it settles, or its name
    alternatives: tuple[str, ...] = ()
    reason: str | None = None
    line: int | None = None


def says_nothing(text: str) -> bool:
    return len(text) < 30 and bool(_NOTHING.fullmatch(text))


def choice_in(sentence: str, topic: str | None = None, line: int | None = None) -> Choice:
    """Take a sentence such as "X rather than Y, because Z" apart."""
    what, *why = _REASON.split(sentence, maxsplit=1)
    if not what:
        what, why = sentence, []
    reason = why[0].strip() if why else None
    if reason and reason.count(")") > reason.count("("):
        reason = reason.rstrip(".").removesuffix(")")
    return Choice(what.rstrip(" ,;"), topic, _alternatives_in(what) or _listed_in(reason or ""), reason, line)


def choices_under(section: Node) -> Iterator[Choice]:
    """The entries of a section of decisions."""
    if section.text and not says_nothing(section.text):
        yield _entry(Node("", section.text, section.line, [each for each in section.children if _is_detail(each)]))
    entries: list[Node] = []
    for node in section.children:
        if not _is_detail(node):
            entries.append(Node(node.label, node.text, node.line, [*node.children], node.is_heading))
        elif entries:  # written beside its decision, not under it
            entries[-1].children.append(node)
    for node in entries:
        is_group = node.label and not node.text and node.children
        if is_group and not any(_is_detail(each) or each.name in _WHAT for each in node.children):
            yield from (_entry(each, node.label) for each in node.children if each.flattened)
        elif not says_nothing(node.flattened) and not (node.text.endswith(":") and not node.children):
            yield _entry(node)


def alternatives_of(node: Node) -> tuple[str, ...]:
    written = re.split(r";" if ";" in node.text else r",(?![^(]{0,200}\))", node.text)
    found = (each.strip(" .") for each in (*written, *(child.flattened for child in node.children)))
    return tuple(each for each in found if not says_nothing(each))


def _is_detail(node: Node) -> bool:
    return node.name in _WHY or bool(_INSTEAD.fullmatch(node.name))


def _entry(node: Node, topic: str | None = None) -> Choice:
    others = [each for each in node.children if not _is_detail(each)]
    what, about, why = node.child(*_WHAT), node.child(*_TOPIC), node.child(*_WHY)
    label = "" if node.name.rstrip("0123456789 ") in _WHAT else node.label
    text = node.text
    if what:
        label, text = node.whole if label else text, what.value
        if (chosen := node.child("choice", "chosen")) and chosen is not what:  # a table of Decision | Choice
            label, text = what.value, chosen.value
    elif not node.whole and others:
        label, text = ("", about.value) if about else (others[0].label, others[0].value)
        about, others = None, others[1:]
    topic = label or (about.value if about else topic)
    found = choice_in(text, topic, node.line) if text else Choice(label, None, (), None, node.line)
    choice, topic, reason = found.choice, found.topic, why.value if why else found.reason
    if why and found.reason:
        choice = text
    if not reason and text and re.fullmatch(r"[a-z\d]+(?:[_-][a-z\d]+)+", label):  # name: rationale
        choice, topic, reason = label, None, text
    elif not reason and len(halves := _DASH.split(choice, maxsplit=1)) == 2:
        choice, reason = halves
    elif not reason and not what:
        reason = "; ".join(each.flattened for each in others) or None
    listed = [
        one for each in node.children if _is_detail(each) and each.name not in _WHY for one in alternatives_of(each)
    ]
    return Choice(choice, topic, tuple(listed) or found.alternatives, reason, node.line)


def _alternatives_in(text: str) -> tuple[str, ...]:
    text = text[:2000]
    named = _RATHER.search(text) or _OVER.search(text)
    return _listed_in(text) or (tuple(named[1].split(" or ")) if named and named[1] != "alternatives" else ())


def _listed_in(text: str) -> tuple[str, ...]:
    listed = _LISTED.search(text[:2000])
    return alternatives_of(Node("", listed[1] or listed[2], 0)) if listed else ()

"""YAML as agents write it. A quarter of it is invalid, and valid YAML drops ` #47` as a comment.

So the layout is read from the indentation, and PyYAML reads each quoted or bracketed value by itself.
A value that it refuses stands as it was written, and spoils nothing else.
"""

import re
from collections.abc import Sequence
from typing import Any

from .tree import DEEPEST, Node, indent_of

NumberedLine = tuple[int, str]  # its number, and its text

_KEY = re.compile(r"""("[^"]*"|'[^']*'|[^\s"'`\[{#](?:(?!: )[^`"]){0,80}?) ?:(?: +|$)""")
_DASH = re.compile(r"[-*•](?: +|$)")
_NOT_CONTENT = re.compile(r"(?:---|\.\.\.|```\w*) *$|%YAML")
_COMMENT = re.compile(r"(?:^| )#(?: .*|$)")
_BLOCK = re.compile(r"[|>][-+\d]{0,2}(?: +#.*)?")
_SIMPLY_QUOTED = re.compile(r""""[^"\\\n]*"|'[^'\n]*'""")
_LONGEST_QUOTED = 20_000


def yaml_tree(lines: Sequence[str]) -> list[Node]:
    """The top-level keys of every document in the file."""
    numbered = enumerate((line.expandtabs(2).rstrip() for line in lines), 1)
    content = [(number, line) for number, line in numbered if line and line[0] != "#" and not _NOT_CONTENT.match(line)]
    if content and content[0][1].startswith("{"):
        return _value("", content[0][0], content[0][1], content[1:], 0).children
    return _nodes(content, 0)


def _nodes(lines: Sequence[NumberedLine], depth: int) -> list[Node]:
    """A line takes in those that are indented further, and a key also takes a list at its own indentation."""
    groups: list[list[NumberedLine]] = []
    margin, takes_list = -1, False
    for number, line in lines:
        indent, text = indent_of(line), line.lstrip()
        if groups and (indent > margin or (indent == margin and takes_list and _DASH.match(text))):
            groups[-1].append((number, line))
        elif not text.startswith("#"):
            groups.append([(number, line)])
            margin, takes_list = indent, not _DASH.match(text) and _COMMENT.sub("", text).rstrip().endswith(":")
    return [_node(group, depth) for group in groups]


def _node(lines: Sequence[NumberedLine], depth: int) -> Node:
    (number, line), rest = lines[0], lines[1:]
    text = line.lstrip()
    if depth >= DEEPEST:
        return Node("", " ".join(each.strip() for _, each in lines), number)
    if dash := _DASH.match(text):
        text = text[dash.end() :]
        column = indent_of(line) + dash.end()
        beside = (each.lstrip() for _, each in rest if indent_of(each) <= column)
        # Where prose carries on below, the first line's colon belongs to a sentence and opens no set of keys.
        if _KEY.match(text) and all(_KEY.match(each) or _DASH.match(each) or each[0] == "#" for each in beside):
            keys = _nodes([(number, " " * column + text), *rest], depth + 1)
            return keys[0] if len(keys) == 1 else Node("", "", number, keys)
    if key := _KEY.match(text):
        return _value(key[1].strip("\"'"), number, text[key.end() :], rest, depth)
    return _value("", number, text, rest, depth)


def _value(label: str, number: int, text: str, rest: Sequence[NumberedLine], depth: int) -> Node:
    pieces = [line.strip() for _, line in rest]
    if _BLOCK.fullmatch(text):
        return Node(label, ("\n" if text[0] == "|" else " ").join(pieces), number)
    if not _COMMENT.sub("", text):
        below = next((piece for piece in pieces if not piece.startswith("#")), "")
        if _DASH.match(below) or _KEY.match(below):
            return Node(label, "", number, _nodes(rest, depth + 1))
    written = "\n".join([text, *pieces]).strip()
    if _SIMPLY_QUOTED.fullmatch(written):
        return Node(label, written[1:-1], number)
    if written.startswith(('"', "'", "[", "{")) and (node := _by_the_rules(label, written, number)):
        return node
    own = next((at for at, piece in enumerate(pieces) if _DASH.match(piece)), len(pieces))
    value = " ".join(filter(None, (_COMMENT.sub("", piece).strip() for piece in (text, *pieces[:own]))))
    if len(value) > 1 and value[0] == value[-1] and value[0] in "\"'":
        value = value[1:-1]
    return Node(label, "" if value in ("~", "null") else value, number, _nodes(rest[own:], depth + 1))


def _by_the_rules(label: str, written: str, number: int) -> Node | None:
    if written == "[]":
        return Node(label, "", number)
    if len(written) > _LONGEST_QUOTED or written.startswith(("[x]", "[X]", "[ ]", "[->]", "[→]")):
        return None
    import yaml

    try:
        return _converted(label, yaml.compose(written, yaml.BaseLoader), number, set(), 0)
    except (yaml.YAMLError, RecursionError, ValueError, OverflowError):
        return None


def _converted(label: str, value: Any, first: int, seen: set[int], depth: int) -> Node:
    if id(value) in seen or depth > DEEPEST:  # aliases can make a few lines stand for billions
        raise ValueError("too intricate")
    seen.add(id(value))
    line = first + value.start_mark.line
    if value.id == "scalar":
        return Node(label, value.value, line)
    pairs = value.value if value.id == "mapping" else [(None, item) for item in value.value]
    names = [key.value if key and key.id == "scalar" else "" for key, _ in pairs]
    children = [_converted(name, item, first, seen, depth + 1) for name, (_, item) in zip(names, pairs, strict=True)]
    return children[0] if len(children) == 1 and not label and depth else Node(label, "", line, children)

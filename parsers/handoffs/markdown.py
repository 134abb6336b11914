"""A Markdown handoff as a tree. Ledgers give single lines a meaning, where Markdown would run them together."""

import re
from collections.abc import Sequence

from .lenient_yaml import yaml_tree
from .tree import DEEPEST, Node, indent_of

_HEADING = re.compile(r"(#{1,6})(?: +|(?<=##))(.*)")
_BULLET = re.compile(r"(?:[-*+•]|\d{1,3}[.)])(?: +|$)")
_CHECKBOX = re.compile(r"\[(?:[ xX→✓~]|->)\]")
_LABEL = re.compile(r"(\*\*|__)([^*]{1,100}?)(?::\1|\1 ?:|\1$)|(\w(?:(?!: )[^`\"*]){0,50}?) ?:(?= |$)")
_RULE = re.compile(r"-{3,}|={3,}|\*{3,}")
_FENCE = re.compile(r"`{3,}(?=[^`]*$)|~{3,}")
_HEADER_KEY = re.compile(r"[\w-]+:(?: |$)")


def markdown_tree(lines: Sequence[str]) -> list[Node]:
    """The front matter's keys, then the body's sections."""
    end = _front_matter_end(lines)
    body = _Body()
    for number, line in enumerate(lines[end:], end + 1):
        body.take(number, line.expandtabs(4).rstrip())
    return [*yaml_tree(lines[:end]), *body.root.children]


def _front_matter_end(lines: Sequence[str]) -> int:
    """A hook may put its own keys above the front matter, or a second block of it."""
    end, is_open = 0, False
    for number, line in enumerate(lines, 1):
        if line.rstrip() == "---":
            end, is_open = number, True
        elif line.strip() and not (_HEADER_KEY.match(line) or (is_open and line.startswith((" ", "\t", "- ")))):
            is_comment = is_open and end < number - 1 and line.startswith("# ") and lines[number - 2].strip()
            if not is_comment:
                break
    return end


def labelled(text: str, line: int) -> Node:
    if label := _LABEL.match(text):
        return Node(label[2] or label[3], text[label.end() :].strip().replace("**", ""), line)
    return Node("", text.replace("**", ""), line)


class _Body:
    def __init__(self) -> None:
        self.root = Node("", "", 0)
        self._sections = [(0, self.root)]  # each with its level
        self._items: list[tuple[int, Node]] = []  # each with its indentation
        self._open: Node | None = None  # what a wrapped line continues
        self._may_be_title = False  # a section's only paragraph is no title, even with a rule under it
        self._columns: list[str] = []
        self._closer = ""  # what ends the code or the comment in hand

    def take(self, number: int, line: str) -> None:
        text, before, self._open = line.strip(), self._open, None
        if not text.startswith("|"):
            self._columns = []
        if self._closer:
            self._closer = "" if self._closer in text else self._closer
        elif fence := _FENCE.match(text):
            self._closer = fence[0]
        elif text.startswith("<!--"):
            self._closer = "" if "-->" in text else "-->"
        elif heading := _HEADING.fullmatch(text):
            self._start(len(heading[1]), heading[2].rstrip("# "), number)
        elif _RULE.fullmatch(text):
            self._take_rule(text, before)
        elif text.startswith("|"):
            self._take_row([cell.strip().replace("**", "") for cell in text.strip("|").split("|")], number)
        elif text:
            self._take_text(text.removeprefix("> "), indent_of(line), number, before)

    def _start(self, level: int, title: str, number: int) -> None:
        label, _, text = title.replace("**", "").partition(":")
        node = Node(label.strip(), text.strip(), number, is_heading=True)
        while self._sections[-1][0] >= level:
            self._sections.pop()
        self._sections[-1][1].children.append(node)
        self._sections.append((level, node))
        self._items = []

    def _take_rule(self, rule: str, before: Node | None) -> None:
        is_underline = before and not before.label and self._items[-1][0] < 0 and len(before.text) <= 40
        if before and is_underline and not _CHECKBOX.match(before.text) and self._may_be_title:
            self._sections[-1][1].children.pop()
            self._start(1 if rule[0] == "=" else 2, before.text, before.line)
        self._items = []

    def _take_row(self, cells: list[str], number: int) -> None:
        if not self._columns:
            self._columns = cells
        elif "".join(cells).strip("-: "):
            named = [Node(name, cell, number) for name, cell in zip(self._columns, cells, strict=False) if name != "#"]
            self._sections[-1][1].children.append(Node("", "", number, named))

    def _take_text(self, text: str, indent: int, number: int, before: Node | None) -> None:
        bullet = _BULLET.match(text)
        node = labelled(text[bullet.end() :] if bullet else text, number)
        is_item = bool(bullet or _CHECKBOX.match(text))
        if before and not is_item and not (node.label and node.label.count(" ") < 3):
            before.text, self._open = f"{before.text} {node.whole}".lstrip(), before
            return
        if not is_item and not indent:
            indent = -1  # a paragraph, which owns the list below it if it is only a label
        while self._items and (self._items[-1][0] >= indent or (self._items[-1][0] < 0 and self._items[-1][1].text)):
            self._items.pop()
        section = self._sections[-1][1]
        self._may_be_title = section is self.root or bool(section.children)
        (self._items or self._sections)[-1][1].children.append(node)
        self._items = [*self._items[:DEEPEST], (indent, node)]
        self._open = node

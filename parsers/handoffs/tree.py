"""The shape that Markdown and YAML handoffs are both read into, so that one reader makes sense of either."""

import re
from functools import lru_cache

from msgspec import Struct

DEEPEST = 20  # levels; what is nested further reads as text


class Node(Struct):
    """A heading, a key, a list item or a paragraph, with all that lies under it."""

    label: str  # the heading, the key, or what came before a colon
    text: str
    line: int
    children: list["Node"] = []
    is_heading: bool = False

    @property
    def name(self) -> str:
        return _name_in(self.label) if self.label else ""

    @property
    def whole(self) -> str:
        return ": ".join(filter(None, (self.label, self.text)))

    @property
    def value(self) -> str:
        """Its own text, else that of everything under it."""
        return self.text or "; ".join(filter(None, (child.flattened for child in self.children)))

    @property
    def flattened(self) -> str:
        return ": ".join(filter(None, (self.label, self.value)))

    def child(self, *names: str) -> "Node | None":
        return next((each for name in names for each in self.children if each.name == name), None)


@lru_cache(maxsize=1024)
def _name_in(label: str) -> str:
    """A label in lower case, with no numbering, markup or punctuation."""
    return " ".join(re.findall(r"[^\W_]+", label[:100].lower())).lstrip("0123456789 ")


def indent_of(line: str) -> int:
    return len(line) - len(line.lstrip(" "))

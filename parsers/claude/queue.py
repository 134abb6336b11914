"""Claude Code's queue. Some versions keep text typed during work nowhere else: it is enqueued, then removed."""

import re

from .messages import user_parts
from .records import Content

_BARE_COMMAND = re.compile(r"/[\w:-]+")


class PromptQueue:
    def __init__(self) -> None:
        self._waiting: list[str] = []  # the person's words, or "" for anything else
        self._last_taken = ""

    def take(self, operation: str, content: Content) -> str:
        """Follow one operation, and return the person's words if it handed any to the model in mid-turn."""
        words = next((text for _, role, text in user_parts(content) if role == "prompt"), "")
        if operation == "enqueue":
            self._waiting.append(words)
            return ""
        if operation == "popAll":
            self._waiting.clear()
            return ""
        if not content:  # older versions do not name what they take
            words = self._waiting[0] if self._waiting else ""
        if words in self._waiting:
            self._waiting.remove(words)
        self._last_taken = words
        return words if operation == "remove" and not _BARE_COMMAND.fullmatch(words) else ""

    def note_delivery(self, words: str) -> None:
        """If these words still seem to wait, they overtook the entry that seemed to be taken."""
        if words != self._last_taken and words in self._waiting:
            self._waiting[self._waiting.index(words)] = ""

"""What is hidden from a text before anyone sees it."""

from collections.abc import Callable
from functools import cache
from typing import Any

from msgspec import Struct

from .redaction import presentable
from .sanitise import one_line


class Privacy(Struct, frozen=True):
    """Clean a text before cutting it, as half a secret is not recognised. Each exit then cleans it once more."""

    mask: bool = True
    anonymise: Callable[[str], str] = str

    @property
    def for_storage(self) -> "Privacy":
        """--anonymize is for what is shared, so it never alters what the user keeps."""
        return Privacy(self.mask)

    def clean(self, text: str) -> str:
        return self.anonymise(presentable(text, self.mask))

    def line(self, text: str, limit: int = 200) -> str:
        return one_line(self.clean(text), limit)

    def clean_all(self, value: Any) -> Any:
        return with_texts(value, cache(self.clean))


MASKED, UNMASKED = Privacy(), Privacy(mask=False)


def with_texts(value: Any, change: Callable[[str], str]) -> Any:
    """A value with each text in it changed, at any depth. A key may be a path, so keys are too."""
    if isinstance(value, str):
        return change(value)
    if isinstance(value, dict):
        return {with_texts(key, change): with_texts(item, change) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(with_texts(item, change) for item in value)
    if isinstance(value, Struct):
        return type(value)(**{name: with_texts(getattr(value, name), change) for name in value.__struct_fields__})
    return value

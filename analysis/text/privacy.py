"""What is hidden from a text before anyone sees it."""

from collections.abc import Callable
from typing import Any

from msgspec import Struct
from msgspec.structs import asdict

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
        """A value with each text in it cleaned, at any depth."""
        if isinstance(value, dict):
            return {key: self.clean_all(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return type(value)(map(self.clean_all, value))
        if isinstance(value, Struct):
            return type(value)(**self.clean_all(asdict(value)))
        return self.clean(value) if isinstance(value, str) else value


MASKED, UNMASKED = Privacy(), Privacy(mask=False)

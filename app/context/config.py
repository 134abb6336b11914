"""The one optional configuration file."""

import os
import re
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Struct

from ...history.base.errors import BadInput, describe


class ReviewSettings(Struct, forbid_unknown_fields=True, frozen=True):
    backend: Literal["claude", "codex", "endpoint"] | None = None
    model: str | None = None
    url: str | None = None


class Settings(Struct, forbid_unknown_fields=True, frozen=True):
    homes: tuple[str, ...] = ()
    auto_archive: bool = True
    notes: Annotated[str, msgspec.Meta(min_length=1)] = "notes.md"
    theme: str = "dark"
    keys: dict[str, str] = {}
    semantic_model: str = "Xenova/all-MiniLM-L6-v2"
    review: ReviewSettings = ReviewSettings()


class Config:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._text = ""
        self.settings = self._load() if path.exists() else Settings()

    def resolve(self, path: str) -> Path:
        return self.path.parent / os.path.expanduser(path)

    def mistake(self, key: str, message: str, table: str = "") -> BadInput:
        """An error that points at the line on which a key is set."""
        header = self._setting(table) if table else None
        setting = self._setting(key, header.start() if header else 0) or header
        line = f", line {self._text.count(chr(10), 0, setting.start()) + 1}" if setting else ""
        return BadInput(f"{self.path}{line}: {message}")

    def _setting(self, key: str, start: int = 0) -> re.Match[str] | None:
        pattern = rf"""^[ \t]*\[?[ \t]*(?:\w+\.)?["']?{re.escape(key)}["']?[ \t]*[=\].]"""
        return re.compile(pattern, re.MULTILINE).search(self._text, start)

    def _load(self) -> Settings:
        import tomllib

        try:
            self._text = self.path.read_text(encoding="utf-8-sig")
            values = tomllib.loads(self._text)
        except OSError as error:
            raise BadInput(f"Cannot read {describe(error)}") from error
        except UnicodeDecodeError as error:
            raise BadInput(f"{self.path} is not UTF-8 text. Save it as UTF-8.") from error
        except tomllib.TOMLDecodeError as error:
            where = re.search(r" \(at (line \d+|end of document).*\)$", str(error))
            line = f"line {len(self._text.splitlines())}" if not where or where[1][0] == "e" else where[1]
            reason = str(error)[: where.start() if where else None]
            advice = " Put a path with backslashes in 'single quotes'." if re.search("hex value|scaped", reason) else ""
            raise BadInput(f"{self.path}, {line}: {reason}.{advice}") from error
        try:
            return msgspec.convert(values, Settings)
        except msgspec.ValidationError as error:
            raise self._explain(str(error), values) from error

    def _explain(self, message: str, values: dict[str, Any]) -> BadInput:
        problem, _, place = message.partition(" - at ")
        keys = re.findall(r"\.(\w+)", place)
        if unknown := re.search(r"unknown field `(.*)`", problem):
            choices = ", ".join((ReviewSettings if keys else Settings).__struct_fields__)
            return self.mistake(unknown[1], f"there is no setting {unknown[1]!r}. Choose from: {choices}.", *keys)
        if place.startswith("`$.keys["):  # msgspec does not say which
            keys += [next(name for name, value in values["keys"].items() if not isinstance(value, str))]
        if "enum" in problem:
            problem += ". Choose from: claude, codex, endpoint"
        return self.mistake(keys[-1], f"{'.'.join(keys)}: {problem}.", *keys[:-1])

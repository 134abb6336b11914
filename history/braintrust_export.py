"""Reads the rows of a Braintrust export, in whichever shape it was saved."""

import codecs
from collections.abc import Iterator
from io import TextIOWrapper
from itertools import chain
from pathlib import Path
from typing import Any

from ..parsers.values import load_json
from .errors import BadInput, SondageError

_WRAPPERS = ("events", "data")


def export_files(path: Path) -> list[Path]:
    """The file itself, or the parts that `bt sync pull` left in a folder."""
    if not path.exists():
        raise BadInput(f"There is no file or folder {path}.")
    if not path.is_dir():
        return [path]
    for pattern in ("*.jsonl", "*.json"):
        if files := sorted(file for file in path.rglob(pattern) if file.is_file() and not file.name.startswith(".")):
            return files
    raise SondageError(f"{path} holds no .jsonl or .json file.")


def export_rows(path: Path) -> Iterator[Any]:
    """Each row as it is, and None for a line that is not JSON."""
    with path.open("rb") as raw:
        head = raw.peek(2)
        encoding = "utf-16" if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig"
        lines = (line for line in TextIOWrapper(raw, encoding, "replace") if not line.isspace())
        first = next(lines, "")
        if not first:
            return
        if not first.lstrip().startswith(("{", "[")):
            if path.suffix.lower() in (".csv", ".tsv") or ("," in first and first.rstrip().isprintable()):
                raise SondageError(f"{path} looks like CSV, which Sondage does not import. Export the logs as JSON.")
            raise SondageError(f"{path} is not JSON. Export the logs as JSON, and unpack a compressed file first.")
        if (opening := _parsed(first)) is not None:
            documents = chain([opening], map(_parsed, lines))
        else:
            documents = chain(_spread_over_lines(path, [first, *lines]))
        for document in documents:
            yield from _unwrapped(document)


def _parsed(line: str) -> Any:
    try:
        return load_json(line)
    except ValueError:
        return None


def _spread_over_lines(path: Path, lines: list[str]) -> list[Any]:
    """One indented document, or else JSON lines of which the first is damaged."""
    try:
        return [load_json("".join(lines))]
    except ValueError as error:
        if len(lines) > 1 and lines[1].startswith("{") and _parsed(lines[1]):
            return [_parsed(line) for line in lines]
        raise SondageError(f"{path} is not valid JSON: {error}.") from error


def _unwrapped(document: Any) -> list[Any]:
    if isinstance(document, dict) and "span_id" not in document:
        document = next((document[key] for key in _WRAPPERS if isinstance(document.get(key), list)), document)
    return document if isinstance(document, list) else [document]

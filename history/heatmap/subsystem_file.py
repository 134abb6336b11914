"""The subsystems file: a JSON object of name to pattern."""

import json
import re
from collections.abc import Mapping
from pathlib import Path

from ...analysis.session.subsystem_patterns import PatternError, PatternScheme
from ...analysis.text.sanitise import one_line
from ..base.errors import BadInput, SondageError, describe
from ..base.output_file import save_new

IN_PROJECT = Path(".sondage", "subsystems.json")
LARGEST_FILE = 1 << 20
MOST_SUBSYSTEMS = 500


def read_scheme(path: Path) -> PatternScheme:
    try:
        with open(path, "rb") as file:
            data = file.read(LARGEST_FILE + 1)
        if len(data) > LARGEST_FILE:
            raise BadInput(f"{path} is larger than 1 MB, so it is not a subsystems file.")
        patterns = json.loads(data, object_pairs_hook=lambda pairs: _without_repeats(path, pairs))
    except OSError as error:
        raise BadInput(f"Cannot read the subsystems file {describe(error)}") from error
    except json.JSONDecodeError as error:
        advice = "Write each backslash twice." if "escape" in error.msg else "JSON has no comments or trailing commas."
        raise BadInput(f"{path}, line {error.lineno}: not valid JSON ({error.msg}). {advice}") from error
    except (UnicodeDecodeError, RecursionError) as error:
        raise BadInput(f"{path} is not JSON in UTF-8.") from error
    if not isinstance(patterns, dict) or not 0 < len(patterns) <= MOST_SUBSYSTEMS:
        raise BadInput(f'{path} must hold 1 to {MOST_SUBSYSTEMS} names with patterns, as in {{"auth": "login|oauth"}}.')
    for name, pattern in patterns.items():
        if not isinstance(pattern, str) or not pattern:
            raise BadInput(f"{path}: the pattern for {name!r} must be a string that is not empty.")
        if "\b" in pattern:
            raise BadInput(f"{path}: in JSON, \\b is a backspace. Write \\\\b in the pattern for {name!r}.")
    try:
        return PatternScheme({one_line(name): pattern for name, pattern in patterns.items()})
    except PatternError as error:
        raise BadInput(f"{path}: {error}") from error


def _without_repeats(path: Path, pairs: list[tuple[str, object]]) -> dict[str, object]:
    found: dict[str, object] = {}
    for name, pattern in pairs:
        if name in found:
            raise BadInput(f"{path}: {name!r} is given twice. Join its patterns with |.")
        found[name] = pattern
    return found


def write_starter(path: Path, folders: Mapping[str, str]) -> None:
    """`folders` maps names to the paths that were derived for them."""
    patterns = {name: f"(^|[\\s/]){re.escape(folder)}" for name, folder in folders.items() if folder}
    if not patterns:
        raise SondageError("The sessions in scope touched no files to start from.")
    refusal = SondageError(f"{path} is already there, and was left as it is.")
    save_new(path, json.dumps(patterns, indent=2, ensure_ascii=False) + "\n", refusal)

"""Saves an answer to a file that the user named, without ever replacing one unasked."""

import os
from pathlib import Path

from .app_dirs import replacing
from .errors import BadInput, SondageError, describe


def check_destination(path: Path, force: bool) -> None:
    if not path.parent.is_dir():
        raise BadInput(f"There is no folder {path.parent}.")
    if os.path.lexists(path) and not (force and path.is_file()):
        advice = "Name another file, or add --force to replace it." if path.is_file() else "Name a new file."
        raise BadInput(f"{path} already exists. {advice}")


def save(path: Path, text: str, force: bool, is_empty: bool = False) -> None:
    """An empty answer replaces nothing: a wrong scope or a home that is not mounted gives one too."""
    check_destination(path, force)
    if is_empty and path.exists():
        raise SondageError(f"There is nothing to write, so {path} was left as it is.")
    try:
        with replacing(path.resolve()) as file:
            file.write(text.encode(errors="replace"))
    except OSError as error:
        raise SondageError(f"Cannot write {path}: {error.strerror}") from error


def save_new(path: Path, text: str, refusal: SondageError) -> None:
    """With its folders, and for others to read too, since it belongs in a repository."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with open(path, "x", encoding="utf-8", newline="\n") as file:
            file.write(text)
    except FileExistsError:
        raise refusal from None
    except OSError as error:
        raise SondageError(f"Cannot write {describe(error)}") from error

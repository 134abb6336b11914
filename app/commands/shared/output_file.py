"""Saving a command's answer to a file that the user named, without ever replacing one unasked."""

import os
from pathlib import Path

from ....history.base.app_dirs import replacing
from ....history.base.errors import BadInput, SondageError


def check_destination(path: Path, force: bool) -> None:
    if not path.parent.is_dir():
        raise BadInput(f"There is no folder {path.parent}.")
    if os.path.lexists(path) and not (force and path.is_file()):
        advice = "Name another file, or add --force to replace it." if path.is_file() else "Name a new file."
        raise BadInput(f"{path} already exists. {advice}")


def save(path: Path, text: str, force: bool) -> None:
    check_destination(path, force)
    try:
        with replacing(path.resolve()) as file:
            file.write(text.encode(errors="replace"))
    except OSError as error:
        raise SondageError(f"Cannot write {path}: {error.strerror}") from error

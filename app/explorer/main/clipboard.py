"""Copies text by every way that may work, and says only what is known to have happened."""

import os
import subprocess
from contextlib import suppress

from textual.app import App

from .jobs import in_thread


async def copy(app: App[object], text: str, what: str) -> None:
    app.copy_to_clipboard(text)  # OSC 52, which many terminals ignore and none answers
    if await in_thread(lambda: _to_system(text)):
        app.notify(f"Copied {what}.")
    elif await in_thread(lambda: _to_tmux(text)):
        app.notify(f"Copied {what} to tmux's buffer. Its prefix and ] paste it.")
    else:
        app.notify(f"No clipboard was found, so the terminal was asked to copy {what}. Not all do.", severity="warning")


def _to_system(text: str) -> bool:
    import pyperclip

    with suppress(pyperclip.PyperclipException, OSError, UnicodeError):
        pyperclip.copy(text)
        return pyperclip.paste().split() == text.split()  # its helper programs fail without a word
    return False


def _to_tmux(text: str) -> bool:
    """By default tmux ignores OSC 52 from within, but -w has it pass its own buffer on to the terminal."""
    for options in (["-w"], []) if os.environ.get("TMUX") else ():  # -w came with tmux 3.2
        with suppress(OSError, subprocess.SubprocessError):
            command = ["tmux", "load-buffer", *options, "-"]
            subprocess.run(command, input=text.encode(errors="replace"), capture_output=True, timeout=3, check=True)
            return True
    return False

"""Starts one of Sondage's modules in a process that outlives this one."""

import subprocess
import sys
import threading
from typing import IO


def start_detached(arguments: list[str], output: IO[bytes] | int) -> None:
    """The caller's caller may wait for its streams to close, or end its process group, so the child shares neither."""
    flags = 0
    if sys.platform == "win32":
        flags = subprocess.DETACHED_PROCESS | subprocess.CREATE_NEW_PROCESS_GROUP
    process = subprocess.Popen(
        [sys.executable, "-P", "-m", *arguments],  # -P: the project in the current folder must not supply modules
        stdin=subprocess.DEVNULL,
        stdout=output,
        stderr=output,
        start_new_session=True,
        creationflags=flags,
    )
    threading.Thread(target=process.wait, daemon=True).start()  # a server would gather zombies

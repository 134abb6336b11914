"""Keeps the index current for an explorer, from a process of its own so that the screen never waits for it."""

import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import IO

from .errors import SondageError
from .library import Library, Survey
from .refresh import Progress, refresh

# Progress while it works; a Survey, or None if that has no news, when it is done; a string if it failed.
Report = Progress | Survey | str | None
RECHECK_SECONDS = 30  # in case a change went unannounced
POLL_SECONDS = 2  # where folders cannot be watched


class Watcher:
    def __init__(self, library: Library, rebuild: bool = False) -> None:
        command = [sys.executable, "-P", "-m", __name__]
        self._process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        )
        assert self._process.stdin
        _send(self._process.stdin, (library, rebuild))
        self._is_stopped = False

    def reports(self) -> Iterator[Report]:
        """Blocks between reports, and ends when the process does."""
        assert self._process.stdout
        with self._process.stdout as pipe, suppress(EOFError, pickle.UnpicklingError):
            while True:
                yield pickle.load(pipe)
        if not self._is_stopped:
            yield "The indexer stopped. `sondage index` says why."

    def stop(self) -> None:
        """Safe at any moment: the next run redoes whatever was left half done."""
        self._is_stopped = True
        self._process.kill()
        self._process.wait()
        if self._process.stdin:
            self._process.stdin.close()


def _send(pipe: IO[bytes], message: object) -> None:
    pipe.write(pickle.dumps(message))
    pipe.flush()


def _changes(library: Library) -> Iterator[None]:
    """Yields at the start, and then whenever the logs may have changed."""
    yield
    from watchfiles import watch

    while True:
        roots, checked = _existing_roots(library), 0.0
        with suppress(OSError):  # no folder yet, or too many for the system to watch
            for changes in (
                watch(
                    *roots,
                    watch_filter=None,
                    debounce=200,
                    step=50,
                    rust_timeout=1000,
                    yield_on_timeout=True,
                    ignore_permission_denied=True,
                )
                if roots
                else ()
            ):
                if changes or time.monotonic() - checked > RECHECK_SECONDS:
                    checked = time.monotonic()
                    yield
                if roots != _existing_roots(library):
                    break
        if roots == _existing_roots(library):
            time.sleep(POLL_SECONDS)
        yield


def _existing_roots(library: Library) -> list[str]:
    return sorted({str(root) for _, root in library.roots() if os.path.exists(root)})


def _exit_with_explorer() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


def _serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    library, rebuild = pickle.load(sys.stdin.buffer)
    threading.Thread(target=_exit_with_explorer, daemon=True).start()
    pipe, told = sys.stdout.buffer, None
    for _ in _changes(library):
        try:
            survey = refresh(library, rebuild, lambda progress: _send(pipe, progress))
        except SondageError as error:
            _send(pipe, str(error))
            told = None
            time.sleep(POLL_SECONDS)
            continue
        news = survey.problems, len(survey.logs)
        _send(pipe, survey if news != told else None)
        rebuild, told = False, news


if __name__ == "__main__":
    _serve()

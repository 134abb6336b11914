"""Who answers a review: the user's own `claude -p` or `codex exec`, or an endpoint."""

import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO, Protocol

import msgspec
from msgspec import Struct

from ..base.errors import BadInput, SondageError, describe
from .codex_settings import codex_settings
from .prompts import Prompt
from .validate import LONGEST_REPLY, ReviewFailure, excerpt, timed_out, too_long

BACKENDS = ("claude", "codex", "endpoint")


class Backend(Protocol):
    model: str | None  # if the user named one
    is_local: bool

    @property
    def name(self) -> str:
        """Which model, as far as can be told. Answers are cached under it, and it holds no secret."""

    @property
    def destination(self) -> str:
        """Where the text goes, for the user to agree to."""

    def check(self) -> None:
        """Raise if no request could work, before anyone is asked anything."""

    def ask(self, prompt: Prompt, timeout: float) -> str:
        """The model's reply, or ReviewFailure."""


def choose_backend(kind: str | None, model: str | None, url: str | None) -> Backend:
    """With no kind named: the endpoint if there is a URL, else whichever of claude and codex is installed."""
    if kind == "endpoint" or (url and not kind):
        from .endpoint import EndpointBackend

        if not url:
            raise BadInput("The endpoint backend needs --url, such as http://localhost:8080/v1.")
        return EndpointBackend(url, model)
    if url:
        raise BadInput(f"--url goes with --backend endpoint, not with {kind}.")
    is_codex = kind == "codex" if kind else not shutil.which("claude") and shutil.which("codex")
    return CodexBackend(model) if is_codex else ClaudeBackend(model)


class _Ending(Struct):
    code: int
    out: str
    err: str


class _Program:
    program: str
    command: str
    keys: tuple[str, ...]  # variables that pay in place of the sign-in
    routes: tuple[str, ...]  # variables that send the text elsewhere
    switches: dict[str, str] = {}  # variables to set
    is_local = False

    def __init__(self, model: str | None, provider: str | None = None) -> None:
        self.model = model
        self.name = self.command + (f", model {model}" if model else "")
        route = next((f"the provider that {name} selects" for name in self.routes if os.environ.get(name)), None)
        key = next((f", paid for by the key in {name}" for name in self.keys if os.environ.get(name)), "")
        provider = provider or route or f"the provider that your {self.program} is signed in to"
        self.destination = f"{self.name}, and so to {provider}{key}"
        self._model = ["--model", model] if model else []

    def check(self) -> None:
        self._path()

    def _path(self) -> str:
        if found := shutil.which(self.program):
            return os.path.abspath(found)
        raise SondageError(
            f"There is no `{self.program}` on the PATH. Install it, or choose with --backend "
            f"({', '.join(BACKENDS)}); --url names an OpenAI-compatible endpoint."
        )

    def _run(self, arguments: Sequence[str], prompt: Prompt, timeout: float) -> _Ending:
        """In an empty folder, so that no project's hooks, servers or instructions apply.

        Files stand in for pipes, which a helper process that outlives the program would hold open.
        """

        try:
            with (
                TemporaryDirectory(prefix="sondage-review-", ignore_cleanup_errors=True) as folder,
                TemporaryFile() as given,
                TemporaryFile() as out,
                TemporaryFile() as err,
            ):
                given.write(prompt.text.encode(errors="replace"))
                given.seek(0)
                process = subprocess.Popen(
                    [self._path(), *arguments],
                    stdin=given,
                    stdout=out,
                    stderr=err,
                    cwd=folder,
                    env=os.environ | self.switches,
                    start_new_session=True,
                )
                try:
                    process.wait(timeout)
                except BaseException:  # Ctrl-C too: in a session of its own, the program does not get it
                    _kill_group(process.pid)
                    process.wait()
                    raise
                return _Ending(process.returncode, _read(out), _tail(err))
        except subprocess.TimeoutExpired:
            raise timed_out(timeout) from None
        except OSError as error:
            raise ReviewFailure(f"Cannot run {self.program}: {describe(error)}") from error


class _ClaudeResult(Struct):
    is_error: bool = False
    result: str | None = None
    errors: list[str] = []
    subtype: str = ""


class ClaudeBackend(_Program):
    program, command = "claude", "claude -p"
    keys = ("ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_API_KEY")
    routes = ("CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_FOUNDRY", "ANTHROPIC_BASE_URL")
    # Variables, since a release that does not know one ignores it, where it would reject an option.
    switches = {
        "CLAUDE_CODE_SAFE_MODE": "1",  # no plugins, skills or agents
        "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",  # or an @path in a log would send that file
        "CLAUDE_CODE_DISABLE_CLAUDE_MDS": "1",
        "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
    }

    def ask(self, prompt: Prompt, timeout: float) -> str:
        arguments = ["-p", "--output-format", "json", "--tools", "", "--disallowedTools", "mcp__*"]
        arguments += ["--strict-mcp-config", "--no-session-persistence"]
        # The user's own hooks could pass the prompt on, to a tracing service for one.
        arguments += ["--settings", '{"disableAllHooks":true}', *self._model]
        ending = self._run(arguments, prompt, timeout)
        try:
            found = msgspec.json.decode(ending.out, type=_ClaudeResult | list[_ClaudeResult])
        except (msgspec.DecodeError, RecursionError):
            what = f"failed (exit {ending.code})" if ending.code else "printed no JSON result"
            raise ReviewFailure(f"claude {what}: {excerpt(ending.out.strip() or ending.err)}") from None
        # With its `verbose` setting on, it prints every message, and the result last.
        answer: _ClaudeResult = (found or [_ClaudeResult()])[-1] if isinstance(found, list) else found
        if ending.code or answer.is_error or answer.result is None:
            reason = answer.result or "; ".join(answer.errors) or answer.subtype or ending.err
            raise ReviewFailure(f"claude failed (exit {ending.code}): {excerpt(reason)}")
        return answer.result


class CodexBackend(_Program):
    program, command = "codex", "codex exec"
    keys = ("CODEX_API_KEY", "OPENAI_API_KEY")
    routes = ("OPENAI_BASE_URL",)

    def __init__(self, model: str | None) -> None:
        self._settings, provider = codex_settings()
        super().__init__(model, provider and f"its provider {provider}")

    def ask(self, prompt: Prompt, timeout: float) -> str:
        arguments = ["exec", "--ephemeral", "--skip-git-repo-check", "--sandbox", "read-only"]
        arguments += ["--ignore-user-config", *(word for setting in self._settings for word in ("-c", setting))]
        ending = self._run([*arguments, *self._model, "-"], prompt, timeout)
        if ending.code:
            # Its standard error is progress, which opens with the prompt.
            lines = (ending.err.strip() or ending.out).splitlines()
            reason = next((line for line in reversed(lines) if line.lower().startswith("error")), "".join(lines[-1:]))
            raise ReviewFailure(f"codex failed (exit {ending.code}): {excerpt(reason)}")
        return ending.out


def _read(file: IO[bytes]) -> str:
    file.seek(0)
    if len(data := file.read(LONGEST_REPLY + 1)) > LONGEST_REPLY:
        raise too_long()
    return data.decode(errors="replace")


def _tail(file: IO[bytes]) -> str:
    """Progress may be of any length, and the reason for a failure comes last."""
    file.seek(max(0, file.seek(0, os.SEEK_END) - LONGEST_REPLY))
    return file.read(LONGEST_REPLY).decode(errors="replace")


def _kill_group(leader: int) -> None:
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(leader)], capture_output=True, check=False)
    else:
        with suppress(ProcessLookupError):
            os.killpg(leader, signal.SIGKILL)

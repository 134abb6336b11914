"""What the commands that send to a model share: choosing it, and asking first."""

import sys
from collections.abc import Callable
from contextlib import nullcontext

import click

from ....history.base.errors import BadInput, SondageError
from ....history.review.backends import BACKENDS, Backend, choose_backend
from ...context.run import Run


def _seconds(context: click.Context, option: click.Parameter, timeout: float) -> float:
    if not 0 < timeout <= 86_400:
        raise BadInput("--timeout takes a number of seconds above 0, up to 86,400.")
    return timeout


def backend_options(function: Callable[..., None]) -> Callable[..., None]:
    options = (
        click.option("--backend", type=click.Choice(BACKENDS), help="Else the one configured, or the first installed."),
        click.option("--model", metavar="NAME", help="Else the backend's own choice."),
        click.option("--url", metavar="URL", help="An OpenAI-compatible endpoint. Its key comes from SONDAGE_API_KEY."),
        click.option(
            "--timeout",
            type=float,
            default=180,
            callback=_seconds,
            metavar="SECONDS",
            help="For each request.  [default: 180]",
        ),
    )
    for option in reversed(options):
        function = option(function)
    return function


def chosen_backend(run: Run, kind: str | None, model: str | None, url: str | None) -> Backend:
    """The configured model and URL belong to the configured backend, and are not carried over to another."""
    settings = run.config.settings.review
    configured = settings.backend or ("endpoint" if settings.url else None)
    kind = kind or ("endpoint" if url else configured)
    if configured in (kind, None):
        model = model or settings.model
    return choose_backend(kind, model, url or (settings.url if kind == "endpoint" else None))


def ask_first(reads_input: bool = False) -> None:
    """Only a person at a terminal can agree. When the input came down a pipe, the terminal is asked directly."""
    cannot_ask = BadInput("Nothing was sent: there is no terminal to ask at. Add --yes to send, or --dry-run to look.")
    is_direct = sys.stdin is not None and sys.stdin.isatty()
    if not sys.stderr.isatty() or not (is_direct or reads_input):
        raise cannot_ask
    try:
        with nullcontext(sys.stdin) if is_direct else open("CON" if sys.platform == "win32" else "/dev/tty") as keys:
            print("Send? [y/N] ", end="", file=sys.stderr, flush=True)
            answer = keys.readline()
    except OSError:
        raise cannot_ask from None
    if answer.strip().lower() not in ("y", "yes"):
        raise SondageError("Nothing was sent.")

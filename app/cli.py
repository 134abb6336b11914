"""The `sondage` command. Each command's code is imported only when it runs."""

import os
import sys
from contextlib import redirect_stderr
from difflib import get_close_matches
from importlib import import_module
from typing import TextIO, cast

import click

from ..history.base.errors import BadInput, SondageError, describe
from .commands.shared.options import example_text, general_options, notes_option, scope_options
from .context.output import ScrubbedStream, warn
from .context.run import Run

# By section of the help: each command's name, and where it is declared in commands/.
COMMANDS = {
    "Explore": {
        "open": "recall.browse:open_session",
        "projects": "recall.browse:projects",
        "list": "recall.browse:list_sessions",
    },
    "Recall": {
        "search": "recall.search:search",
        "context": "recall.context:context",
        "expand": "recall.context:expand",
        "extract": "recall.extract:extract",
        "related": "recall.related:related",
        "decisions": "recall.handoffs:decisions",
        "handoffs": "recall.handoffs:handoffs",
    },
    "Find trouble": {
        "signals": "trouble.scan:signals",
        "scan": "trouble.scan:scan",
        "mistakes": "trouble.mistakes:mistakes",
        "patterns": "trouble.patterns:patterns",
        "analytics": "trouble.analytics:analytics",
        "review": "trouble.review:review",
    },
    "Keep": {
        "flags": "keep.flags:flags",
        "lessons": "keep.lessons:lessons",
        "report": "keep.report:report",
        "skill": "trouble.patterns:skill",
        "archive": "setup.maintenance:archive",
    },
    "Set up": {
        "index": "setup.maintenance:index",
        "doctor": "setup.maintenance:doctor",
        "import": "setup.imports:import_group",
        "mcp": "setup.mcp_and_hook:mcp",
        "hook": "setup.mcp_and_hook:hook",
        "completion": "setup.maintenance:completion",
    },
}
_PLACES = {name: place for section in COMMANDS.values() for name, place in section.items()}


def _load(name: str) -> click.Command:
    module, attribute = _PLACES[name].split(":")
    found: click.Command = getattr(import_module(f".commands.{module}", __package__), attribute)
    return found


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_PLACES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _PLACES:
            if ctx.resilient_parsing:  # tab completion
                return None

            close = get_close_matches(cmd_name, _PLACES, 1, 0.75)
            advice = f"Did you mean {close[0]}?" if close else f"Choose from: {', '.join(_PLACES)}."
            raise click.UsageError(f"No such command {cmd_name!r}. {advice}", ctx)
        return _load(cmd_name)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, section in COMMANDS.items():
            with formatter.section(title):
                formatter.write_dl([(f"{name:10}", _load(name).get_short_help_str(90)) for name in section])


@click.group(
    "sondage",
    cls=_Commands,
    invoke_without_command=True,
    params=[notes_option(), *general_options(), *scope_options(hidden=True)],
    epilog=example_text("sondage --demo\nsondage search retry backoff"),
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
@click.version_option(package_name="sondage")
@click.pass_context
def sondage(context: click.Context) -> None:
    """Explore the logs that coding agents leave behind. With no command, opens the explorer.

    Commands look at the current folder's project, or with --global at every project. `sondage COMMAND --help` has more.
    """
    if context.invoked_subcommand is None:
        from .explorer.launch import explore

        explore(context.ensure_object(Run))


def main() -> None:
    sys.stdout, sys.stderr = (stream or open(os.devnull, "w") for stream in (sys.stdout, sys.stderr))  # noqa: SIM115
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8", errors="replace")  # type: ignore[union-attr]
    code = run_command(sys.argv[1:])
    try:
        sys.stdout.flush()
    except OSError:  # already reported; Python would try once more on its way out, with a traceback
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    sys.exit(code)


def run_command(arguments: list[str]) -> int:
    """Run one command line and return its exit code. Nothing here ends in a traceback."""
    run = Run()
    if "--anonymize" not in arguments:  # not asked of the Run, since a usage error can come before the option is read
        return _exit_code(run, arguments)
    with redirect_stderr(cast(TextIO, ScrubbedStream(sys.stderr, lambda text: run.anonymiser()(text)))):
        return _exit_code(run, arguments)


def _exit_code(run: Run, arguments: list[str]) -> int:
    stdout = sys.stdout
    try:
        for argument in arguments:
            if argument != argument.encode(errors="replace").decode():
                raise BadInput(f"The argument {argument!a} is not UTF-8 text.")
        code = sondage.main(arguments, "sondage", standalone_mode=False, obj=run)
        sys.stdout.flush()
        return code or 0
    except (BrokenPipeError, SystemExit) as ending:
        # On a closed pipe Click swaps the stream and exits with 1, but the reader has all that it wanted.
        if isinstance(ending, SystemExit) and sys.stdout is stdout:
            raise
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        return 0
    except (click.Abort, KeyboardInterrupt):
        return 130
    except click.ClickException as error:
        error.show()
        if isinstance(error, click.NoSuchOption) and error.ctx and error.ctx.command.name == "search":
            warn(f"To search for it, put it last, after two dashes: sondage search -- {error.option_name}")
        return error.exit_code
    except SondageError as error:
        warn(f"sondage: {error}")
        return 2 if isinstance(error, BadInput) else 1
    except Exception as error:
        if os.environ.get("SONDAGE_DEBUG"):
            raise
        reason = describe(error) if isinstance(error, OSError) else f"{error!r}. SONDAGE_DEBUG=1 shows where."
        warn(f"sondage: {reason}")
        return 1

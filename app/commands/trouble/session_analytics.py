"""analytics session."""

from itertools import groupby
from typing import Any

import click

from ....analysis.text.formatting import count_of
from ....history.base.errors import BadInput
from ....history.index.summary import Session
from ....history.stats.one_session import SessionAnalytics, Subagent, analyse_session
from ...as_json.sessions import Json, scope_json, session_json
from ...context.output import Piece
from ...context.run import Run
from ..shared.options import command, footer
from ..shared.usage_table import Cells, explain_cost, usage_cells, usage_json

_ROWS = 15
_MARKS = {"failed": " ✗", "refused": " (refused)", "cancelled": " (cancelled)"}


@command("session", "sondage analytics session 3f2a91c0\nsondage analytics session --recent", scoped=True)
@click.argument("name", metavar="[SESSION]", required=False)
@click.option("--recent", is_flag=True, help="The latest session in scope, which is also the default.")
def one_session(run: Run, name: str | None, recent: bool) -> None:
    """One session's tool order, tokens by turn, subagents, errors and retries."""
    if name is not None and recent:
        raise BadInput("Give either SESSION or --recent, not both.")
    scope = run.scope() if name is None else None
    session = next(iter(run.cache.catalog.select(scope)), None) if scope else run.history.place(name or "")[0]
    about = {"scope": scope_json(scope)} if scope else {}
    if session:
        found = analyse_session(run.cache, session, run.privacy)
        if run.json:
            return run.out.json(about | _session_json(run, session, found))
        _print_session(run, session, found)
    elif run.json:
        return run.out.json(about | {"session": None})
    if scope:
        footer(run, scope, "The latest session" if session else "No session", bool(session), bool(session))


def _session_json(run: Run, session: Session, found: SessionAnalytics) -> Json:
    subagents = [
        {
            "turn": each.turn,
            "id": each.id,
            "title": each.session.shown_title(run.privacy) if each.session else None,
            "tool_calls": each.session.tool_calls if each.session else None,
            "usage": usage_json(each.usage) if each.usage else None,
        }
        for each in found.subagents
    ]
    lists: dict[str, list[Any]] = {
        "tools": found.calls,
        "tokens_by_turn": [{"turn": turn} | usage_json(usage) for turn, usage in found.tokens_by_turn],
        "subagents": subagents,
        "errors": found.errors,
    }
    return {
        "session": session_json(session, run.privacy),
        "usage": usage_json(found.usage),
        "usage_with_subagents": usage_json(found.usage_with_subagents),
        "retries": sum(call.retry_of is not None for call in found.calls) if session.records_results else None,
        "truncated": any(len(run.limited(items, 0)) < len(items) for items in lists.values()),
    } | {name: run.limited(items, 0) for name, items in lists.items()}


def _print_session(run: Run, session: Session, found: SessionAnalytics) -> None:
    def section(title: str, items: list[Any], most: int = _ROWS) -> list[Any]:
        shown = run.limited(items, most)
        cut = f"  {len(shown)} of {len(items):,}; --limit 0 shows all" if len(shown) < len(items) else ""
        if items:
            run.out.line("\n", (title, "bold"), (cut, "dim"))
        return shown

    def address(turn: int | None) -> Piece | None:
        return (run.history.address(session, turn), "id") if turn else None

    run.out.line((session.shown_title(run.privacy), "bold"), (f"  {session.agent} · {session.id}\n", "dim"))
    totals = {"this session": found.usage}
    if any(each.session for each in found.subagents):
        totals["with subagents"] = found.usage_with_subagents
    run.out.table({"": name, **usage_cells(usage)} for name, usage in totals.items())
    explain_cost(run, found.usage_with_subagents)

    runs = [(key, len(list(calls))) for key, calls in groupby(found.calls, lambda call: (call.tool, call.status))]
    steps = [tool + (f" ×{count}" if count > 1 else "") + _MARKS.get(status, "") for (tool, status), count in runs]
    if shown := section(f"Tool order ({count_of(len(found.calls), 'call')})", steps, 4 * _ROWS):
        run.out.line(" → ".join(shown))

    dearest = sorted(found.tokens_by_turn, key=lambda pair: (-(pair[1].cost or 0), -(pair[1].tokens or 0)))
    turns = sorted(section("Tokens by turn, the dearest turns", dearest), key=lambda pair: pair[0])
    run.out.table({"turn": address(turn), **usage_cells(usage)} for turn, usage in turns)

    subagents = section("Subagents", found.subagents)
    run.out.table({"started at": address(each.turn), **_subagent_cells(run, each)} for each in subagents)
    endings = {True: ", worked in the end", False: ", never worked", None: ""}
    run.out.table(
        {
            "turn": address(error.turn),
            "tool": error.tool or "(provider)",
            "retried": f"at {error.retried_at}{endings[error.recovered]}" if error.retried_at else None,
            "error": run.privacy.line(error.message, 100),
        }
        for error in section("Errors and retries", found.errors)
    )
    if not session.records_results:
        run.out.line(("\nThis log does not record tools' results, so failures and retries are unknown.", "dim"))


def _subagent_cells(run: Run, subagent: Subagent) -> Cells:
    own, usage = subagent.session, subagent.usage
    if own is None or usage is None:
        return {"subagent": subagent.id, ">calls": None, ">cost": None, "task": ("no log of its own", "dim")}
    cost, task = usage_cells(usage)[">cost"], own.shown_title(run.privacy)
    return {"subagent": (run.history.address(own), "id"), ">calls": own.tool_calls, ">cost": cost, "task": task}

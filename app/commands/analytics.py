"""analytics tools, tokens, models and session."""

from collections.abc import Callable, Sequence
from itertools import groupby
from typing import Any, get_args

import click
from msgspec.structs import asdict

from ...analysis.plain import one_line
from ...analysis.redaction import presentable
from ...analysis.wording import compact, count_of
from ...history.analytics import Grouping, Half, Row, Statistics
from ...history.errors import BadInput
from ...history.records import Session
from ...history.scope import Scope
from ...history.session_analytics import SessionAnalytics, Subagent, analyse_session
from ...history.usage import ToolUse, Usage
from ..output import Piece
from ..run import Run
from ..views import Json, scope_json, session_json
from .common import command, footer, group

Cells = list[Piece | int | None]
_GROUPINGS = click.Choice(get_args(Grouping))
_USAGE_HEADERS = (">requests", ">input", ">output", ">cache read", ">cache write", ">cost")
_TOOL_HEADERS = (">calls", ">failed", ">rate", ">retries", ">refused", ">output", ">mean", ">largest")
_ROWS = 40
_SESSION_ROWS = 15
_TOP_SESSIONS = 3
_MARKS = {"failed": " ✗", "refused": " (refused)", "cancelled": " (cancelled)"}

analytics = group("analytics", "Show tool use, tokens and estimated cost.", "sondage analytics tokens --group-by week")


@command("tools", "sondage analytics tools --days 30", scoped=True)
@click.option("--group-by", "by", type=_GROUPINGS, help="Split each tool's row by this.")
def tools(run: Run, by: Grouping | None) -> None:
    """Calls, failures, retries and output size for each tool."""
    scope, statistics = _gather(run, "tools")
    rows = statistics.tools(by)
    if run.json:
        return run.out.json(_rows_json(run, scope, by, rows, statistics.tool_use, _tool_json))
    shown = _print_rows(run, [by, "tool"], _TOOL_HEADERS, rows, statistics.tool_use, _tool_cells)
    if rows:
        run.out.line(("Output, mean and largest are in characters.", "dim"))
    footer(run, scope, count_of(len(rows), "row" if by else "tool"), shown, len(rows))


@command("tokens", "sondage analytics tokens --group-by project --global", scoped=True)
@click.option("--group-by", "by", type=_GROUPINGS, default="day", show_default=True, help="One row for each.")
def tokens(run: Run, by: Grouping) -> None:
    """Tokens and estimated cost by day, week, project or agent."""
    scope, statistics = _gather(run, "tokens")
    _show_usage(run, scope, statistics, by, [by], statistics.tokens(by))


@command("models", "sondage analytics models --group-by week", scoped=True)
@click.option("--group-by", "by", type=_GROUPINGS, help="Split each model's row by this.")
def models(run: Run, by: Grouping | None) -> None:
    """Tokens and estimated cost for each model."""
    scope, statistics = _gather(run, "tokens")
    _show_usage(run, scope, statistics, by, [by, "model"], statistics.models(by))


@command("session", "sondage analytics session 3f2a91c0\nsondage analytics session --recent", scoped=True)
@click.argument("name", metavar="[SESSION]", required=False)
@click.option("--recent", is_flag=True, help="The latest session in scope, which is also the default.")
def one_session(run: Run, name: str | None, recent: bool) -> None:
    """One session's tool order, tokens by turn, subagents, errors and retries."""
    if name is not None and recent:
        raise BadInput("Give either SESSION or --recent, not both.")
    scope = run.scope() if name is None else None
    session = next(iter(run.cache.catalog.select(scope)), None) if scope else run.place(name or "")[0]
    about = {"scope": scope_json(scope)} if scope else {}
    if session:
        found = analyse_session(run.cache, session, run.mask)
        if run.json:
            return run.out.json(about | _session_json(run, session, found))
        _print_session(run, session, found)
    elif run.json:
        return run.out.json(about | {"session": None})
    if scope:
        footer(run, scope, "The latest session" if session else "No session", bool(session), bool(session))


for _each in (tools, tokens, models, one_session):
    analytics.add_command(_each)


def _gather(run: Run, half: Half) -> tuple[Scope, Statistics]:
    scope = run.scope()
    return scope, Statistics(run.cache, run.cache.catalog.select(scope, subagents=True), scope, half)


def _show_usage(
    run: Run, scope: Scope, statistics: Statistics, by: str | None, titles: list[str | None], rows: list[Row[Usage]]
) -> None:
    silent = len(statistics.sessions_without_tokens)
    if run.json:
        answer = _rows_json(run, scope, by, rows, statistics.usage, _usage_json)
        return run.out.json(answer | {"sessions_without_tokens": silent})
    shown = _print_rows(run, titles, _USAGE_HEADERS, rows, statistics.usage, _usage_cells)
    _explain_cost(run, statistics.usage)
    if silent:
        run.out.line((f"No tokens are recorded for {count_of(silent, 'session')}.", "warn"))
    noun, *others = filter(None, titles)
    footer(run, scope, count_of(len(rows), "row" if others else noun), shown, len(rows))


def _explain_cost(run: Run, usage: Usage) -> None:
    if usage.cost is not None:
        partial = " + marks one that leaves something out." * usage.cost_is_partial
        run.out.line((f"Costs are estimates, at list prices in US dollars.{partial}", "dim"))
    if usage.unpriced_models:
        run.out.line((f"No price is known for {', '.join(_unpriced(usage))}.", "warn"))


def _print_rows(
    run: Run,
    titles: list[str | None],
    headers: Sequence[str],
    rows: list[Row[Any]],
    total: Any,
    cells: Callable[[Any], Cells],
) -> int:
    """Returns how many rows it showed. The total covers them all."""
    named = [title for title in titles if title]
    shown = run.limited(rows, _ROWS)
    lines = [
        [*([row.group_label] if row.group else []), (row.label, "bold"), *cells(row.figures), len(row.sessions)]
        for row in shown
    ]
    if len(rows) > 1:
        sessions = len({session for row in rows for session in row.sessions})
        lines.append([("total", "dim"), *[""] * (len(named) - 1), *cells(total), sessions])
    run.out.table([*named, *headers, ">sessions"], lines)
    return len(shown)


def _rows_json(
    run: Run, scope: Scope, by: str | None, rows: list[Row[Any]], total: Any, figures: Callable[[Any], Json]
) -> Json:
    listed = [
        {"key": row.key}
        | ({"group": row.group} if row.group else {})
        | figures(row.figures)
        | {"sessions": len(row.sessions), "top_sessions": [each.id for each in row.sessions[:_TOP_SESSIONS]]}
        for row in run.limited(rows, 0)
    ]
    about = {"scope": scope_json(scope), "group_by": by, "total": len(rows), "truncated": len(listed) < len(rows)}
    return about | {"rows": listed, "totals": figures(total)}


def _tool_json(use: ToolUse) -> Json:
    rate = None if use.failure_rate is None else round(use.failure_rate, 4)
    return asdict(use) | {"failure_rate": rate, "mean_output": use.mean_output}


def _usage_json(usage: Usage) -> Json:
    counts = {name: getattr(usage, name) for name in ("requests", "input", "output", "cache_read", "cache_write")}
    cost = None if usage.cost is None else round(usage.cost, 6)
    return counts | {"cost": cost, "cost_is_partial": usage.cost_is_partial, "unpriced_models": _unpriced(usage)}


def _unpriced(usage: Usage) -> list[str]:
    return [one_line(presentable(model), 100) for model in usage.unpriced_models]


def _tool_cells(use: ToolUse) -> Cells:
    rate: Piece | None = None if use.failure_rate is None else f"{use.failure_rate:.1%}"
    if use.fails_often:
        rate = str(rate), "bad"
    sizes = map(_compact, (use.output_size, use.mean_output, use.largest_output))
    return [use.calls, use.failed, rate, use.retries, use.refused, *sizes]


def _usage_cells(usage: Usage) -> Cells:
    cost = None
    if usage.cost is not None:
        cost = ("<$0.01" if 0 < usage.cost < 0.005 else f"${usage.cost:,.2f}") + "+" * usage.cost_is_partial
    return [usage.requests, *map(_compact, (usage.input, usage.output, usage.cache_read, usage.cache_write)), cost]


def _subagent_cells(run: Run, subagent: Subagent) -> Cells:
    own, usage = subagent.session, subagent.usage
    if own is None or usage is None:
        return [subagent.id, None, None, ("no log of its own", "dim")]
    return [(run.address(own), "id"), own.tool_calls, _usage_cells(usage)[-1], own.shown_title(run.mask)]


def _compact(number: int | None) -> str | None:
    return None if number is None else compact(number)


def _session_json(run: Run, session: Session, found: SessionAnalytics) -> Json:
    subagents = [
        {
            "turn": each.turn,
            "id": each.id,
            "title": each.session.shown_title(run.mask) if each.session else None,
            "tool_calls": each.session.tool_calls if each.session else None,
            "usage": _usage_json(each.usage) if each.usage else None,
        }
        for each in found.subagents
    ]
    lists: dict[str, list[Any]] = {
        "tools": found.calls,
        "tokens_by_turn": [{"turn": turn} | _usage_json(usage) for turn, usage in found.tokens_by_turn],
        "subagents": subagents,
        "errors": found.errors,
    }
    return {
        "session": session_json(session, run.mask),
        "usage": _usage_json(found.usage),
        "usage_with_subagents": _usage_json(found.usage_with_subagents),
        "retries": sum(call.retry_of is not None for call in found.calls) if session.records_results else None,
        "truncated": any(len(run.limited(items, 0)) < len(items) for items in lists.values()),
    } | {name: run.limited(items, 0) for name, items in lists.items()}


def _print_session(run: Run, session: Session, found: SessionAnalytics) -> None:
    def section(title: str, items: list[Any], most: int = _SESSION_ROWS) -> list[Any]:
        shown = run.limited(items, most)
        cut = f"  {len(shown)} of {len(items):,}; --limit 0 shows all" * (len(shown) < len(items))
        if items:
            run.out.line("\n", (title, "bold"), (cut, "dim"))
        return shown

    def address(turn: int | None) -> Piece | None:
        return (run.address(session, turn), "id") if turn else None

    run.out.line((session.shown_title(run.mask), "bold"), (f"  {session.agent} · {session.id}\n", "dim"))
    totals = [["this session", *_usage_cells(found.usage)]]
    if any(each.session for each in found.subagents):
        totals.append(["with subagents", *_usage_cells(found.usage_with_subagents)])
    run.out.table(("", *_USAGE_HEADERS), totals)
    _explain_cost(run, found.usage_with_subagents)

    runs = [(key, len(list(calls))) for key, calls in groupby(found.calls, lambda call: (call.tool, call.status))]
    steps = [tool + f" ×{count}" * (count > 1) + _MARKS.get(status, "") for (tool, status), count in runs]
    if shown := section(f"Tool order ({count_of(len(found.calls), 'call')})", steps, 4 * _SESSION_ROWS):
        run.out.line(" → ".join(shown))

    dearest = sorted(found.tokens_by_turn, key=lambda pair: (-(pair[1].cost or 0), -(pair[1].tokens or 0)))
    turns = sorted(section("Tokens by turn, the dearest turns", dearest), key=lambda pair: pair[0])
    run.out.table(("turn", *_USAGE_HEADERS), [[address(turn), *_usage_cells(usage)] for turn, usage in turns])

    run.out.table(
        ("started at", "subagent", ">calls", ">cost", "task"),
        [[address(each.turn), *_subagent_cells(run, each)] for each in section("Subagents", found.subagents)],
    )
    endings = {True: ", worked in the end", False: ", never worked", None: ""}
    run.out.table(
        ("turn", "tool", "retried", "error"),
        [
            (
                address(error.turn),
                error.tool or "(provider)",
                f"at {error.retried_at}{endings[error.recovered]}" if error.retried_at else None,
                one_line(error.message, 100),
            )
            for error in section("Errors and retries", found.errors)
        ],
    )
    if not session.records_results:
        run.out.line(("\nThis log does not record tools' results, so failures and retries are unknown.", "dim"))

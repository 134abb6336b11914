"""analytics tools, tokens and models."""

from collections.abc import Callable
from typing import Any, get_args

import click
from msgspec.structs import asdict

from ....analysis.text.formatting import count_of
from ....history.sessions.scope import Scope
from ....history.stats.totals import Grouping, Statistics, StatsPart, StatsRow
from ....history.stats.usage import ToolUse, Usage
from ...answers.statistics import statistics_of
from ...as_json.sessions import Json, scope_json
from ...context.output import Piece
from ...context.run import Run
from ..shared.options import command, footer, group
from ..shared.usage_table import Cells, compact_cell, explain_cost, usage_cells, usage_json
from .session_analytics import one_session

_GROUPINGS = click.Choice(get_args(Grouping))
_ROWS = 40
_TOP_SESSIONS = 3

analytics = group("analytics", "Show tool use, tokens and estimated cost.", "sondage analytics tokens --group-by week")


@command("tools", "sondage analytics tools --days 30", scoped=True)
@click.option("--group-by", "by", type=_GROUPINGS, help="Split each tool's row by this.")
def tools(run: Run, by: Grouping | None) -> None:
    """Calls, failures, retries and output size for each tool."""
    scope, statistics = _gather(run, "tools")
    rows = statistics.tools(by)
    if run.json:
        return run.out.json(_rows_json(run, scope, by, rows, statistics.tool_use, _tool_json))
    _print_rows(run, by, "tool", rows, statistics.tool_use, _tool_cells)
    if rows:
        run.out.line(("Output, mean and largest are in characters.", "dim"))
    footer(run, scope, count_of(len(rows), "row" if by else "tool"), len(run.limited(rows, _ROWS)), len(rows))


@command("tokens", "sondage analytics tokens --group-by project --global", scoped=True)
@click.option("--group-by", "by", type=_GROUPINGS, default="day", show_default=True, help="One row for each.")
def tokens(run: Run, by: Grouping) -> None:
    """Tokens and estimated cost by day, week, project or agent."""
    scope, statistics = _gather(run, "tokens")
    _show_usage(run, scope, statistics, by, by, statistics.tokens(by))


@command("models", "sondage analytics models --group-by week", scoped=True)
@click.option("--group-by", "by", type=_GROUPINGS, help="Split each model's row by this.")
def models(run: Run, by: Grouping | None) -> None:
    """Tokens and estimated cost for each model."""
    scope, statistics = _gather(run, "tokens")
    _show_usage(run, scope, statistics, by, "model", statistics.models(by))


for _each in (tools, tokens, models, one_session):
    analytics.add_command(_each)


def _gather(run: Run, half: StatsPart) -> tuple[Scope, Statistics]:
    scope = run.scope()
    return scope, statistics_of(run.history, scope, only=half)


def _show_usage(
    run: Run, scope: Scope, statistics: Statistics, by: str | None, noun: str, rows: list[StatsRow[Usage]]
) -> None:
    silent = len(statistics.sessions_without_tokens)
    if run.json:
        answer = _rows_json(run, scope, by, rows, statistics.usage, usage_json)
        return run.out.json(answer | {"sessions_without_tokens": silent})
    split = None if by == noun else by
    _print_rows(run, split, noun, rows, statistics.usage, usage_cells)
    explain_cost(run, statistics.usage)
    if silent:
        run.out.line((f"No tokens are recorded for {count_of(silent, 'session')}.", "warn"))
    footer(run, scope, count_of(len(rows), "row" if split else noun), len(run.limited(rows, _ROWS)), len(rows))


def _print_rows(
    run: Run, by: str | None, noun: str, rows: list[StatsRow[Any]], total: Any, cells: Callable[[Any], Cells]
) -> None:
    """The total covers the rows that are not shown too."""
    lines: list[Cells] = []
    for row in run.limited(rows, _ROWS):
        group = {by: row.group_label} if by else {}
        lines.append({**group, noun: (row.label, "bold"), **cells(row.figures), ">sessions": len(row.sessions)})
    if len(rows) > 1:
        sessions = len({session for row in rows for session in row.sessions})
        lines.append({by or noun: ("total", "dim"), **cells(total), ">sessions": sessions})
    run.out.table(lines)


def _rows_json(
    run: Run, scope: Scope, by: str | None, rows: list[StatsRow[Any]], total: Any, figures: Callable[[Any], Json]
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


def _tool_cells(use: ToolUse) -> Cells:
    rate: Piece | None = None if use.failure_rate is None else f"{use.failure_rate:.1%}"
    if use.fails_often:
        rate = str(rate), "bad"
    sizes = zip((">output", ">mean", ">largest"), (use.output_size, use.mean_output, use.largest_output), strict=True)
    counts = {
        ">calls": use.calls,
        ">failed": use.failed,
        ">rate": rate,
        ">retries": use.retries,
        ">refused": use.refused,
    }
    return counts | {header: compact_cell(size) for header, size in sizes}

"""Tokens and their cost, as every `analytics` command shows them."""

from ....analysis.text.formatting import compact, cost_text, fields_of
from ....analysis.text.redaction import presentable
from ....analysis.text.sanitise import one_line
from ....history.stats.usage import Usage
from ...as_json.sessions import Json
from ...context.output import Piece
from ...context.run import Run

Cells = dict[str, Piece | int | None]


def usage_cells(usage: Usage) -> Cells:
    tokens = fields_of(usage, "input output cache_read cache_write")
    cells = {f">{name.replace('_', ' ')}": compact_cell(count) for name, count in tokens.items()}
    return {">requests": usage.requests, **cells, ">cost": cost_text(usage.cost, usage.cost_is_partial)}


def compact_cell(number: int | None) -> str | None:
    return None if number is None else compact(number)


def explain_cost(run: Run, usage: Usage) -> None:
    if usage.cost is not None:
        partial = " + marks one that leaves something out." if usage.cost_is_partial else ""
        run.out.line((f"Costs are estimates, at list prices in US dollars.{partial}", "dim"))
    if usage.unpriced_models:
        run.out.line((f"No price is known for {', '.join(_unpriced(usage))}.", "warn"))


def usage_json(usage: Usage) -> Json:
    counts = fields_of(usage, "requests input output cache_read cache_write")
    cost = None if usage.cost is None else round(usage.cost, 6)
    return counts | {"cost": cost, "cost_is_partial": usage.cost_is_partial, "unpriced_models": _unpriced(usage)}


def _unpriced(usage: Usage) -> list[str]:
    return [one_line(presentable(model), 100) for model in usage.unpriced_models]

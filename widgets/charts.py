"""Rows of statistics as two bar charts side by side, with their figures."""

from collections.abc import Sequence
from typing import Any

from ..analysis.text.formatting import compact, cost_text
from ..history.stats.totals import StatsRow
from ..history.stats.usage import ToolUse, Usage
from .base.palette import StyledText, fitted
from .base.row_list import RowList

_EIGHTHS = " ▏▎▍▌▋▊▉"
_FIGURE = 8
_USAGE_TITLES = (("cost", "input", "output"), ("cache w", "cache r"))
_TOOL_TITLES = (("calls", "failed", "retries"), ("output", "mean"))
_USAGE_LEGENDS = (("input + output", "in+out"), ("cache writes + reads", "w+r"))  # the first that fits
_TOOL_LEGENDS = (("calls",), ("characters returned", "output"))
ChartHalf = tuple[list[StyledText], float]  # some figures, and the value that the bar beside them shows


class Chart(RowList[StatsRow[Any]]):
    header_height = 1
    _most: Sequence[float] = (1, 1)
    _label_width = 0

    def show(self, items: Sequence[StatsRow[Any]], cursor: int = 0) -> None:
        self._most = [max((_halves(row.figures)[side][1] for row in items), default=0) or 1 for side in (0, 1)]
        self._label_width = max((len(row.label) for row in items), default=0)
        super().show(items, cursor)

    def header_parts(self, width: int) -> list[StyledText]:
        is_tools = isinstance(self.items[0].figures, ToolUse)
        label, bar = self._widths(width)
        legends = _TOOL_LEGENDS if is_tools else _USAGE_LEGENDS
        parts: list[StyledText] = [(" " * label, "")]
        for titles, legend in zip(_TOOL_TITLES if is_tools else _USAGE_TITLES, legends, strict=True):
            parts += [("".join(f"{title:>{_FIGURE}}" for title in titles) + " ", "dim")]
            parts += fitted([(next((each for each in legend if len(each) <= bar), ""), "faint")], bar)
        return parts

    def row_parts(self, item: StatsRow[Any], line: int, width: int) -> list[StyledText]:
        label, bar = self._widths(width)
        parts = fitted([(item.label, "bold")], label)
        for (figures, value), most, style in zip(_halves(item.figures), self._most, ("you", "agent"), strict=True):
            whole, eighths = divmod(max(bool(value), round(8 * bar * value / most)), 8)
            parts += [(f"{text:>{_FIGURE}}", names) for text, names in figures]
            parts += [(" ", ""), (("█" * whole + _EIGHTHS[eighths]).ljust(bar)[:bar], style)]
        return parts

    def _widths(self, width: int) -> tuple[int, int]:
        label = min(self._label_width + 1, width // 4)
        return label, max(0, (width - label - 5 * _FIGURE - 2) // 2)


def _halves(figures: Usage | ToolUse) -> tuple[ChartHalf, ChartHalf]:
    if isinstance(figures, ToolUse):
        rate = figures.failure_rate
        failed = ("–", "faint") if rate is None else (f"{rate:.0%}", "bad bold" if figures.fails_often else "dim")
        calls = [(f"{figures.calls:,}", ""), failed, _figure(figures.retries)]
        return (calls, figures.calls), (
            [_figure(figures.output_size), _figure(figures.mean_output)],
            figures.output_size or 0,
        )
    fresh, cached = (figures.input, figures.output), (figures.cache_write, figures.cache_read)
    return (
        ([(cost_text(figures.cost, figures.cost_is_partial), "good"), *map(_figure, fresh)], sum(filter(None, fresh))),
        (list(map(_figure, cached)), sum(filter(None, cached))),
    )


def _figure(number: int | None) -> StyledText:
    return ("–", "faint") if number is None else (compact(number), "")

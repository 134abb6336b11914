"""A scan laid out as a grid: subsystem by time, or session by position."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable
from datetime import date, timedelta
from functools import cache

from msgspec import Struct

from ...analysis.session.subsystem_folders import TOP_LEVEL
from ...analysis.text.formatting import count_of, dotted, short_day
from ...analysis.text.privacy import MASKED, Privacy
from ...analysis.text.redaction import presentable
from ...analysis.text.sanitise import one_line
from ..index.summary import Session
from .scan import NO_ALARM, Heat, Incident, Scan, Subsystem, score_in_rates
from .subsystem_map import UNPLACED

MOST_ROWS = 200
# From where the second, third and fourth shades begin.
_TIMES_USUAL, _POINTS = (1.5, 2, 3), (3, 6, 12)
_CELL_PRIOR = 4  # points, as for a subsystem's excess
_UNITS: dict[str, Callable[[date], date]] = {
    "day": lambda day: day,
    "week": lambda day: day - timedelta(days=day.weekday()),
    "month": lambda day: day.replace(day=1),
    "quarter": lambda day: day.replace(month=(day.month - 1) // 3 * 3 + 1, day=1),
    "year": lambda day: day.replace(month=1, day=1),
}


class Cell(Heat):
    worked: bool = False
    unknown: bool = False  # worked on only by agents that record no results
    usual: float = 0  # the score that so much work brings elsewhere
    shade: int = 0  # up to 4


class GridRow(Struct):
    label: str
    cells: list[Cell]
    score: int
    remark: str
    session: Session | None = None
    subsystem: Subsystem | None = None


class Grid(Struct):
    row_name: str = ""
    column_name: str = ""
    columns: list[str] = []
    rows: list[GridRow] = []
    legend: tuple[str, ...] = ()  # what each shade means
    summary: str = ""


def by_time(scan: Scan, most_columns: int, give_way: Callable[[], None] = lambda: None) -> Grid:
    """The finest unit that fits. Periods with no work at all get no column."""
    named = [each for each in scan.subsystems if each.incidents or each.name not in (UNPLACED, TOP_LEVEL)]
    subsystems = named[:MOST_ROWS]
    subsystems += [each for each in scan.subsystems[-1:] if each.incidents and each is not subsystems[-1]]
    day_of = cache(date.fromtimestamp)
    days = {day_of(session.ended) for session in scan.sessions}
    days |= {day_of(incident.time) for hotspot in scan.hotspots for incident in hotspot.incidents}
    fitting = (unit for unit, start in _UNITS.items() if len(set(map(start, days))) <= most_columns)
    unit = next(fitting, "year")
    if unit == "day" and len({_UNITS["week"](day) for day in days}) >= 8:
        unit = "week"
    starts = sorted(set(map(_UNITS[unit], days)))[-most_columns:]
    positions = {start: position for position, start in enumerate(starts)}
    column_of = {day: positions.get(_UNITS[unit](day), 0) for day in days}
    rows = []
    for subsystem in subsystems:
        give_way()
        cells, troubled = [Cell() for _ in starts], defaultdict(set)
        for incident in subsystem.incidents:
            cells[column := column_of[day_of(incident.time)]].incidents.append(incident)
            troubled[incident.session].add(column)
        for session, work in subsystem.work.items():
            columns = troubled[session] or {column_of[day_of(session.ended)]}
            for cell in map(cells.__getitem__, columns):
                cell.worked, cell.unknown = True, not session.records_results and (cell.unknown or not cell.worked)
                cell.usual += work.usual_score / len(columns)
        for cell in (cell for cell in cells if cell.incidents):
            excess = (score_in_rates(cell.incidents) + _CELL_PRIOR) / (cell.usual + _CELL_PRIOR)
            cell.shade = 1 + (subsystem.name != UNPLACED) * bisect_right(_TIMES_USUAL, excess)
        label, remark = one_line(presentable(subsystem.name)), subsystem.reason or subsystem.diagnosis.value
        rows.append(GridRow(label, cells, subsystem.score, remark, subsystem=subsystem))
    legend = "usual", *(f"{times:g}×" for times in _TIMES_USUAL)
    summary = f"▲ {rows[0].label}: {rows[0].remark}" if scan.alarms else NO_ALARM if rows else ""
    return Grid("subsystem", unit, [_label(start, unit) for start in starts], rows, legend, summary)


def _label(start: date, unit: str) -> str:
    within = {"month": f"{start:%b} ", "quarter": f"Q{(start.month + 2) // 3} ", "year": ""}
    return within.get(unit, f"{start.day} {start:%b} ") + str(start.year)


def by_position(scan: Scan, columns: int, privacy: Privacy = MASKED) -> Grid:
    rows = []
    troubled = [(hotspot.session, hotspot.incidents) for hotspot in scan.hotspots]
    known = {session for session, _ in troubled}
    blind = [(each, list[Incident]()) for each in scan.sessions if not each.records_results and each not in known]
    for session, incidents in (troubled + blind)[:MOST_ROWS]:
        cells = [Cell(worked=True, unknown=not session.records_results) for _ in range(columns)]
        for incident in incidents:
            cells[min((incident.trouble.turn - 1) * columns // session.turns, columns - 1)].incidents.append(incident)
        for cell in (cell for cell in cells if cell.incidents):
            cell.shade = 1 + bisect_right(_POINTS, cell.score)
        turns = count_of(session.turns, "turn")
        remark = dotted(short_day(session.ended), session.agent, turns, session.is_hot and "hotspot")
        rows.append(GridRow(session.shown_title(privacy), cells, Heat(incidents).score, remark, session=session))
    labels, legend = [f"{100 * at // columns}%" for at in range(columns)], tuple(f"{n}+" for n in (1, *_POINTS))
    return Grid("session", "position", labels, rows, legend, "sessions by score")

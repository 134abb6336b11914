"""A scan laid out as a grid: subsystem by time, or session by position."""

from collections.abc import Callable
from datetime import date, timedelta
from functools import cache, cached_property

from msgspec import Struct
from msgspec.structs import replace

from ...analysis.session.subsystem_folders import TOP_LEVEL
from ...analysis.text.formatting import count_of, dotted, short_day
from ...analysis.text.privacy import MASKED, Privacy
from ...analysis.text.redaction import presentable
from ...analysis.text.sanitise import one_line
from ..index.summary import Session
from .scan import Diagnosis, Heat, Incident, Scan
from .subsystem_map import UNPLACED

MOST_ROWS = 200
_UNITS: dict[str, Callable[[date], date]] = {
    "day": lambda day: day,
    "week": lambda day: day - timedelta(days=day.weekday()),
    "month": lambda day: day.replace(day=1),
    "quarter": lambda day: day.replace(month=(day.month - 1) // 3 * 3 + 1, day=1),
    "year": lambda day: day.replace(month=1, day=1),
}


class Cell(Heat, dict=True):
    worked: bool = False
    unknown: bool = False  # worked on only by agents that record no results

    @cached_property
    def score(self) -> int:
        """Asked for at every repaint."""
        return super().score


class GridRow(Struct):
    label: str
    cells: list[Cell]
    score: int
    rate: float
    remark: str
    trend: str | None = None
    session: Session | None = None
    diagnosis: Diagnosis | None = None


class Grid(Struct):
    title: str
    columns: list[str] = []
    rows: list[GridRow] = []
    hottest: int = 0  # the highest score of a cell

    def __post_init__(self) -> None:
        self.hottest = max((cell.score for row in self.rows for cell in row.cells if cell.incidents), default=0)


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
        cells = [Cell() for _ in starts]
        for session, _ in subsystem.work:
            cell = cells[column_of[day_of(session.ended)]]
            cell.worked, cell.unknown = True, not session.records_results and (cell.unknown or not cell.worked)
        for incident in subsystem.incidents:
            cells[column_of[day_of(incident.time)]].incidents.append(incident)
        label = one_line(presentable(subsystem.name))
        row = GridRow(label, cells, subsystem.score, subsystem.rate, subsystem.diagnosis.value, subsystem.trend)
        rows.append(replace(row, diagnosis=subsystem.diagnosis))
    labels = [_label(start, unit) for start in starts]
    return Grid(f"subsystem by {unit}", labels, rows)


def _label(start: date, unit: str) -> str:
    longer = {"month": f"{start:%b %Y}", "quarter": f"Q{(start.month + 2) // 3} {start.year}", "year": str(start.year)}
    return longer.get(unit, f"{start.day} {start:%b}")


def by_position(scan: Scan, columns: int, privacy: Privacy = MASKED) -> Grid:
    rows = []
    troubled = [(hotspot.session, hotspot.incidents) for hotspot in scan.hotspots]
    known = {session for session, _ in troubled}
    blind = [(each, list[Incident]()) for each in scan.sessions if not each.records_results and each not in known]
    for session, incidents in (troubled + blind)[:MOST_ROWS]:
        cells = [Cell(worked=True, unknown=not session.records_results) for _ in range(columns)]
        for incident in incidents:
            cells[min((incident.trouble.turn - 1) * columns // session.turns, columns - 1)].incidents.append(incident)
        score = Heat(incidents).score
        turns = count_of(session.turns, "turn")
        remark = dotted(short_day(session.ended), session.agent, turns, session.is_hot and "hotspot")
        rate = round(100 * score / session.turns, 1)
        rows.append(GridRow(session.shown_title(privacy), cells, score, rate, remark, session=session))
    return Grid("session by position", [f"{100 * at // columns}%" for at in range(columns)], rows)

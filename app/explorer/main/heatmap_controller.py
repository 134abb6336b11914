"""Keeps the heatmap in step with the sessions that are listed."""

import time
from collections.abc import Callable
from functools import partial

from ....history.base.errors import Abandoned, BadInput
from ....history.heatmap.grid import Grid, by_position, by_time
from ....history.heatmap.scan import Scan
from ....history.search.listing import Listing
from ....widgets.heatmap import Heatmap
from ...answers.trouble import scan_trouble
from ...context.run import Run
from .jobs import PAUSE, Latest
from .transcript_controller import TurnPlace

# A long list is slow even to start on, so it waits for a longer pause.
_SESSIONS_A_SECOND = 30_000


class HeatmapController:
    def __init__(self, run: Run, heatmap: Heatmap, is_urgent: Callable[[], bool]) -> None:
        """It waits while `is_urgent()`: Python runs one thread at a time, so it would slow the keys down."""
        self._run, self._heatmap, self._is_urgent = run, heatmap, is_urgent
        self._scanned: tuple[Listing, Scan, str] | None = None
        self.job = Latest(heatmap)

    def update(self, listing: Listing, at_once: bool = False) -> None:
        work = partial(self._grid, listing, self._heatmap.by_session, self._heatmap.most_columns)
        self.job.start(work, self._show, 0 if at_once else PAUSE + len(listing.mains) / _SESSIONS_A_SECOND)

    def places(self) -> list[TurnPlace]:
        """The turns of the cell under the cursor, oldest first."""
        heatmap = self._heatmap
        incidents = sorted(
            heatmap.cell.incidents if heatmap.cell else (), key=lambda incident: (incident.time, incident.trouble.turn)
        )
        if not incidents and heatmap.current and (session := heatmap.current.session):
            return [(session, 1 + heatmap.column * session.turns // len(heatmap.grid.columns))]
        return [(incident.session, incident.trouble.turn) for incident in incidents]

    def _grid(self, listing: Listing, by_session: bool, columns: int) -> Grid | str:
        def give_way() -> None:
            while self._is_urgent():
                time.sleep(0.02)
            if self.job.is_outdated:
                raise Abandoned

        give_way()
        if not self._scanned or self._scanned[0] is not listing:
            ask = partial(scan_trouble, self._run.history, listing.scope, listing.sessions, give_way=give_way)
            try:
                self._scanned = listing, ask(), ""
            except BadInput as mistake:  # in one project's subsystems file, which must not blank out the others
                if listing.scope.project is not None:
                    return str(mistake)
                self._scanned = listing, ask(derive=True), str(mistake)
        _, scan, warning = self._scanned
        grid = by_position(scan, columns, self._run.privacy) if by_session else by_time(scan, columns, give_way)
        grid.title += f" · ⚠ by folder, because of {warning}" if warning and not by_session else ""
        return grid

    def _show(self, grid: Grid | str) -> None:
        self._heatmap.empty_message = grid if isinstance(grid, str) else "No trouble to show."
        self._heatmap.show_grid(Grid("") if isinstance(grid, str) else grid)

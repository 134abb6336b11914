"""Keeps the heatmap in step with the sessions that are listed."""

from functools import partial

from ...history.errors import BadInput
from ...history.heat import Scan, scan_sessions
from ...history.heat_grid import Grid, by_position, by_time
from ...history.listing import Listing
from ...history.placing import Atlas
from ...widgets.heatmap import Heatmap
from ..run import Run
from .jobs import PAUSE, Latest
from .reader import Place


class HeatFeed:
    def __init__(self, run: Run, heatmap: Heatmap) -> None:
        self._run, self._heatmap = run, heatmap
        self._atlas = Atlas(run.cache)
        self._scanned: tuple[Listing, Scan] | None = None
        self.job = Latest(heatmap)

    def update(self, listing: Listing, at_once: bool = False) -> None:
        work = partial(self._grid, listing, self._heatmap.by_session, self._heatmap.most_columns)
        self.job.start(work, self._show, 0 if at_once else PAUSE)

    def places(self) -> list[Place]:
        """The turns of the cell under the cursor, oldest first."""
        heatmap = self._heatmap
        spots = sorted(heatmap.cell.spots if heatmap.cell else (), key=lambda spot: (spot.time, spot.trouble.turn))
        if not spots and heatmap.current and (session := heatmap.current.session):
            return [(session, 1 + heatmap.column * session.turns // len(heatmap.grid.columns))]
        return [(spot.session, spot.trouble.turn) for spot in spots]

    def _grid(self, listing: Listing, by_session: bool, columns: int) -> Grid | str:
        try:
            if not self._scanned or self._scanned[0] is not listing:
                self._scanned = listing, scan_sessions(self._atlas, listing.sessions, listing.scope)
        except BadInput as mistake:  # in a project's subsystems file
            return str(mistake)
        scan = self._scanned[1]
        return by_position(scan, columns, self._run.mask) if by_session else by_time(scan, columns)

    def _show(self, grid: Grid | str) -> None:
        self._heatmap.empty_message = grid if isinstance(grid, str) else "No trouble to show."
        self._heatmap.show_grid(Grid("") if isinstance(grid, str) else grid)

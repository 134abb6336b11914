"""The user's last word on a turn: a signal dismissed, or a missed one marked."""

import time
from collections import defaultdict

from msgspec import Struct

from ..base.user_db import UserData
from ..index.summary import Session


class Verdict(Struct, frozen=True):
    anchor: int
    turn: int  # its number when the verdict was given
    is_trouble: bool


def load_verdicts(data: UserData) -> dict[tuple[str, str], tuple[Verdict, ...]]:
    found: dict[tuple[str, str], tuple[Verdict, ...]] = defaultdict(tuple)
    for agent, session, anchor, turn, is_trouble in data.rows(
        "SELECT agent, session, anchor, turn, is_trouble FROM verdicts ORDER BY anchor"
    ):
        found[agent, session] += (Verdict(anchor, turn, bool(is_trouble)),)
    return dict(found)


def toggle_verdict(data: UserData, session: Session, anchor: int, turn: int, shows_trouble: bool) -> None:
    """Overturn what a turn shows. Doing it twice takes the verdict back."""
    with data.writing() as connection:
        sql = "DELETE FROM verdicts WHERE agent = ? AND session = ? AND anchor = ? AND is_trouble = ?"
        if not connection.execute(sql, (*session.key, anchor, shows_trouble)).rowcount:
            values = (*session.key, anchor, turn, not shows_trouble, time.time())
            connection.execute("INSERT OR REPLACE INTO verdicts VALUES (?, ?, ?, ?, ?, ?)", values)

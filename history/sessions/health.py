"""What was read, what was not, and what needs the user's attention."""

import os
from collections import Counter, defaultdict

from msgspec import Struct

from ...analysis.text.formatting import count_of
from ..base.repositories import is_within
from ..sources.archive import WARNING_DAYS, at_risk
from ..sources.homes import Survey
from .cache import SessionCache


class Health(Struct):
    skipped: dict[str, str] = {}  # why, by path
    damaged: dict[str, int] = {}  # lines, by path
    drift: dict[str, dict[str, int]] = {}  # for each agent, the record types that its parser does not know
    at_risk: list[str] = []
    user_data: str | None = None

    def warnings(self) -> list[str]:
        found = [self.user_data] if self.user_data else []
        if self.skipped:
            found.append(f"{count_of(len(self.skipped), 'log')} could not be read.")
        for agent, types in self.drift.items():
            names = ", ".join(list(types)[:5])
            found.append(f"The {agent} format may have changed: skipped records of unknown type ({names}).")
        if self.at_risk:
            logs = count_of(len(self.at_risk), "log is", "logs are")
            found.append(
                f"{logs} within {WARNING_DAYS} days of deletion, or past it, and not archived: run `sondage archive`."
            )
        return found


class Folder(Struct):
    agent: str
    path: str
    exists: bool
    logs: int
    sessions: int


def folders_read(cache: SessionCache, survey: Survey) -> list[Folder]:
    folders = []
    for each, root in ((each, str(root)) for each, root in cache.homes.roots()):
        logs = sum(log.agent == each.name and is_within(path, root) for path, log in survey.logs.items())
        mains = (one for one in cache.catalog.sessions if one.agent == each.name and not one.parent)
        folders.append(
            Folder(each.name, root, os.path.exists(root), logs, sum(is_within(one.path, root) for one in mains))
        )
    return folders


def check_health(cache: SessionCache, survey: Survey) -> Health:
    sessions = cache.catalog.sessions
    drift: dict[str, Counter[str]] = defaultdict(Counter)
    for session in sessions:
        if session.unknown_records:
            drift[session.agent].update(session.unknown_records)
    return Health(
        skipped=survey.problems | cache.problems(),
        damaged={session.path: session.damaged_lines for session in sessions if session.damaged_lines},
        drift={agent: dict(types.most_common()) for agent, types in drift.items()},
        at_risk=[log.path for log in at_risk(cache.homes.dirs, survey.logs.values())],
        user_data=cache.data_problem,
    )

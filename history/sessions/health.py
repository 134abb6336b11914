"""What was read, what was not, and what needs the user's attention."""

import os
from collections import Counter, defaultdict
from pathlib import Path

from msgspec import Struct

from ...analysis.text.formatting import count_of
from ...parsers.core.format import LogFinder
from ..base.repositories import is_within
from ..indexing.upkeep import logs_at_risk, upkeep_failure
from ..sources.archive_holdings import WARNING_DAYS
from ..sources.homes import Survey
from .cache import SessionCache


class Health(Struct):
    skipped: dict[str, str] = {}  # why, by path
    damaged: dict[str, int] = {}  # lines, by path
    drift: dict[str, dict[str, int]] = {}  # for each agent, the record types that its parser does not know
    at_risk: list[str] = []
    archive_failure: str | None = None
    user_data: str | None = None

    def warnings(self) -> list[str]:
        found = [each for each in (self.user_data, self.archive_failure) if each]
        if self.skipped:
            found.append(f"{count_of(len(self.skipped), 'log')} could not be read.")
        for agent, types in self.drift.items():
            names = ", ".join(list(types)[:5])
            found.append(f"The {agent} format may have changed: skipped records of unknown type ({names}).")
        if self.at_risk:
            found.append(risk_warning(self.at_risk))
        return found


def risk_warning(paths: list[str]) -> str:
    logs = count_of(len(paths), "log is", "logs are")
    return f"{logs} within {WARNING_DAYS} days of deletion, or past it, and not archived: run `sondage archive`."


def size_of(folder: Path) -> int:
    paths = (os.path.join(above, name) for above, _, names in os.walk(folder) for name in names)
    return sum(file.size for file in LogFinder().logs("", paths))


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
        at_risk=logs_at_risk(cache.homes, survey),
        archive_failure=upkeep_failure(cache.homes),
        user_data=cache.data_problem,
    )

"""The set of homes whose logs are read, and what is in them right now."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from zlib import crc32

from msgspec import Struct

from ...parsers.core.format import Format, Home, Log, LogFinder
from ...parsers.registry import FORMATS
from ..base.app_dirs import AppDirs
from ..base.errors import BadInput
from ..base.index_version import index_version
from .archive_layout import copies_to_read

DEMO_CHECKOUT = "src/billing"  # in the demo's home; it holds the handoffs


class Homes(Struct, frozen=True):
    members: tuple[Home, ...]
    dirs: AppDirs
    is_demo: bool = False

    @classmethod
    def of_user(cls, dirs: AppDirs, extra_homes: Sequence[Path] = ()) -> "Homes":
        names = sorted({name for each in FORMATS.values() for name in each.variables})
        own = Home(Path.home(), {name: os.environ[name] for name in names if os.environ.get(name)})
        return cls((own, *(Home(path.absolute()) for path in extra_homes)), dirs)

    @classmethod
    def of_homes(cls, dirs: AppDirs, folders: Sequence[Path]) -> "Homes":
        for path in folders:
            if path.exists() and not path.is_dir():
                raise BadInput(f"{path} is a file. --home takes the folder that holds .claude, .codex and the like.")
        return cls(tuple(Home(path) for path in sorted({path.resolve() for path in folders})), dirs)

    @property
    def name(self) -> str:
        """Tells this set of homes from any other."""
        folders = repr([(str(home.path), home.env) for home in self.members]).encode(errors="replace")
        return f"{crc32(folders):08x}"

    @property
    def index_folder(self) -> Path:
        """One for each set of homes and each version, so two installed versions never rebuild each other's."""
        return self.dirs.cache / "index" / f"{self.name}-{index_version()}"

    def sources(self) -> Iterator[tuple[Format, Home]]:
        for each in FORMATS.values():
            for home in (Home(self.dirs.imports),) if each.imported else self.members:
                yield each, home

    def roots(self) -> list[tuple[Format, Path]]:
        return list(dict.fromkeys((each, root) for each, home in self.sources() for root in each.roots(home)))

    def survey(self) -> "Survey":
        finder = LogFinder()
        logs = {log.path: log for each, home in self.sources() for log in each.find(home, finder)}
        logs |= {log.path: log for log in copies_to_read(self.dirs, self.roots(), logs, finder)}
        for path in [path for path in logs if not path.isascii() and path.encode(errors="ignore").decode() != path]:
            del logs[path]
            finder.problems[ascii(path)] = "its name is not valid text"
        return Survey(logs, finder.problems)


class Survey(Struct):
    """The logs on disk, by path, and the places that could not be looked at."""

    logs: dict[str, Log]
    problems: dict[str, str]


def stamp_of(log: Log) -> str:
    return f"{log.stamp} {sorted(log.hints.items())!a}" if log.hints else log.stamp


def is_agent_folder(folder: Path) -> bool:
    """Whether it is one that an agent keeps in a home, and so most likely not a home itself."""
    roots = (root for each in FORMATS.values() if not each.imported for root in each.roots(Home(folder.parent)))
    return any(root.is_relative_to(folder) for root in roots)

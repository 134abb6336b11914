"""The set of homes whose logs are read, and what is in them right now."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from zlib import crc32

from msgspec import Struct

from ...parsers.core.format import Finder, Format, Home, Log
from ...parsers.registry import FORMATS
from ..base.app_dirs import Places
from ..base.errors import BadInput
from ..base.index_version import index_version
from .archive_layout import copies_to_read


class Library(Struct, frozen=True):
    homes: tuple[Home, ...]
    places: Places
    is_demo: bool = False

    @classmethod
    def of_user(cls, places: Places, extra_homes: Sequence[Path] = ()) -> "Library":
        names = sorted({name for each in FORMATS.values() for name in each.variables})
        own = Home(Path.home(), {name: os.environ[name] for name in names if os.environ.get(name)})
        return cls((own, *(Home(path.absolute()) for path in extra_homes)), places)

    @classmethod
    def of_homes(cls, places: Places, homes: Sequence[Path]) -> "Library":
        for path in homes:
            if path.exists() and not path.is_dir():
                raise BadInput(f"{path} is a file. --home takes the folder that holds .claude, .codex and the like.")
        return cls(tuple(Home(path) for path in sorted({path.resolve() for path in homes})), places)

    @property
    def name(self) -> str:
        """Tells this set of homes from any other."""
        homes = repr([(str(home.path), home.env) for home in self.homes]).encode(errors="replace")
        return f"{crc32(homes):08x}"

    @property
    def index_folder(self) -> Path:
        """One for each set of homes and each version, so two installed versions never rebuild each other's."""
        return self.places.cache / "index" / f"{self.name}-{index_version()}"

    def sources(self) -> Iterator[tuple[Format, Home]]:
        for each in FORMATS.values():
            for home in (Home(self.places.imports),) if each.imported else self.homes:
                yield each, home

    def roots(self) -> list[tuple[Format, Path]]:
        return list(dict.fromkeys((each, root) for each, home in self.sources() for root in each.roots(home)))

    def survey(self) -> "Survey":
        finder = Finder()
        logs = {log.path: log for each, home in self.sources() for log in each.find(home, finder)}
        logs |= {log.path: log for log in copies_to_read(self.places, self.roots(), logs, finder)}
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

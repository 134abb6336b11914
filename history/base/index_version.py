"""The index's version: a checksum of the code that decides what an index holds, so no change leaves a stale one."""

import os
from functools import cache
from pathlib import Path
from zlib import crc32

_WRITERS = ("parsers", "analysis", "history/base", "history/sources", "history/index", "history/indexing")
_SUFFIXES = (".py", ".json")  # the detector's weights are data


def writer_sources() -> list[str]:
    walks = (os.walk(Path(__file__).parents[2] / folder) for folder in _WRITERS)
    return sorted(
        os.path.join(at, name) for walk in walks for at, _, names in walk for name in names if name.endswith(_SUFFIXES)
    )


@cache
def index_version() -> str:
    checksum = 0
    for path in writer_sources():
        with open(path, "rb", buffering=0) as file:
            checksum = crc32(file.read(), checksum)
    return f"{checksum:08x}"

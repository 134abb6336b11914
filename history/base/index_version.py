"""The index's version: a checksum of the code that decides what an index holds, so no change leaves a stale one."""

from functools import cache
from pathlib import Path
from zlib import crc32

_WRITERS = ("parsers", "analysis", "history/base", "history/sources", "history/index", "history/indexing")


def writer_sources() -> list[Path]:
    package = Path(__file__).parents[2]
    return [path for folder in _WRITERS for path in sorted((package / folder).rglob("*.py"))]


@cache
def index_version() -> str:
    checksum = 0
    for path in writer_sources():
        checksum = crc32(path.read_bytes(), checksum)
    return f"{checksum:08x}"

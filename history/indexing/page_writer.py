"""Packs a session's turns into pages, and tells which pages differ from the stored ones."""

from bisect import bisect_right
from collections.abc import Iterator
from os import SEEK_END
from tempfile import SpooledTemporaryFile
from zlib import crc32

from msgspec import Struct

from ...parsers.core.model import Turn
from ..base.errors import IndexDamaged
from ..index.page_codec import PageTurns, contents_of
from ..index.sqlite_store import IndexStore, decompress
from ..index.term_documents import documents_of

PAGE_CHARACTERS = 256_000
PAGE_TURNS = 500
_SPOOLED = 8 << 20  # bytes


class PackedPage(Struct, array_like=True, gc=False):
    first: int
    checksum: int
    data: bytes
    documents: list[bytes]
    replaces: bool


class PageWriter:
    def __init__(self, store: IndexStore, sid: int, is_new: bool, resuming: bool) -> None:
        self._store, self._sid = store, sid
        stored = [] if is_new else store.rows("SELECT first, checksum FROM pages WHERE sid = ?", sid)
        self._checksums: dict[int, int] = dict(stored)
        self._starts = sorted(self._checksums) if resuming else []
        # The pages of this run, which may not be in the store yet. A huge log's go to disk.
        self._spool = SpooledTemporaryFile(_SPOOLED, dir=str(store.build))  # noqa: SIM115
        self._spooled: dict[int, tuple[int, int]] = {}  # where each starts, and its length
        self._recalled: tuple[int, list[Turn]] = (0, [])
        self._count = self._starts[-1] + len(self._turns_of(self._starts[-1])) - 1 if self._starts else 0

    def recall(self, number: int) -> Turn:
        first = self._first_of(number)
        return self._turns_of(first)[number - first]

    def pack(self, fresh: dict[int, Turn], count: int) -> Iterator[PackedPage]:
        """The pages that these added or revised turns change."""
        open_page = self._starts[-1] if self._starts and count > self._count else None
        for first in sorted({self._first_of(number) for number in fresh if number <= self._count} - {open_page}):
            turns = [fresh.get(number, turn) for number, turn in enumerate(self._turns_of(first), first)]
            yield from self._seal(first, turns)
        if count > self._count:
            kept = dict(enumerate(self._turns_of(open_page), open_page)) if open_page else {}
            first, turns, size = self._starts.pop() if open_page else 1, [], 0
            for number in range(first, count + 1):
                turn = fresh.get(number) or kept[number]
                turns.append(turn)
                size += len(turn.text) + (len(turn.call.output) + 500 * len(turn.call.edits) if turn.call else 0)
                if size >= PAGE_CHARACTERS or len(turns) == PAGE_TURNS or number == count:
                    self._starts.append(first)
                    yield from self._seal(first, turns)
                    first, turns, size = number + 1, [], 0
        self._count, self._recalled = count, (0, [])

    def dropped(self) -> list[int]:
        """Stored pages that the session no longer has."""
        return sorted(self._checksums.keys() - self._starts)

    def close(self) -> None:
        self._spool.close()

    def _first_of(self, number: int) -> int:
        return self._starts[bisect_right(self._starts, number) - 1]

    def _turns_of(self, first: int) -> list[Turn]:
        if self._recalled[0] != first:
            found = self._unspool(first) if first in self._spooled else self._store.page(self._sid, first)
            if found is None:
                raise IndexDamaged("the index is damaged (a page is missing)")
            self._recalled = first, list(PageTurns(decompress(found[1])))
        return self._recalled[1]

    def _unspool(self, first: int) -> tuple[int, bytes]:
        start, length = self._spooled[first]
        self._spool.seek(start)
        return first, self._spool.read(length)

    def _seal(self, first: int, turns: list[Turn]) -> Iterator[PackedPage]:
        contents = contents_of(turns)
        data = contents.packed()
        checksum, before = crc32(data), self._checksums.get(first)
        if checksum != before:
            self._checksums[first] = checksum
            self._spooled[first] = self._spool.seek(0, SEEK_END), self._spool.write(data)
            yield PackedPage(first, checksum, data, documents_of(self._sid, first, contents.turns), before is not None)

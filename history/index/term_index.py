"""The Tantivy half of the index: one document a turn."""

import os
import re
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from zlib import crc32

import orjson
import tantivy

from ..base.app_dirs import private_folder
from ..base.errors import MOVE_ADVICE, IndexDamaged, SondageError
from .page_codec import PageTurns
from .sqlite_store import IndexStore, decompress
from .term_documents import documents_of, schema, split_key, text_of, turn_key
from .tokenizer import analyzer

_WRITER_HEAP = 48_000_000  # sets the size of a segment, and merging maps eight of those at once
_FEW_BYTES = 2_000_000  # up to here, finding the new words is quicker than listing them all again
_FOOTER, _LONGEST_FOOTER = re.compile(rb'\{"version":\{[^{}]*\},"crc":(\d+)\}.{8}\Z', re.DOTALL), 200
_DISK_FAULTS = {
    "No space left": "the disk is full",
    "StorageFull": "the disk is full",
    "quota": "the disk quota is used up",
    "too large": "a file would pass the limit on file sizes",
    "Read-only": "its disk is read-only",
    "Permission denied": "Permission denied",
    "Too many open": "too many files are open",
}


@contextmanager
def term_errors() -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        # A Rust panic arrives as a BaseException that cannot be imported.
        if not isinstance(error, ValueError) and type(error).__name__ != "PanicException":
            raise
        if cause := next((cause for cause in _DISK_FAULTS if cause in str(error)), None):
            raise SondageError(f"cannot use the index: {_DISK_FAULTS[cause]}. {MOVE_ADVICE}") from error
        raise IndexDamaged(f"the index is damaged ({error})") from error


def _segment_files(folder: Path) -> list[os.DirEntry[str]]:
    """Those in use. They never change once they are listed."""
    listed = (folder / "meta.json").read_bytes().replace(b"-", b"")
    return [entry for entry in os.scandir(folder) if entry.name.count(".") == 1 and entry.name[:32].encode() in listed]


def _was_written_over(folder: Path) -> bool:
    """Tantivy reads its files unchecked. But none can be newer than the list that names it."""
    try:
        files = _segment_files(folder)
        listed_at = (folder / "meta.json").stat().st_mtime_ns
        return any(entry.stat().st_mtime_ns > listed_at for entry in files)
    except FileNotFoundError:  # not written yet, or merged away this moment
        return False


def has_rotted(build: Path) -> bool:
    """Whether a file no longer matches the checksum in its footer. This reads them all."""
    return not all(map(_is_sound, _segment_files(build / "terms")))


def _is_sound(entry: os.DirEntry[str]) -> bool:
    with open(entry, "rb") as file:
        file.seek(max(0, entry.stat().st_size - _LONGEST_FOOTER))
        footer = _FOOTER.search(file.read())
        left, checksum = entry.stat().st_size - len(footer[0]) if footer else 0, 0
        file.seek(0)
        while data := file.read(min(left, 1 << 20)):
            left, checksum = left - len(data), crc32(data, checksum)
    return footer is not None and checksum == int(footer[1])


def open_terms(build: Path, create: bool = False) -> tantivy.Index:
    folder = build / "terms"
    with term_errors():
        if _was_written_over(folder):
            raise IndexDamaged("the index is damaged (one of its files was written over)")
        index = tantivy.Index(schema(), str(private_folder(folder))) if create else tantivy.Index.open(str(folder))
        index.config_reader("manual")
        index.register_tokenizer("words", analyzer())
        return index


class TermWriter:
    """Adds and removes pages of turns, and keeps the store's word list in step."""

    def __init__(self, store: IndexStore, recovering: bool) -> None:
        self._store = store
        self._index = open_terms(store.build, create=not store.documents())
        with term_errors():
            if not recovering and self._index.searcher().num_docs != store.documents():
                raise IndexDamaged("the index is damaged (its two halves disagree)")
            self._writer = self._index.writer(_WRITER_HEAP, 1)
        self._added: list[bytes] = []
        self._added_size = _FEW_BYTES if recovering else 0

    def remove_session(self, sid: int) -> None:
        with term_errors():
            self._writer.delete_documents_by_term("sid", sid)

    def remove_page(self, sid: int, first: int) -> None:
        with term_errors():
            self._writer.delete_documents_by_term("page", turn_key(sid, first))

    def add(self, documents: Iterable[bytes]) -> None:
        with term_errors():
            for document in documents:
                self._writer.add_json(document.decode())
                if self._added_size < _FEW_BYTES:
                    self._added.append(document)
                    self._added_size += len(document)

    def index_again(self, sid: int, numbers: Container[int]) -> None:
        """From the store's pages. Only these turns of the session are left to be found."""
        self.remove_session(sid)
        for first in self._store.page_starts(sid):
            self._add_stored(sid, first, numbers)

    def _add_stored(self, sid: int, first: int, numbers: Container[int]) -> None:
        if page := self._store.page(sid, first):
            documents = documents_of(sid, first, list(PageTurns(decompress(page[1]), with_margins=False)))
            self.add(document for document in documents if split_key(orjson.loads(document)["key"])[1] in numbers)

    def rewrite_segments_with_deletions(self) -> None:
        """A deleted document's words stay in its segment, which goes only once all its documents are deleted."""
        with term_errors():
            searcher = self._index.searcher()
            segments = orjson.loads((self._store.build / "terms" / "meta.json").read_bytes())["segments"]
            found = searcher.search(tantivy.Query.all_query(), max(1, searcher.num_docs), count=False).hits
            addresses = [address for _, address in found]
            keys = searcher.fast_field_values("key", addresses)
        turns: dict[int, set[int]] = defaultdict(set)
        affected = set()
        for address, key in zip(addresses, keys, strict=True):
            sid, number = split_key(int(key or 0))
            turns[sid].add(number)
            if segments[address.segment_ord]["deletes"]:
                affected.add(sid)
        self._added_size = _FEW_BYTES  # so that the word list is made anew
        for sid in affected:
            self.index_again(sid, turns[sid])

    def commit(self) -> None:
        """Make the documents searchable. The caller commits the store next."""
        with term_errors():
            before = self._index.searcher()
            self._writer.commit()
            self._index.reload()
            after = self._index.searcher()
            if self._added_size < _FEW_BYTES:
                met = {term for document in self._added for term in analyzer().analyze(text_of(document))}
                words = [term for term in met if not before.doc_freq("text", term)]
            else:
                words = [term for term, _ in after.terms_with_prefix("text", "")]
                self._store.rows("DELETE FROM words")
        by_length = defaultdict(list)
        for word in words:
            by_length[len(word)].append(word)
        self._store.for_each("INSERT INTO words VALUES (?, ?)", [(n, " ".join(each)) for n, each in by_length.items()])
        self._store.rows("UPDATE meta SET documents = ?", after.num_docs)
        self._added, self._added_size = [], 0

    def close(self) -> None:
        """Release Tantivy's own lock. Whatever was not committed is dropped."""
        with term_errors():
            self._writer.wait_merging_threads()

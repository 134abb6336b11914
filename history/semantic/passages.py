"""The dialogue of sessions as embedded passages: brought up to date a batch at a time, and kept in memory."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from math import ceil

import numpy as np
from numpy.typing import NDArray

from ...analysis.text.hashing import stable_hash
from ...analysis.text.redaction import presentable
from ..index.summary import Session
from ..index.vector_pruning import listing_name
from ..sessions.cache import SessionCache
from .embedding import Embedder
from .vectors import PASSAGE, Matrix, PassageRows, VectorFile, packed, with_vector_file

OnProgress = Callable[[int, int], None]

PASSAGE_LENGTH = 700  # characters
MOST_PASSAGES = 6  # of one turn
_OVERLAP = 80
_SHORTEST = 12  # bytes: "yes" and "go on" mean nothing by themselves
_PASSAGES_A_BATCH = 32
_SESSIONS_A_BATCH = 50


def passages_of(text: str) -> list[str]:
    """A long turn is cut into equal parts; of a very long one, parts spread from its first to its last."""
    text = " ".join(presentable(text).split())  # masked, since a vector gives away much of its text
    if len(text[:_SHORTEST].encode()) < _SHORTEST:
        return []
    count = ceil(len(text) / PASSAGE_LENGTH)
    size = ceil(len(text) / count)
    kept = [round(at * (count - 1) / (MOST_PASSAGES - 1)) for at in range(MOST_PASSAGES)]
    return [text[at * size : (at + 1) * size + _OVERLAP] for at in (kept if count > MOST_PASSAGES else range(count))]


class Passages:
    """For one model. Not safe to share between threads without a lock."""

    def __init__(self, embedder: Embedder) -> None:
        self._embedder = embedder
        self._matrix = Matrix(embedder.dimensions)
        self._ready: dict[tuple[str, str], tuple[int, PassageRows, NDArray[np.intp]]] = {}  # revision, passages, rows

    def update(self, cache: SessionCache, sessions: Sequence[Session], report: OnProgress) -> None:
        """Embed what is new in these sessions. Whatever `report` raises ends the work, with all so far saved."""
        stale = [each for each in sessions if self._ready.get(each.key, (None,))[0] != each.revision]
        if stale:
            path = cache.homes.dirs.cache / "vectors" / f"{self._embedder.fingerprint}.sqlite"
            with_vector_file(path, cache.homes.name, lambda file: self._update(file, cache, stale, report))

    def compare(
        self, text: str, sessions: Sequence[Session]
    ) -> tuple[NDArray[np.intp], PassageRows, NDArray[np.float32]]:
        """For each passage of some updated sessions: its session's position, the passage, and its similarity."""
        ready = [self._ready[each.key] for each in sessions]
        owners = np.repeat(np.arange(len(ready)), [len(rows) for _, _, rows in ready])
        listing = np.frombuffer(b"".join([listing.tobytes() for _, listing, _ in ready]), PASSAGE)
        similarities = self._matrix.similarities(self._embedder.embed(text))
        return owners, listing, similarities[np.concatenate([rows for _, _, rows in ready])]

    def _update(self, file: VectorFile, cache: SessionCache, sessions: list[Session], report: OnProgress) -> None:
        matrix, dimensions = self._matrix, self._embedder.dimensions
        listings = _listings(file, cache, sessions, report)
        keys = {session: listing["key"].tolist() for session, listing in listings.items()}
        missing = {key for some in keys.values() for key in some if key not in matrix.rows}
        matrix.add(file.vectors(missing, dimensions))
        missing = {key for key in missing if key not in matrix.rows}
        done, total = 0, max(len(missing), 1)
        texts = _texts(cache, keys, missing)
        while batch := dict(islice(texts, _PASSAGES_A_BATCH)):
            report(done, total)
            matrix.add(file.vectors(batch, dimensions))  # another process may have got there first
            new = {key: text for key, text in batch.items() if key not in matrix.rows}
            vectors = dict(zip(new, map(packed, self._embedder.embed_all(list(new.values()))), strict=True))
            file.add_vectors(vectors)
            matrix.add(vectors)
            done += len(batch)
        for session, listing in listings.items():
            rows = np.array([matrix.rows.get(key, -1) for key in keys[session]], np.intp)
            if missing:  # a log can be rewritten meanwhile, and then gets a new revision
                listing, rows = listing[rows >= 0], rows[rows >= 0]
            self._ready[session.key] = session.revision, listing, rows
        if _is_whole(cache):
            file.keep_only([_name(each) for each in cache.catalog.sessions])
        report(total, total)


def _listings(
    file: VectorFile, cache: SessionCache, sessions: list[Session], report: OnProgress
) -> dict[Session, PassageRows]:
    """With these on disk, a session that has not changed is searched without opening its pages."""
    known = file.listings({_name(each): each.revision for each in sessions})
    unread = [each for each in sessions if _name(each) not in known]
    for start in range(0, len(unread), _SESSIONS_A_BATCH):
        report(0, len(unread))
        batch = unread[start : start + _SESSIONS_A_BATCH]
        for session in batch:
            rows = [(number, time, stable_hash(text)) for number, time, text in _read(cache, session)]
            known[_name(session)] = np.array(rows, PASSAGE)
        file.add_listings((_name(each), each.revision, known[_name(each)]) for each in batch)
    return {each: known[_name(each)] for each in sessions}


def _texts(cache: SessionCache, keys: dict[Session, list[int]], missing: set[int]) -> Iterator[tuple[int, str]]:
    wanted = set(missing)
    for session, some in keys.items():
        if not wanted.isdisjoint(some):
            for _, _, text in _read(cache, session):
                if (key := stable_hash(text)) in wanted:
                    wanted.remove(key)
                    yield key, text


def _read(cache: SessionCache, session: Session) -> Iterator[tuple[int, float, str]]:
    for number, turn in cache.turns(session):
        if turn.is_dialogue and number <= session.turns:
            for text in passages_of(turn.text):
                yield number, turn.time or 0, text


def _is_whole(cache: SessionCache) -> bool:
    """While the index is being written, a session that the catalog lacks may be yet to come."""
    store = cache.store
    return store is not None and not store.is_dirty() and store.generation() == cache.generation


def _name(session: Session) -> str:
    return listing_name(session.agent, session.id)

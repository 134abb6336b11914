"""Search by meaning, alone or fused with the search by words. Imports the `semantic` extra only when it runs."""

import threading
from collections.abc import Callable, Container, Sequence
from importlib.util import find_spec
from itertools import islice
from typing import TYPE_CHECKING

from msgspec.structs import replace

from ..base.errors import SondageError
from ..search.result import Hit, SearchResult
from ..sessions.cache import SessionCache

if TYPE_CHECKING:
    from .passages import Passages

LEAST_SIMILARITY = 0.3  # a cosine
MOST_HITS = 200
_MOST_FUSED, _MOST_COMPARED = 30, 2000
_WORTH, _NEIGHBOURS_WORTH = 12.0, 3.0  # of a cosine of 1, on the scale of the ranking by words
_NEARBY = (*range(-8, 0), *range(1, 9))  # turns
_EXTRA = ("huggingface_hub", "numpy", "onnxruntime", "tokenizers")

_lock = threading.Lock()
_loaded: dict[tuple[str, str], "Passages"] = {}  # the latest model used, by its name and the cache folder


class ModelMissing(Exception):
    """The model would have to be downloaded, and that was not asked for."""


def is_installed() -> bool:
    return all(map(find_spec, _EXTRA))


def require_extra() -> None:
    if not is_installed():
        raise SondageError(
            "Search by meaning needs the semantic extra. In Sondage's source folder, install it again as you did"
            ' before: `pip install ".[semantic]"`, `uv tool install ".[semantic]"` or `uv sync --extra semantic`.'
        )


def search_by_meaning(
    cache: SessionCache,
    search: SearchResult,
    passing: Container[tuple[int, int]] | None,
    mode: str,
    model: str,
    report: Callable[[int, int], None],
) -> SearchResult:
    """The same search by meaning, or with mode "hybrid" by both. `model` is a name on Hugging Face or a folder.

    `passing` has the sid and number of each turn that the query's filters and quotes let through, if it has any.
    `report(done, total)` is called between batches while there is something to embed, and may raise to abandon the
    work. Safe to call from several threads: they take turns.
    """
    require_extra()
    if not search.query.words or not search.sessions:
        return search  # filters alone have no meaning to look for
    similar = _similar_turns(cache, search, passing, model, report)
    leaders = list(similar.values())[:MOST_HITS] if mode == "semantic" else _fused(search.leaders, similar)
    return replace(search, leaders=tuple(leaders), has_leaders_only=mode == "semantic")


def _fused(by_words: Sequence[Hit], similar: dict[tuple[int, int], Hit]) -> list[Hit]:
    """Each turn gains by its closeness in meaning. One that the words missed starts level with the last they found."""
    scores = {(hit.session.sid, hit.turn): hit for hit in by_words}
    least = min((hit.score for hit in by_words), default=0)
    scores = {key: hit.with_score(least) for key, hit in islice(similar.items(), _MOST_FUSED)} | scores

    def closeness(sid: int, turn: int) -> float:
        return similar[sid, turn].score if (sid, turn) in similar else LEAST_SIMILARITY - 0.05

    def gain(sid: int, turn: int) -> float:
        return _WORTH * closeness(sid, turn) + _NEIGHBOURS_WORTH * max(closeness(sid, turn + by) for by in _NEARBY)

    return sorted((hit.with_score(hit.score + gain(*key)) for key, hit in scores.items()), key=Hit.order)


def _similar_turns(
    cache: SessionCache,
    search: SearchResult,
    passing: Container[tuple[int, int]] | None,
    model: str,
    report: Callable[[int, int], None],
) -> dict[tuple[int, int], Hit]:
    """By sid and number, closest first, each scored by its closest passage."""
    sessions, text = search.sessions, " ".join(word.text for word in search.query.words)
    with _lock:
        passages = _passages_for(model, str(cache.homes.dirs.cache), lambda: report(0, 1))
        passages.update(cache, sessions, report)
        owners, listing, similarities = passages.compare(text, sessions)
    (near,) = (similarities >= LEAST_SIMILARITY).nonzero()
    hits: dict[tuple[int, int], Hit] = {}
    for at in near[(-similarities[near]).argsort(kind="stable")]:
        session, (turn, time, _) = sessions[owners[at]], listing[at].item()
        key = session.sid, turn
        if key not in hits and search.scope.covers(time) and (passing is None or key in passing):
            hits[key] = Hit(session, turn, float(similarities[at]), time or None)
            if len(hits) == _MOST_COMPARED:
                break
    return hits


def load_model(cache: SessionCache, model: str, downloading: Callable[[], None]) -> None:
    """`downloading` is called before any download, and may raise."""
    require_extra()
    with _lock:
        _passages_for(model, str(cache.homes.dirs.cache), downloading)


def _passages_for(model: str, folder: str, downloading: Callable[[], None]) -> "Passages":
    from .embedding import Embedder
    from .passages import Passages

    if (model, folder) not in _loaded:
        _loaded.clear()
        _loaded[model, folder] = Passages(Embedder(model, downloading))
    return _loaded[model, folder]

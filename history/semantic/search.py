"""Search by meaning, alone or fused with the search by words. Imports the `semantic` extra only when it runs."""

import threading
from collections import defaultdict
from collections.abc import Callable, Sequence
from importlib.util import find_spec
from typing import TYPE_CHECKING

from msgspec.structs import replace

from ..base.errors import SondageError
from ..search.lexical import search_words
from ..search.result import Hit, ListedHits, SearchResult
from ..sessions.cache import SessionCache

if TYPE_CHECKING:
    from .passages import Passages

LEAST_SIMILARITY = 0.3  # a cosine
MOST_HITS = 200
_FUSION_DAMPING = 60  # the usual constant of reciprocal rank fusion
_SCALE = 1e6  # a result takes scores that agree to three decimals for equal
_EXTRA = ("huggingface_hub", "numpy", "onnxruntime", "tokenizers")

_lock = threading.Lock()
_loaded: dict[tuple[str, str], "Passages"] = {}  # the latest model used, by its name and the cache folder


def require_extra() -> None:
    if not all(map(find_spec, _EXTRA)):
        raise SondageError(
            "Search by meaning needs the semantic extra. In Sondage's source folder, install it again as you did"
            ' before: `pip install ".[semantic]"`, `uv tool install ".[semantic]"` or `uv sync --extra semantic`.'
        )


def search_by_meaning(
    cache: SessionCache, search: SearchResult, mode: str, model: str, report: Callable[[int, int], None]
) -> SearchResult:
    """The same search by meaning, or with mode "hybrid" by both. `model` is a name on Hugging Face or a folder.

    `report(done, total)` is called between batches while there is something to embed, and may raise to abandon the
    work. Safe to call from several threads: they take turns.
    """
    require_extra()
    if not search.query.words or not search.sessions:
        return search  # filters alone have no meaning to look for
    hits = _similar_turns(cache, search, model, report)
    return replace(search, hits=ListedHits(hits if mode == "semantic" else fused([search.best(), hits])))


def fused(rankings: Sequence[Sequence[Hit]]) -> list[Hit]:
    """Reciprocal rank fusion: every hit of every ranking, with those high in several first."""
    scores: dict[tuple[int, int], float] = defaultdict(float)
    hits: dict[tuple[int, int], Hit] = {}
    for ranking in rankings:
        for rank, hit in enumerate(ranking, 1):
            hits[hit.session.sid, hit.turn] = hit
            scores[hit.session.sid, hit.turn] += _SCALE / (_FUSION_DAMPING + rank)
    return sorted((replace(hits[key], score=score) for key, score in scores.items()), key=lambda hit: -hit.score)


def _similar_turns(
    cache: SessionCache, search: SearchResult, model: str, report: Callable[[int, int], None]
) -> list[Hit]:
    sessions, text = search.sessions, " ".join(word.text for word in search.query.words)
    with _lock:
        passages = _passages_for(model, str(cache.homes.dirs.cache), report)
        passages.update(cache, sessions, report)
        owners, listing, similarities = passages.compare(text, sessions)
    (near,) = (similarities >= LEAST_SIMILARITY).nonzero()
    near = near[(-similarities[near]).argsort(kind="stable")]
    allowed = None
    if (filters := replace(search.query, words=())).picks_turns:
        passing = search_words(cache, filters, search.scope).best(0, {sessions[at] for at in owners[near].tolist()})
        allowed = {(hit.session.sid, hit.turn) for hit in passing}
    hits: dict[tuple[int, int], Hit] = {}
    for at in near:
        session, (turn, time, _) = sessions[owners[at]], listing[at].item()
        key = session.sid, turn
        if key not in hits and search.scope.covers(time) and (allowed is None or key in allowed):
            hits[key] = Hit(session, turn, _SCALE * float(similarities[at]), time or None)
            if len(hits) == MOST_HITS:
                break
    return list(hits.values())


def _passages_for(model: str, folder: str, report: Callable[[int, int], None]) -> "Passages":
    from .embedding import Embedder
    from .passages import Passages

    if (model, folder) not in _loaded:
        _loaded.clear()
        _loaded[model, folder] = Passages(Embedder(model, downloading=lambda: report(0, 1)))
    return _loaded[model, folder]

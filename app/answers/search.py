"""Where was this said?"""

from collections.abc import Callable
from typing import Literal

from ...history.base.errors import BadInput
from ...history.query.parse import Query, parse_query
from ...history.search.lexical import Helper, search_words
from ...history.search.result import SearchResult
from ...history.semantic import search as semantic
from ...history.sessions.scope import Scope
from .history import History

Mode = Literal["lexical", "semantic", "hybrid"]


def search_turns(
    history: History,
    scope: Scope,
    query: Query | str,
    mode: Mode = "lexical",
    on_embedding: Callable[[int, int], None] = lambda done, total: None,
    is_abandoned: Callable[[], bool] = lambda: False,
    helper: Helper | None = None,
) -> SearchResult:
    query = parse_query(query) if isinstance(query, str) else query
    if not query.words and not query.filters:
        raise BadInput("The query is empty. Give some words, or a filter such as is:failed.")
    found = search_words(history.cache, query.over_turns(), scope, is_abandoned, helper)
    if mode == "lexical":
        return found
    return semantic.search_by_meaning(history.cache, found, mode, history.semantic_model, on_embedding)

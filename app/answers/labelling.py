"""What is left for the user's model to label, and what did it answer?"""

from collections.abc import Iterator

from ...history.base.errors import BadInput, SondageError
from ...history.labelling.batches import Batch, batches_of
from ...history.labelling.checking import anchored, answer_of, checked_labels
from ...history.labelling.pending import backlog_of
from ...history.labelling.request import FRAME_SIZE, OpenRequests, request_for
from ...history.review.prompts import Prompt
from ...history.review.validate import ReviewFailure
from ...history.sessions.labels import Label, forget_labels, store_labels
from ...history.sessions.scope import Scope
from .history import History


def batches_to_label(history: History, scope: Scope, size: int, may_write: bool = True) -> Iterator[Batch]:
    """With `may_write`, the turns that a newer log repeats first get the labels that they already have."""
    cache = history.cache
    if cache.data_problem:  # nothing could be kept, and what was paid for before is unknown
        raise SondageError(cache.data_problem)
    backlog = backlog_of(cache, scope)
    if may_write:
        store_labels(cache.data, backlog.copied, "copied")
    return batches_of(cache, backlog.turns, history.privacy, size - FRAME_SIZE)


def next_request(history: History, scope: Scope, size: int) -> Prompt | None:
    """The same one until it is answered."""
    if (batch := next(batches_to_label(history, scope, size), None)) is None:
        return None
    request, prompt = request_for(history.cache, batch, history.privacy)
    OpenRequests(history.cache.homes.dirs).keep(request)
    return prompt


def take_answer(history: History, scope: Scope, reply: str) -> list[Label]:
    cache, requests = history.cache, OpenRequests(history.cache.homes.dirs)
    try:
        answer = answer_of(reply)
        if (request := requests.find(answer["request"])) is None:
            raise BadInput('"request" names none that is open: it may be answered already. Run `sondage label --next`.')
        labels = checked_labels(answer, request)
    except ReviewFailure as failure:
        raise BadInput(str(failure)) from None
    sessions = (cache.catalog.by_key.get(places[0][0]) for _, places in request.turns)
    if not all(map(scope.holds, filter(None, sessions))):
        raise BadInput(f"That request is about sessions outside {scope.describe()}. Nothing was stored.")
    store_labels(cache.data, anchored(request, labels), "agent")
    requests.close(request)
    return labels


def forget_labelled(history: History, scope: Scope) -> int:
    cache = history.cache
    return forget_labels(cache.data, [each.key for each in cache.catalog.select(scope)])

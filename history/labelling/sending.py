"""Labelling through one of review's backends: what it will cost, and then one request after another."""

import json
import time
from collections.abc import Iterator, Sequence

from msgspec import Struct

from ...analysis.text.privacy import Privacy
from ...parsers.core.model import Reply
from ..review.backends import Backend
from ..review.prompts import Prompt
from ..review.validate import ReviewFailure
from ..sessions.cache import SessionCache
from ..sessions.labels import Label, store_labels
from ..stats.prices import Prices
from .batches import Batch
from .checking import RefusedAnswer, anchored, answer_of, checked_labels
from .request import FRAME_SIZE, KNOWN_SIZE, LabelRequest, request_for

_ANSWER_SHARE = 0.08  # tokens written for each that is read
_MOST_FAILURES = 2  # in a row: the third would fail too, and be paid for
_MEND = "Your answer, below, was refused. {reason}\nReply with the mended JSON object and nothing else.\n\n{answer}"


class Estimate(Struct, frozen=True):
    tokens: int
    dollars: float | None
    priced_as: str | None  # the model whose list price that is


def estimate(cache: SessionCache, batches: Sequence[Batch], backend: Backend) -> Estimate:
    """A backend that names no model with a price is taken to use that of the newest session."""
    frames = [FRAME_SIZE - (0 if position else KNOWN_SIZE) for position in range(len(batches))]
    sizes = [Prompt(each.text + " " * frame, {}).tokens for each, frame in zip(batches, frames, strict=True)]
    if backend.is_local or not batches:
        return Estimate(sum(sizes), 0.0, None)
    used = (each.model for each in reversed(cache.outline(batches[0].turns[0].session).replies))
    models = list(filter(None, (backend.model, next(filter(None, used), None))))
    prices, now = Prices(cache.homes.dirs.cache, models), time.time()
    for model in models:
        requests = [Reply("", model, now, size, int(size * _ANSWER_SHARE)) for size in sizes]
        if dollars := prices.cost(model, requests, now):
            return Estimate(sum(sizes), dollars, model)
    return Estimate(sum(sizes), None, None)


def send_batches(
    cache: SessionCache, batches: Sequence[Batch], backend: Backend, privacy: Privacy, timeout: float
) -> Iterator[list[Label] | ReviewFailure]:
    """How each request went. Its labels are stored as they come, so stopping loses none."""
    failures = 0
    for batch in batches:
        request, prompt = request_for(cache, batch, privacy)
        try:
            labels = _ask(backend, request, prompt, privacy, timeout)
        except ReviewFailure as failure:
            yield failure
            if (failures := failures + 1) == _MOST_FAILURES:
                return
        else:
            store_labels(cache.data, anchored(request, labels), backend.name)
            failures = 0
            yield labels


def _ask(backend: Backend, request: LabelRequest, prompt: Prompt, privacy: Privacy, timeout: float) -> list[Label]:
    """A slip is sent back once to be mended, without the excerpts, which are paid for already."""
    answer = answer_of(backend.ask(prompt, timeout))
    try:
        return checked_labels(answer, request)
    except RefusedAnswer as refusal:
        text = _MEND.format(reason=refusal, answer=privacy.clean(json.dumps(answer, ensure_ascii=False)))
        return checked_labels(answer_of(backend.ask(Prompt(text, prompt.schema), timeout)), request)

"""What requests cost at list prices, from the data bundled with genai-prices.

Importing that library takes longer than a whole command should, and it prices one request at a time in decimals. So
each model's rates are read from it once and kept in the cache folder.
"""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, date, datetime
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from ...parsers.core.model import FREE, Reply
from ..base.app_dirs import private_folder, replacing

_DAY = 86400
_TIER_KEYS = ("speed", "service_tier", "processing")  # what providers call a class of service
# A router's free model, or one that is named by its size or packing, as only local ones are.
_COSTS_NOTHING = re.compile(
    r"[:/-]free$|:(?:latest|(?:\d+x|e)?[\d.]+[bm]|i?q\d|fp16)(?![a-z\d])|gguf|\bmlx\b|^(?:ollama\w*|lm.?studio)/",
    re.IGNORECASE,
)


class Rates(Struct, array_like=True, frozen=True):
    """Dollars a token, for every token of a request whose whole input is above `start`."""

    start: int
    input: float
    output: float
    cache_read: float
    cache_write: float
    hour_cache_write: float
    request: float
    web_search: float


class Period(Struct, array_like=True, frozen=True):
    sizes: list[Rates]  # largest first
    since: float | None = None
    hours: tuple[float, float] | None = None  # each day's start and end, in seconds after midnight UTC

    def holds(self, moment: float) -> bool:
        if self.hours:
            start, end = self.hours
            return (moment - start) % _DAY < (end - start) % _DAY
        return self.since is None or moment >= self.since


# By tier, where "" is the standard one, then in order of precedence. Empty for a model with no known price.
_PriceList = dict[str, list[Period]]


class _Kept(Struct):
    source: str
    models: dict[str, _PriceList]


class Prices:
    def __init__(self, cache_folder: Path, models: Iterable[str]) -> None:
        path, source = cache_folder / "prices.json", _source()
        self._models: dict[str, _PriceList] = {}
        with suppress(OSError, ValueError):
            kept = msgspec.json.decode(path.read_bytes(), type=_Kept)
            self._models = kept.models if kept.source == source else {}
        if missing := set(models) - self._models.keys():
            self._models |= {model: _price_list(model) for model in missing}
            with suppress(OSError), replacing(private_folder(cache_folder) / path.name) as file:
                file.write(msgspec.json.encode(_Kept(source, self._models)))

    def cost(self, model: str | None, replies: Sequence[Reply], fallback_time: float) -> float | None:
        """Dollars for some requests to one model, each at the price of its time and size. None if there is no price."""
        paid = [reply for reply in replies if reply.tier != FREE]
        prices = self._models.get(model or "")
        if not prices:
            return None if paid else 0.0
        total, standard = 0.0, prices[""]
        for reply in paid:
            periods = prices.get(reply.tier, standard)
            period = periods[0]
            if len(periods) > 1:
                period = next((each for each in periods if each.holds(reply.time or fallback_time)), periods[-1])
            fresh, read, written = reply.input or 0, reply.cache_read or 0, reply.cache_write or 0
            for rates in period.sizes:
                if fresh + read + written > rates.start * (reply.requests or 1):
                    break
            total += fresh * rates.input + read * rates.cache_read + written * rates.cache_write
            total += (reply.output or 0) * rates.output + reply.requests * rates.request
            total += reply.web_searches * rates.web_search
            if reply.cached_for_an_hour:
                total += min(reply.cached_for_an_hour, written) * (rates.hour_cache_write - rates.cache_write)
        return total


def _source() -> str:
    """Changes when genai-prices or this module does."""
    library = find_spec("genai_prices")
    assert library and library.origin
    files = os.stat(library.origin), os.stat(Path(library.origin).with_name("data.py")), os.stat(__file__)
    return " ".join(f"{each.st_size}:{each.st_mtime_ns}" for each in files)


def _price_list(model: str) -> _PriceList:
    if _COSTS_NOTHING.search(model):
        return {"": [Period([Rates(-1, 0, 0, 0, 0, 0, 0, 0)])]}
    from genai_prices import Usage, calc_price

    for name, provider in _spellings(model):
        try:
            known = calc_price(Usage(), name, provider_id=provider).model
        except LookupError:
            continue
        dated = known.prices if isinstance(known.prices, list) else []
        standard = [_period(each.prices, each.constraint) for each in reversed(dated)] or [_period(known.prices, None)]
        variants = known.price_variants or []
        tiers = {tier for each in variants for key, tier in each.when.items() if key in _TIER_KEYS}
        return {"": standard} | {tier: _tier_periods(known, tier, [*dated, *variants]) for tier in tiers}
    return {}


def _tier_periods(model: Any, tier: str, changes: list[Any]) -> list[Period]:
    """A tier overrides some of the standard prices, and either can change on a date."""
    days = {getattr(each.constraint, "start_date", date(1970, 1, 2)) for each in changes}
    moments = [datetime.combine(day, datetime.min.time(), UTC) for day in sorted(days | {date(1970, 1, 2)})]
    context = dict.fromkeys(_TIER_KEYS, tier)
    return [Period(_sizes(model.get_prices(each, context)), each.timestamp()) for each in reversed(moments)]


def _spellings(model: str) -> Iterator[tuple[str, str | None]]:
    """Logs do not say who served a model, but its name often does."""
    provider, slash, name = model.partition("/")
    if slash:
        yield name, provider
        yield model, "openrouter"
    elif "anthropic." in model:
        yield model, "aws"
    yield model, None


def _sizes(price: Any) -> list[Rates]:
    # Where the cache has no price of its own, it is billed as input.
    cached = [price.input_mtok if each is None else each for each in (price.cache_read_mtok, price.cache_write_mtok)]
    per_million = [price.input_mtok, price.output_mtok, *cached, price.cache_write_1h_mtok or cached[1]]
    starts = {tier.start for each in per_million for tier in getattr(each, "tiers", ())}
    per_thousand = [price.requests_kcount, price.web_searches_kcount]
    return [
        Rates(
            start,
            *(_rate(each, start) / 1e6 for each in per_million),
            *(_rate(each, start) / 1e3 for each in per_thousand),
        )
        for start in sorted({-1, *starts}, reverse=True)
    ]


def _period(price: Any, constraint: Any) -> Period:
    sizes = _sizes(price)
    if constraint is None:
        return Period(sizes)
    if hasattr(constraint, "start_date"):
        return Period(sizes, since=datetime.combine(constraint.start_date, datetime.min.time(), UTC).timestamp())
    start_time, end_time = (
        datetime.combine(date(1970, 1, 2), each, each.tzinfo or UTC).timestamp() % _DAY
        for each in (constraint.start_time, constraint.end_time)
    )
    return Period(sizes, hours=(start_time, end_time))


def _rate(price: Any, start: int) -> float:
    if not hasattr(price, "tiers"):
        return float(price or 0)
    return float(next((tier.price for tier in reversed(price.tiers) if tier.start <= start), price.base))

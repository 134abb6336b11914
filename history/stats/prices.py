"""What requests cost at list prices, from the data bundled with genai-prices.

Importing that library takes longer than a whole command should, and it prices one request at a time in decimals. So
each model's rates are read from it once and kept in the cache folder.
"""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, date, datetime
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from ...parsers.core.model import Reply
from ..base.app_dirs import private_folder, replacing

_DAY = 86400


class Rates(Struct, array_like=True, frozen=True):
    """Dollars a token, for every token of a request whose whole input is above `start`."""

    start: int
    input: float
    output: float
    cache_read: float
    cache_write: float
    hour_cache_write: float
    request: float


class Period(Struct, array_like=True, frozen=True):
    tiers: list[Rates]  # highest first
    since: float | None = None
    hours: tuple[float, float] | None = None  # each day's start and end, in seconds after midnight UTC

    def holds(self, moment: float) -> bool:
        if self.hours:
            start, end = self.hours
            return (moment - start) % _DAY < (end - start) % _DAY
        return self.since is None or moment >= self.since


class _Kept(Struct):
    source: str
    models: dict[str, list[Period]]  # in order of precedence; empty for a model with no known price


class Prices:
    def __init__(self, cache_folder: Path, models: Iterable[str]) -> None:
        path, source = cache_folder / "prices.json", _source()
        self._models: dict[str, list[Period]] = {}
        with suppress(OSError, ValueError):
            kept = msgspec.json.decode(path.read_bytes(), type=_Kept)
            self._models = kept.models if kept.source == source else {}
        if missing := set(models) - self._models.keys():
            self._models |= {model: _periods_of(model) for model in missing}
            with suppress(OSError), replacing(private_folder(cache_folder) / path.name) as file:
                file.write(msgspec.json.encode(_Kept(source, self._models)))

    def cost(self, model: str | None, replies: Iterable[Reply], fallback_time: float) -> float | None:
        """Dollars for some requests to one model, each at the price of its time and size. None if there is no price."""
        periods = self._models.get(model or "")
        if not periods:
            return None
        total, period, has_changed = 0.0, periods[0], len(periods) > 1
        for reply in replies:
            if has_changed:
                period = next((each for each in periods if each.holds(reply.time or fallback_time)), periods[-1])
            fresh, read, written = reply.input or 0, reply.cache_read or 0, reply.cache_write or 0
            for rates in period.tiers:
                if fresh + read + written > rates.start:
                    break
            total += fresh * rates.input + read * rates.cache_read + written * rates.cache_write
            total += (reply.output or 0) * rates.output + rates.request
            if reply.cached_for_an_hour:
                total += min(reply.cached_for_an_hour, written) * (rates.hour_cache_write - rates.cache_write)
        return total


def _source() -> str:
    """Changes when genai-prices or this module does."""
    library = find_spec("genai_prices")
    assert library and library.origin
    files = os.stat(library.origin), os.stat(Path(library.origin).with_name("data.py")), os.stat(__file__)
    return " ".join(f"{each.st_size}:{each.st_mtime_ns}" for each in files)


def _periods_of(model: str) -> list[Period]:
    from genai_prices import Usage, calc_price

    for name, provider in _spellings(model):
        try:
            prices = calc_price(Usage(), name, provider_id=provider).model.prices
        except LookupError:
            continue
        if isinstance(prices, list):
            return [_period(each.prices, each.constraint) for each in reversed(prices)]
        return [_period(prices, None)]
    return []


def _spellings(model: str) -> Iterator[tuple[str, str | None]]:
    """Logs do not say who served a model, but its name often does."""
    provider, slash, name = model.partition("/")
    if slash:
        yield name, provider
        yield model, "openrouter"
    elif "anthropic." in model:
        yield model, "aws"
    yield model, None


def _period(price: Any, constraint: Any) -> Period:
    # Where the cache has no price of its own, it is billed as input.
    cached = [price.input_mtok if each is None else each for each in (price.cache_read_mtok, price.cache_write_mtok)]
    per_million = [price.input_mtok, price.output_mtok, *cached, price.cache_write_1h_mtok or cached[1]]
    starts = {tier.start for each in per_million for tier in getattr(each, "tiers", ())}
    tiers = []
    for start in sorted({-1, *starts}, reverse=True):
        fresh, output, read, written, for_an_hour = (_rate(each, start) / 1e6 for each in per_million)
        tiers.append(Rates(start, fresh, output, read, written, for_an_hour, _rate(price.requests_kcount, start) / 1e3))
    if constraint is None:
        return Period(tiers)
    if hasattr(constraint, "start_date"):
        return Period(tiers, since=datetime.combine(constraint.start_date, datetime.min.time(), UTC).timestamp())
    start_time, end_time = (
        datetime.combine(date(1970, 1, 2), each, each.tzinfo or UTC).timestamp() % _DAY
        for each in (constraint.start_time, constraint.end_time)
    )
    return Period(tiers, hours=(start_time, end_time))


def _rate(price: Any, start: int) -> float:
    if not hasattr(price, "tiers"):
        return float(price or 0)
    return float(next((tier.price for tier in reversed(price.tiers) if tier.start <= start), price.base))

"""Reads untrusted JSON straight into structs. A field of the wrong type reads as absent, as in json_values.py."""

from collections.abc import Callable
from functools import cache
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import inspect

from .json_values import LARGEST_COUNT, as_count, load_json

T = TypeVar("T")
Count = Annotated[int, msgspec.Meta(ge=0, lt=LARGEST_COUNT)]

_PLAIN = {inspect.StrType: str, inspect.BoolType: bool, inspect.DictType: dict}
_described = cache(inspect.type_info)


def parser_of(shape: type[T]) -> Callable[[bytes], T | None]:
    """It skips fields that the shape does not name, raises ValueError for bad JSON, and gives None for no object."""
    decode = msgspec.json.Decoder(shape).decode

    def parse(data: bytes) -> T | None:
        try:
            return decode(data)
        except (ValueError, RecursionError):
            fitted: T | None = fit(load_json(data), shape)
            return fitted

    return parse


def fit(value: Any, shape: Any) -> Any:
    """As much of a JSON value as has this shape, or None."""
    return _fit(value, _described(shape))


def _fit(value: Any, shape: inspect.Type) -> Any:
    for option in shape.types if isinstance(shape, inspect.UnionType) else (shape,):
        if isinstance(option, inspect.StructType) and isinstance(value, dict):
            fields = ((field.name, _fit(value.get(field.encode_name), field.type)) for field in option.fields)
            return option.cls(**{name: each for name, each in fields if each is not None})
        if isinstance(option, inspect.ListType) and isinstance(value, list):
            return [each for item in value if (each := _fit(item, option.item_type)) is not None]
        if isinstance(option, inspect.IntType):
            return as_count(value)
        if isinstance(option, inspect.AnyType) or type(value) is _PLAIN.get(type(option)):
            return value
    return None

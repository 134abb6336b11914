"""How far indexing has come."""

from msgspec import Struct


class Progress(Struct):
    done: int = 0  # bytes of log
    total: int = 0
    waiting: bool = False  # for another writer

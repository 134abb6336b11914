"""Hashes that stored data relies on."""

from binascii import b2a_base64
from hashlib import blake2b


def stable_hash(text: str) -> int:
    """A 63-bit hash. Users' flags and verdicts hold anchors made with it, so it must never change."""
    return int.from_bytes(blake2b(text.encode(errors="replace"), digest_size=8).digest()) >> 1


def short_hash(text: str) -> str:
    """Stands in for an id that is only ever compared, at half its size."""
    return b2a_base64(blake2b(text.encode(errors="replace"), digest_size=9).digest(), newline=False).decode()

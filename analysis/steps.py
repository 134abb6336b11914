"""What a tool call did, in words specific enough to compare across sessions."""

from zlib import crc32

from msgspec import Struct

from ..parsers.model import Call, Turn


class Step(Struct, array_like=True, omit_defaults=True, gc=False):
    action: str  # such as "test run"
    fingerprint: int  # equal for calls with the same input
    error: str = ""  # a failed call's signature


def step_of(turn: Turn, call: Call) -> Step:
    return Step(call.kind, crc32((call.subject if call.kind == "shell" else turn.input_text).encode()))

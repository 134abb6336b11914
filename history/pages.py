"""How a run of turns is packed into a page, and read back."""

import re
from operator import add

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from ..parsers.model import Turn
from .store import compress, decode

_MARGIN = re.compile(r"\n( *+[0-9]++[→\t]|)")


class Contents(Struct, array_like=True):
    """The numbers that a tool puts beside a file's lines are kept apart from those lines.

    Among them they would take a tenth of the page, and `404` would find every long file that was ever read.
    """

    turns: list[Turn]
    margins: dict[int, str]  # by position in `turns`, with a line for each line of the result

    def packed(self) -> bytes:
        return compress(msgspec.msgpack.encode(self))


def contents_of(turns: list[Turn]) -> Contents:
    contents = Contents(turns[:], {})
    for position, turn in enumerate(turns):
        if (call := turn.call) and (call.kind == "read" or call.kind == "edit"):
            pieces = _MARGIN.split("\n" + call.output)
            if any(margins := pieces[1::2]):
                contents.margins[position] = "\n".join(margins)
                contents.turns[position] = replace(turn, call=replace(call, output="\n".join(pieces[2::2])))
    return contents


def turns_in(data: bytes, with_margins: bool = True) -> list[Turn]:
    """`data` is a page, decompressed."""
    contents = decode(data, Contents)
    for position, margin in contents.margins.items() if with_margins else ():
        if call := contents.turns[position].call:
            call.output = "\n".join(map(add, margin.split("\n"), call.output.split("\n")))
    return contents.turns

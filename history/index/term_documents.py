"""A turn as the term index takes it: a line of JSON, made in a worker so that the one writer only passes it on."""

from functools import cache

import orjson
import tantivy

from ...parsers.core.model import Turn
from .tokenizer import searchable_text, spaced_terms

TURN_BITS = 32


@cache
def schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    builder.add_text_field("text", tokenizer_name="words")
    builder.add_text_field("tags", tokenizer_name="raw", index_option="basic")
    builder.add_text_field("files", tokenizer_name="raw", index_option="basic")
    builder.add_integer_field("sid", indexed=True, fast=True)
    builder.add_integer_field("page", indexed=True)
    builder.add_integer_field("key", fast=True)
    builder.add_integer_field("time", fast=True)
    return builder.build()


def turn_key(sid: int, number: int) -> int:
    return sid << TURN_BITS | number


def split_key(key: int) -> tuple[int, int]:
    return key >> TURN_BITS, key & ((1 << TURN_BITS) - 1)


def documents_of(sid: int, first: int, turns: list[Turn]) -> list[bytes]:
    """The turns of one page. Their fields are those of `schema`."""
    page, documents = turn_key(sid, first), []
    for key, turn in enumerate(turns, page):
        fields: dict[str, object] = {"sid": sid, "page": page, "key": key, "time": int(turn.time or 0)}
        if call := turn.call:
            fields["tags"] = "tool", f"tool:{call.name[:200].lower()}", f"tool:{call.kind}", f"is:{call.status}"
            if call.files:
                fields["files"] = [path[-500:].lower().replace("\\", "/") for path in call.files]
        else:
            fields["tags"] = (turn.kind, f"role:{turn.role}") if turn.role else turn.kind
        # Terms hold nothing that JSON would escape.
        documents.append(b'{"text":"%b",%b' % (spaced_terms(searchable_text(turn)), orjson.dumps(fields)[1:]))
    return documents


def text_of(document: bytes) -> str:
    return str(orjson.loads(document)["text"])

"""A turn as the term index takes it: a line of JSON, made in a worker so that the one writer only passes it on."""

import re
from functools import cache
from zlib import crc32

import orjson
import tantivy

from ...analysis.text.redaction import redact
from ...parsers.core.model import Turn
from .tokenizer import searchable_text, spaced_terms

TURN_BITS = 32
PERSON, AGENT, INDIRECT = 1, 2, 3  # the voices of dialogue
_HUMP = re.compile("(?<=[a-z])(?=[A-Z][a-z])")
_HUMPED = re.compile(r"\b[A-Z]?[a-z]++(?:[A-Z][a-z]++)++\b")  # FullSchema also stands for "full schema"
_OPENING = 120  # words


@cache
def schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    builder.add_text_field("text", tokenizer_name="words")
    builder.add_text_field("secrets", tokenizer_name="words")  # what was masked in the text, for --no-redact
    builder.add_text_field("said", tokenizer_name="en_stem")  # the text again, if it is dialogue
    builder.add_text_field("opening", tokenizer_name="en_stem", index_option="basic")  # and the start of that
    builder.add_text_field("tags", tokenizer_name="raw", index_option="basic")
    builder.add_text_field("files", tokenizer_name="raw", index_option="basic")
    builder.add_integer_field("sid", indexed=True, fast=True)
    builder.add_integer_field("page", indexed=True)
    for name in ("key", "time", "words", "voice", "digest"):
        builder.add_integer_field(name, fast=True)
    return builder.build()


def turn_key(sid: int, number: int) -> int:
    return sid << TURN_BITS | number


def split_key(key: int) -> tuple[int, int]:
    return key >> TURN_BITS, key & ((1 << TURN_BITS) - 1)


def documents_of(sid: int, first: int, turns: list[Turn]) -> list[bytes]:
    """The turns of one page. Their fields are those of `schema`."""
    page = turn_key(sid, first)
    return [_document(turn, {"sid": sid, "page": page, "key": key}) for key, turn in enumerate(turns, page)]


def _document(turn: Turn, fields: dict[str, object]) -> bytes:
    text, secrets = searchable_text(turn)
    terms = spaced_terms(text)
    tags: list[str] = [turn.kind, f"role:{turn.role}"] if turn.role else [turn.kind]
    fields |= {"time": int(turn.time or 0), "digest": crc32(terms), "tags": tags}
    if secrets:
        fields["secrets"] = spaced_terms(" ".join(secrets)).decode()
    if call := turn.call:
        tags += (f"tool:{redact(call.name)[:200].lower()}", f"tool:{call.kind}", f"is:{call.status}")
        if call.files:
            fields["files"] = [redact(path)[-500:].lower().replace("\\", "/") for path in call.files]
    if voice := _voice_of(turn):
        said = spaced_terms(_HUMPED.sub(lambda word: f"{word[0]} {_HUMP.sub(' ', word[0])}", text))
        words = said.split()
        tags.append("spoken")
        fields |= {"said": said.decode(), "opening": b" ".join(words[:_OPENING]).decode()}
        fields |= {"words": len(words), "voice": voice}
    return b'{"text":"%b",%b' % (terms, orjson.dumps(fields)[1:])  # terms hold nothing that JSON would escape


def _voice_of(turn: Turn) -> int | None:
    if turn.kind in ("human", "agent") and not turn.aside:
        return PERSON if turn.kind == "human" else AGENT
    is_plan = turn.call is not None and turn.call.kind == "plan"
    return INDIRECT if is_plan or turn.kind == "agent" or turn.role in ("plan", "brief", "compaction") else None


def text_of(document: bytes) -> str:
    return str(orjson.loads(document)["text"])

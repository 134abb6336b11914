"""How text is cut into searchable terms. Indexing and queries both go through here."""

import re
from functools import cache
from typing import TYPE_CHECKING

from ..analysis.plain import without_escapes
from ..parsers.model import Turn

if TYPE_CHECKING:
    import tantivy

SEARCHABLE = 1 << 20  # characters of a turn
LONGEST_TERM = 100  # bytes
SHORTEST_FRAGMENT = 3  # characters from which a word is looked for within others

# Scripts that put no space between words. Each character is a term, and a word is a phrase of them.
UNSPACED = "\u0e01-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7a3\uf900-\ufaff\uff66-\uff9f"
_OTHER_BYTES = bytes(set(range(256)) - {0xE0, *range(0xE3, 0xF0)})
_LINE_NUMBER = re.compile(r"\n *\d+(?:→|\t)")


@cache
def unspaced_run() -> re.Pattern[str]:
    return re.compile(f"[{UNSPACED}]+")


@cache
def analyzer() -> "tantivy.TextAnalyzer":
    from tantivy import Filter, TextAnalyzerBuilder, Tokenizer

    builder = TextAnalyzerBuilder(Tokenizer.simple()).filter(Filter.remove_long(LONGEST_TERM))
    return builder.filter(Filter.lowercase()).filter(Filter.ascii_fold()).build()


def searchable_text(turn: Turn) -> str:
    text = without_escapes(turn.full_text[:SEARCHABLE])
    # The numbers that a tool puts beside a file's lines: with them, `404` would find every long file ever read.
    return _LINE_NUMBER.sub("\n", text) if turn.call and turn.call.kind in ("read", "edit") else text


def spaced(text: str) -> str:
    # Looking for the lead bytes first is many times quicker than the pattern, and most text has none.
    if text.isascii() or not text.encode(errors="replace").translate(None, _OTHER_BYTES):
        return text
    return unspaced_run().sub(lambda run: f" {' '.join(run[0])} ", text)


def terms_of(text: str) -> list[str]:
    return analyzer().analyze(spaced(text.encode(errors="replace").decode()))


class _Folding(dict[int, str]):
    def __missing__(self, code: int) -> str:
        terms = terms_of(chr(code))
        self[code] = terms[0] if len(terms) == 1 and len(terms[0]) == 1 else chr(code)
        return self[code]


_FOLDING = _Folding()


def folded(text: str) -> str:
    """Text in the case and accents of its terms, each character still in its place."""
    return text.lower() if text.isascii() else text.translate(_FOLDING)

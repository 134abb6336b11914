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
_ASCII = bytes(range(128))
_ASCII_FORMS = bytes(code if code > 127 or chr(code).isalnum() else 32 for code in range(256)).lower()
_ONLY_ASCII_FORMS = _ASCII_FORMS[:128] + b" " * 128
_FEW_KINDS = 40  # of other characters; up to here, replacing each in turn is quicker than looking all of them up


@cache
def unspaced_run() -> re.Pattern[str]:
    return re.compile(f"[{UNSPACED}]+")


@cache
def analyzer() -> "tantivy.TextAnalyzer":
    """Splits what `spaced_terms` gives."""
    from tantivy import Filter, TextAnalyzerBuilder, Tokenizer

    return TextAnalyzerBuilder(Tokenizer.whitespace()).filter(Filter.remove_long(LONGEST_TERM)).build()


def searchable_text(turn: Turn) -> str:
    return without_escapes(turn.full_text[:SEARCHABLE])


def spaced_terms(text: str) -> bytes:
    """Only letters and digits, in lower case and without accents, and spaces between the terms.

    Tantivy could do this term by term, but takes half as long again to index that way.
    """
    data = text.encode(errors="replace")
    others = () if text.isascii() else _beyond_ascii(data)
    if not others or all(_FORMS[ord(character)].isspace() for character in others):
        return data.translate(_ONLY_ASCII_FORMS)
    if len(others) > _FEW_KINDS:
        data = text.translate(_FORMS).encode()
    else:
        for character in others:
            data = data.replace(character.encode(), _FORMS[ord(character)].encode())
    return data.translate(_ASCII_FORMS)


def _beyond_ascii(data: bytes) -> set[str]:
    return set(data.translate(None, _ASCII).decode())


def terms_of(text: str) -> list[str]:
    return analyzer().analyze(spaced_terms(text).decode())


@cache
def _folder() -> "tantivy.TextAnalyzer":
    from tantivy import Filter, TextAnalyzerBuilder, Tokenizer

    return TextAnalyzerBuilder(Tokenizer.simple()).filter(Filter.lowercase()).filter(Filter.ascii_fold()).build()


class _Forms(dict[int, str]):
    """What stands for each character among the terms."""

    def __missing__(self, code: int) -> str:
        form = chr(code).encode(errors="replace").decode()
        for _ in range(2):  # the lower case of İ ends in a mark, which is no letter
            form = "".join(_folder().analyze(form))
        self[code] = f" {form} " if not form or unspaced_run().match(form) else form
        return self[code]


class _Folding(dict[int, str]):
    def __missing__(self, code: int) -> str:
        form = _FORMS[code].strip()
        self[code] = form if len(form) == 1 else chr(code)
        return self[code]


_FORMS, _FOLDING = _Forms(), _Folding()


def folded(text: str) -> str:
    """Text in the case and accents of its terms, each character still in its place."""
    if text.isascii():
        return text.lower()
    data = text.encode(errors="replace")
    is_settled = all(_FOLDING[ord(character)] == character for character in _beyond_ascii(data))
    return data.lower().decode() if is_settled else text.translate(_FOLDING)

"""How text is cut into searchable terms. Indexing and queries both go through here."""

import re
from bisect import bisect_right
from collections.abc import Callable
from functools import cache
from unicodedata import normalize

import tantivy
from tantivy import Filter, TextAnalyzerBuilder, Tokenizer

from ...analysis.text.redaction import split_secrets
from ...analysis.text.sanitise import without_escapes
from ...parsers.core.model import Turn

LONGEST_TERM = 100  # bytes
SHORTEST_FRAGMENT = 3  # characters from which a word is looked for within others

# Scripts that put no space between words. Each character is a term, and a word is a phrase of them.
UNSPACED = "\u0e01-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7a3\uf900-\ufaff\uff66-\uff9f"
# Accents, and the vowel points that Hebrew and Arabic are mostly written without.
_ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05bd\u05bf\u05c1\u05c2\u05c7\u064b-\u065f\u0670]")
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

    return TextAnalyzerBuilder(Tokenizer.whitespace()).filter(Filter.remove_long(LONGEST_TERM)).build()


def searchable_text(turn: Turn) -> tuple[str, list[str]]:
    """Masked, or counting the hits of guess after guess would spell out a secret. Also gives the secrets."""
    return split_secrets(without_escapes(turn.full_text))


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
    return TextAnalyzerBuilder(Tokenizer.simple()).filter(Filter.ascii_fold()).build()


class _Forms(dict[int, str]):
    """What stands for each character among the terms: nothing for an accent, a space for what is no letter."""

    def __missing__(self, code: int) -> str:
        bare, accents = _ACCENTS.subn("", normalize("NFD", chr(code).casefold()))
        form = bare if accents else chr(code).casefold().encode(errors="replace").decode()
        if form:
            form = "".join(_folder().analyze(form)).lower()
            form = f" {form} " if not form or unspaced_run().match(form) else form
        self[code] = form
        return form


class _Folding(dict[int, str]):
    def __missing__(self, code: int) -> str:
        self[code] = chr(code) if _FORMS[code].isspace() else _FORMS[code].strip()
        return self[code]


_FORMS, _FOLDING = _Forms(), _Folding()


def folded(text: str) -> str:
    """Text in the case and accents of its terms, with its punctuation."""
    if text.isascii():
        return text.lower()
    data = text.encode(errors="replace")
    is_settled = all(_FOLDING[ord(character)] == character for character in _beyond_ascii(data))
    return data.lower().decode() if is_settled else text.translate(_FOLDING)


def unfolding(text: str) -> Callable[[int], int]:
    """Takes a position in the folded text to the text's own. They differ after a loose accent, or a letter like ß."""
    others = () if text.isascii() else _beyond_ascii(text.encode(errors="replace"))
    uneven = "".join(character for character in others if len(_FOLDING[ord(character)]) != 1)
    folded_ends, gains = [0], [0]
    for found in re.finditer(f"[{uneven}]", text) if uneven else ():
        gains.append(gains[-1] + len(_FOLDING[ord(found[0])]) - 1)
        folded_ends.append(found.end() + gains[-1])
    return lambda position: position - gains[bisect_right(folded_ends, position) - 1]

"""Families of phrases, and the matcher that finds all the families of a text in one pass.

A family has one RE2 pattern a line. Text is lower-cased and loses its apostrophes first, so `dont` stands for
every spelling of "don't". A pattern matches whole words, and has these shorthands:

    ^ first: at the opening of the text       ~ up to three words
    . first: at the start of a sentence       $ the end of a clause
    {name}: one of the word lists below
"""

import re
from collections.abc import Mapping
from functools import cached_property
from string import ascii_lowercase, ascii_uppercase
from typing import Any, NamedTuple

_WORDS = {
    "you": "you|u|yuo|ya",
    "youre": "youre|you are|you were|your|ur|u r|u are",
    "dont": "dont|do not|dnt|donot",
    "didnt": "didnt|did not|didint|havent|have not|hadnt|had not|never",
    "doesnt": "doesnt|does not|dosent|doesent|dosnt|didnt|did not|dont|do not|wont|will not",
    "isnt": "isnt|is not|arent|are not|wasnt|was not|werent|were not|aint|its not|thats not|theyre not",
    "cant": "cant|cannot|can not|couldnt|could not|unable to",
    "thats": "thats|that is|that was|this is|this was|its|it is|it was|these are|those are|theyre|they are",
    "shouldnt": "shouldnt|should not|should never|must not|mustnt",
    "let_me": "let me|lets|ill|i will|i need to|i should|im going to|i have to|i must",
    "i": "i|ive|i have|i had|i was|im|i am|id|i (?:must|may|might) have",
    "also": r"(?:(?:\w+ly|just|also|still|even|already|simply|been|being|not only) )?",
}
_FILLER = r"(?:(?:ok|okay|oh|ah+|aha|hm+|uh+|um+|well|so|but|and|yeah|yes|hey|please|pls|actually|wait|sorry|also)\W+)"
_LEADS = {"^": rf"^\W*{_FILLER}{{0,2}}", ".": rf"(?:^|[.?!:;,] )\W*{_FILLER}?"}
_CLAUSE_END = r" *[.,?!:;]"
_FOLDED = bytes.maketrans(f"{ascii_uppercase}\t*#".encode(), f"{ascii_lowercase}   ".encode())
_PUNCTUATION = (("’", ""), ("´", ""), ("—", ", "), ("–", ", "), ("…", ". "), ("？", "? "), ("。", ". "), ("，", ", "))


class Cue(NamedTuple):
    prior: float  # in log-odds: its weight before any fitting
    reason: str
    phrases: str = ""  # none for evidence that comes from a text's shape or from its neighbours
    from_neighbours: bool = False


class CueSet:
    """Cues by name. A set of them is a mask, whose bits follow the order of the names."""

    def __init__(self, cues: Mapping[str, Cue], unspaced: Mapping[str, str]) -> None:
        self.cues = cues
        self.bit = {name: 1 << position for position, name in enumerate(cues)}
        self._unspaced = unspaced  # further patterns for a cue, in scripts that have no word boundaries

    def mask(self, names: str) -> int:
        return sum(self.bit[name] for name in names.split())

    def names(self, mask: int) -> list[str]:
        return [name for name, bit in self.bit.items() if mask & bit]

    def found_in(self, text: str) -> int:
        if not text.isascii():
            for mark, plain in _PUNCTUATION:
                text = text.replace(mark, plain)
        data = text.encode(errors="replace").translate(_FOLDED, b"'\r").replace(b"\n", b". ")
        matcher, bits = self._matcher
        mask = 0
        for position in matcher.Match(data + b". ") or ():
            mask |= bits[position]
        return mask

    @cached_property
    def _matcher(self) -> tuple[Any, list[int]]:
        import re2

        options = re2.Options()
        options.max_mem = 32 << 20  # room for the automaton's states, which are built as texts need them
        matcher = re2.Set.SearchSet(options)
        names = [name for name, cue in self.cues.items() if cue.phrases]
        for name in names:
            matcher.Add("|".join([*_patterns(self.cues[name].phrases), *self._unspaced.get(name, "").split()]))
        matcher.Compile()
        return matcher, [self.bit[name] for name in names]


def _patterns(phrases: str) -> list[str]:
    by_lead: dict[str, list[str]] = {}
    for line in filter(None, map(str.strip, phrases.splitlines())):
        lead = _LEADS.get(line[0], r"\b")
        body = re.sub(r"\{([a-z_]+)\}", lambda name: f"(?:{_WORDS[name[1]]})", line.lstrip("^."))
        body = body.replace("~ ", r"(?:\w+ ){0,3}").replace(" ", " +").replace("$", _CLAUSE_END)
        by_lead.setdefault(lead, []).append(
            rf"(?:{body})(?:\b|\W)" if "$" in line or "\\?" in line else rf"(?:{body})\b"
        )
    return [f"{lead}(?:{'|'.join(bodies)})" for lead, bodies in by_lead.items()]

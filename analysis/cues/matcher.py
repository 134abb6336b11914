"""Families of phrases, and the matcher that finds all the families of a text in one pass.

A family has one RE2 pattern a line. Text is lower-cased and loses its apostrophes first, so `dont` stands for
every spelling of "don't". A pattern matches whole words, and has these shorthands:

    ^ first: at the opening of the text       ~ up to three words
    . first: at the start of a sentence       $ the end of a clause
    {name}: one of the word lists below

A gap (`~` or `\\w+ `) after a common word multiplies the states that the matcher has to build in every process.
"""

import re
from collections.abc import Mapping
from functools import cached_property
from string import ascii_lowercase, ascii_uppercase
from typing import NamedTuple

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
    "let_me": "let me|lets|ill|i will|i need to|i should|im going to|i have to|i must|need to",
    "i": "i|ive|i have|i had|i was|im|i am|id|i (?:must|may|might) have",
    "meets": "get|gets|getting|got|see|seeing|gives|throws|shows|hit|have|theres",
    "tests": "it|they|them|both|(?:the |these |this )?(?:new )?tests?",
    "means": "approach|attempt|edit|patch|replace(?:ment)?|command|script|regex|sed|grep|search|fix|change",
    "also": r"(?:(?:\w+ly|just|also|still|even|already|simply|been|being|not only) )?",
}
_FILLER = r"(?:(?:ok|okay|oh|ah+|aha|hm+|uh+|um+|well|so|but|and|yeah|yes|hey|please|pls|actually|wait|sorry|also)\W+)"
# RE2 builds its automaton's states as texts need them, and that is most of what matching costs. A state is cheap
# when it holds no assertion, so marks stand in for `^` and `\b`: a text opens with \x02, and a word follows a space.
_LEADS = {"^": rf"\x02\W*{_FILLER}{{0,2}}", ".": rf"[\x02.?!:;,] \W*{_FILLER}?"}
_CLAUSE_END = r" *[.,?!:;]"
_BLANKS = "\t*#()[]"
_FOLDED = bytes.maketrans(f"{ascii_uppercase}{_BLANKS}".encode(), f"{ascii_lowercase}{' ' * len(_BLANKS)}".encode())
_PUNCTUATION = (("’", ""), ("´", ""), ("—", ", "), ("–", ", "), ("…", ". "), ("？", "? "), ("。", ". "), ("，", ", "))
_UNSPACED = re.compile(rb"[\xe3-\xe9]")  # how UTF-8 opens a Chinese or Japanese character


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
        self._names = list(cues)
        self._unspaced = unspaced  # further patterns for a cue, in scripts that have no word boundaries

    def mask(self, names: str) -> int:
        return sum(self.bit[name] for name in names.split())

    def names(self, mask: int) -> list[str]:
        names = []
        while mask:
            names.append(self._names[(mask & -mask).bit_length() - 1])
            mask &= mask - 1
        return names

    def found_in(self, text: str) -> int:
        is_ascii = text.isascii()
        if not is_ascii:
            for mark, plain in _PUNCTUATION:
                text = text.replace(mark, plain)
        data = text.encode(errors="replace").translate(_FOLDED, b"'\r").replace(b"\n", b". ")
        mask = self._spaced_matcher.mask(b"\x02 %b. " % data)
        return mask if is_ascii or not _UNSPACED.search(data) else mask | self._unspaced_matcher.mask(data + b". ")

    @cached_property
    def _spaced_matcher(self) -> "_Matcher":
        return _Matcher({self.bit[name]: _pattern(cue.phrases) for name, cue in self.cues.items() if cue.phrases})

    @cached_property
    def _unspaced_matcher(self) -> "_Matcher":
        return _Matcher({self.bit[name]: "|".join(phrases.split()) for name, phrases in self._unspaced.items()})


class _Matcher:
    def __init__(self, patterns: Mapping[int, str]) -> None:
        import re2

        options = re2.Options()
        options.max_mem = 32 << 20  # room for the automaton's states
        if all(map(str.isascii, patterns.values())):
            options.encoding = re2.Options.Encoding.LATIN1  # a byte at a time makes fewer states
        self._bits = list(patterns)
        self._set = re2.Set.SearchSet(options)
        for pattern in patterns.values():
            self._set.Add(pattern.encode())
        self._set.Compile()

    def mask(self, data: bytes) -> int:
        mask = 0
        for position in self._set.Match(data) or ():
            mask |= self._bits[position]
        return mask


def _pattern(phrases: str) -> str:
    by_lead: dict[str, list[str]] = {}
    for line in filter(None, map(str.strip, phrases.splitlines())):
        body = re.sub(r"\{([a-z_]+)\}", lambda name: f"(?:{_WORDS[name[1]]})", line.lstrip("^."))
        body = body.replace("~ ", r"(?:\w+ ){0,3}").replace(" ", " +").replace(" +?", " *").replace("$", _CLAUSE_END)
        by_lead.setdefault(_LEADS.get(line[0], " "), []).append(body)
    return "|".join(rf"{lead}(?:{'|'.join(bodies)})\W" for lead, bodies in by_lead.items())

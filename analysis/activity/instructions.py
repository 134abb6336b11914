"""Tells when two of the person's sentences give the same instruction, and words it as a line to keep."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import NamedTuple

from ..text.english import FILLER_WORDS, stem_of
from ..turns.stance import CHORES, FILLER, RULE

# These make a sentence an instruction, and say nothing of what it is about.
_ORDERING = ("always", "avoid", "keep", "must", "never", "possible", "prefer", "remember", "said", "stop", "told")
_FORBIDS = r"(?i)(?:(?:we|you) )?(?:never|do ?n[o'’]?t|stop|avoid|should(?:n'?t| not| never))|why \w+ \w+ (?:still )?us"
_QUESTION = r"(?i)^why \w+(?:['’]t| not)? (?:you|we) (?:still |not )?us(?:e|ing) "
_REMINDER = rf"(?i)^\W*{FILLER}(?:(?:i|i've) (?:already )?(?:told you|said)(?: before| already)?\W+(?:to |that )?)?"
_CONDITION = rf"(?:^|[,;:] +){FILLER}(if|when|whenever|unless|in|for|before|after)\b"
_FOR_NOW = r"\b(?:yet|for now|this time|this (?:one )?session|that command|exactly|never \w{4,}ing)\b"
_POINTING = r" (?:(?:for|on|in) (?:these|those|this)\b[^,;]*|here|please)$"
_STANDING = r"\b(?:always|must|every|before|after|when|whenever)\b"
_MARKUP = r"[*`]|^[ \t]*(?:[-+>#]+|\d+[.)])[ \t]"
_LONGEST_RULE = 400  # characters


class RuleWording(NamedTuple):
    chore: str  # its name in CHORES, if it is one
    line: str  # the instruction, without what led up to it
    forbids: bool
    words: frozenset[str]


@lru_cache(maxsize=8192)
def wording_of(sentence: str) -> RuleWording:
    rule = _compiled(RULE).search(sentence)
    start = rule.start() if rule else 0
    line = re.sub(_REMINDER, "", sentence[start:]).rstrip(" .?!")
    forbids = re.match(_FORBIDS, line) is not None
    if condition := _compiled(_CONDITION).search(sentence, 0, start):
        line = sentence[condition.start(1) :].rstrip(" .?!")  # without it, the rule would hold always
    line = re.sub(_QUESTION, "Do not use " if forbids else "Use ", line)
    chore = next((name for name, words in CHORES.items() if _compiled(words).search(sentence)), "")
    if chore and rule and (forbids or re.match(r"(?i)always|use|only|prefer", line)):
        chore = ""  # it says how, which a stock line would lose
    if _compiled(_FOR_NOW).search(line):
        return RuleWording(chore, line, forbids, frozenset())
    line = _compiled(_POINTING).sub("", line)
    return RuleWording(chore, f"{line[:1].upper()}{line[1:]}.", forbids, frozenset(_subject_words(line)))


def group_alike(sentences: Iterable[str]) -> dict[str, str]:
    """For each sentence, the name of its group: a chore, or the first sentence that said the same.

    A sentence that holds only for the moment has none.
    """
    groups: dict[str, str] = {}
    leaders: dict[str, list[str]] = {}  # by word
    for sentence in dict.fromkeys(sentences):
        own = wording_of(sentence)
        shared = Counter(leader for word in own.words for leader in leaders.get(word, ()))
        alike = (leader for leader, count in shared.most_common(5) if _says_the_same(own, wording_of(leader), count))
        if group := own.chore or next(alike, ""):
            groups[sentence] = group
        elif own.words:
            groups[sentence] = sentence
            for word in own.words:
                leaders.setdefault(word, []).append(sentence)
    return groups


def rules_in(document: str) -> list[RuleWording]:
    """The sentences of a Markdown file of instructions, whether each has a line to itself or they are wrapped."""
    text = re.sub(_MARKUP, lambda mark: "\n" if mark[0][-1].isspace() else "", document, flags=re.MULTILINE)
    passages = [*text.split("\n"), *re.split(r"\n\s*\n", text)]
    sentences = {each for passage in passages for each in re.split(r"(?<=[.?!]) ", " ".join(passage.split()))}
    rules = [(each, wording_of(each)) for each in sentences if len(each) <= _LONGEST_RULE]
    # "Run the tests with pytest" says how, and asks for nothing.
    return [rule if _compiled(_STANDING).search(each) else rule._replace(chore="") for each, rule in rules]


def is_among(rules: Iterable[RuleWording], line: str, chore: str = "") -> bool:
    """Whether one of the rules says what the line's first sentence does, or asks for that chore."""
    own = wording_of(re.sub(r" \(`.*?`\)", "", line).split(". ")[0])
    least = max(1, 0.7 * len(own.words))  # a heading of one word states no rule
    return any(
        (chore and rule.chore == chore)
        or ((shared := len(own.words & rule.words)) >= least and _says_the_same(own, rule, shared))
        for rule in rules
    )


def _says_the_same(one: RuleWording, other: RuleWording, shared: int) -> bool:
    fewer, more = sorted((len(one.words), len(other.words)))
    if one.forbids != other.forbids:
        return False
    if fewer <= 3:  # "pnpm, not npm" and "npm, not pnpm" have the same words
        return shared == fewer and more <= 3 * fewer and _subject_words(one.line)[0] == _subject_words(other.line)[0]
    return shared >= 0.7 * fewer and shared >= 0.3 * more


def _subject_words(line: str) -> list[str]:
    words = re.findall(r"[^\W_]+", line.lower())
    return [stem_of(word) for word in words if word not in FILLER_WORDS and word not in _ORDERING]


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)

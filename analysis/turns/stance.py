"""The little that insights need of what was said: how a turn judges the work, and the instructions in a prompt."""

import re
from functools import cache
from typing import Any

from ...parsers.core.model import Turn
from ..text.own_words import own_words
from ..text.redaction import presentable
from .facts import SpeechFacts

# Things that people keep asking for after the agent thought it had finished, in whatever words.
CHORES = {
    "tests": r"\b(?:add|write|need|include)(?: (?:a|an|some|more|the|unit|integration|e2e|regression)){0,2} "
    r"tests?\b|\b(?:have|are there|is there|got)(?: (?:a|any))? (?:tests?|test coverage)\b|\bsure .{0,20}is tested",
    "checks": r"\b(?:re-?)?run (?:the |all |all the )?(?:tests|test suite|lint|linter|linting|type ?check\w*|checks)\b",
    "docs": r"\b(?:update|add|add to|fix) (?:the |a )?(?:docs|documentation|readme|changelog)\b",
    "sync": r"\brebase (?:on |onto |off |against )?(?:the )?(?:origin/)?(?:main|master|parent|develop)\b"
    r"|\b(?:merge|update) from (?:origin/|our |the )?(?:main|master|parent|develop)\b",
    "main": r"\b(?:back|switch) to (?:main|master)\b|\bpull (?:in )?(?:the )?latest\b",
}
FILLER = r"(?:(?:and|but|also|so|ok|okay|no|yes|yeah|please|again|just|then|now|oh|btw)\W+)*"
RULE = (
    rf"(?:^|[,;:] +|\band +){FILLER}(?:always|never|do ?n[o'’]?t|stop \w+ing|avoid|use|prefer|only use|make sure"
    r"|remember|keep|(?:we|you) (?:always|never|only|use|must|should(?:n'?t| not| always| never)|do ?n[o'’]?t use)"
    r"|(?:i|i've) (?:already )?(?:told you|said)"
    r"|why (?:are|do|did)(?:n[o'’]?t| not)? (?:you|we) (?:still |not )?us(?:e|ing)"
    r"|(?:run|write|put) [^,;]*\b(?:before|after|first|instead|not|every))\b"
)
_PLEASED = (
    r"^\W*(?:(?:ok|okay|yes|yeah|yep)\W+)?(?:thanks|thank you|thx|perfect|great|awesome|excellent|lgtm|nice|brilliant"
    r"|(?:that |it |this |all )?(?:looks good|works|worked|fixed it|did it))\b|\b(?:works now|thanks|thank you)\W*$"
    r"|^(?:👍|谢谢|ありがとう)"
)
_RESERVED = r"\b(?:but|however|still|not|no|can you|could you|now (?:add|do|make|fix|let'?s))\b|n['’]t\b|\?"
_DONE = (
    r"^\W*(?:(?:perfect|great|excellent)\W+)?(?:(?:all )?done|fixed|implemented|committed|pushed|finished"
    r"|i(?:'ve| have) (?:\w+ly )?(?:fixed|implemented|added|updated|completed|created))\b"
    r"|\b(?:tests (?:now |are (?:now )?)?pass(?:ing|ed)?|(?:is|are) (?:now )?(?:complete|fixed|done)|now works)\b"
)
_STUCK = (
    r"\bi(?: (?:was|am)|'m) (?:not able|unable|stuck|blocked)\b|\bi give up\b|\bstill fail(?:s|ing)\b"
    r"|\bi (?:could ?n[o']?t|can ?n?[o']?t|was ?n[o']?t able to) (?:fix|get|resolve|make|solve|complete|proceed)\b"
)
_WRAPPED = re.compile(r"```.*?(?:```|\Z)|<([a-z][\w-]*)(?: [^<>\n]{0,200})?>\n.*?(?:</\1>|\Z)", re.DOTALL)
_SENTENCE_END = re.compile(r"(?<=[.?!]) +")
_SHORT_PROMPT, _LONG_PROMPT, _LONGEST_PROMPT = 160, 1500, 20_000
_REPLY_OPENING, _LONGEST_ORDER, _MOST_ORDERS = 200, 220, 6
_DONE_GIST, _STUCK_GIST = SpeechFacts("done"), SpeechFacts("stuck")


def speech_facts_of(turn: Turn) -> SpeechFacts | None:
    if turn.aside:
        return None
    if turn.kind == "agent":
        if turn.text.endswith(":"):  # it leads into a call, so it is nobody's last word
            return None
        found = _matcher(_DONE, _STUCK).Match(turn.text[:_REPLY_OPENING].encode(errors="replace"))
        return None if not found else _STUCK_GIST if 1 in found else _DONE_GIST
    if turn.kind != "human" or turn.role == "answer" or len(turn.text) > _LONGEST_PROMPT:
        return None
    is_short = len(turn.text) <= _SHORT_PROMPT
    pleased = is_short and _matcher(_PLEASED, _RESERVED).Match(turn.text.encode(errors="replace")) == [0]
    stated_rules = _orders(turn.text)
    return SpeechFacts("pleased" if pleased else "", stated_rules) if pleased or stated_rules else None


def _orders(prompt: str) -> tuple[str, ...]:
    if not _is_order(prompt.replace("\n", ", ").replace(". ", ", ").replace("? ", ", ").replace("! ", ", ")):
        return ()
    text = _WRAPPED.sub("\n", presentable(prompt)).strip()
    lines = text.split("\n")
    if len(text) > _LONG_PROMPT:  # the middle of a long prompt is a brief for one task, or something pasted
        lines = [lines[0], lines[-1]]
    sentences = (each.strip(" -*•") for line in lines if own_words(line) for each in _SENTENCE_END.split(line))
    stated_rules = (each for each in sentences if len(each) <= _LONGEST_ORDER and _is_order(each))
    return tuple(dict.fromkeys(stated_rules))[:_MOST_ORDERS]


def _is_order(text: str) -> bool:
    return bool(_matcher(RULE, *CHORES.values()).Match(text.replace("- ", ", ").encode(errors="replace")))


@cache
def _matcher(*patterns: str) -> Any:
    import re2

    matcher = re2.Set.SearchSet()
    for pattern in patterns:
        matcher.Add(f"(?i){pattern}")
    matcher.Compile()
    return matcher

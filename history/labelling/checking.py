"""Checks an answer against its request. It is untrusted: it is taken whole, or refused with what to mend."""

import re
from collections import defaultdict
from typing import Any

import msgspec
from msgspec import Struct

from ...analysis.text.hashing import stable_hash
from ...analysis.text.redaction import presentable
from ...analysis.text.sanitise import one_line
from ..review.validate import ReviewFailure, answer_in
from ..sessions.labels import AnchoredLabel, Label, LabelledChoice, LabelledRule
from .request import LabelRequest

_LONGEST_TEXT, _MOST_ALTERNATIVES, _MOST_PROBLEMS = 400, 10, 12
_SHORTEST_SENTENCE = 8  # bytes


class RefusedAnswer(ReviewFailure):
    """It is JSON, and the message says what is wrong with it."""


class _Decision(Struct):
    turn: int
    choice: str
    instead_of: list[str] | str | None = None
    why: str | None = None
    conflicts: str | int | None = None


class _Rule(Struct):
    rule: str
    turns: list[int]


class _Answer(Struct):
    request: str
    corrections: list[int]
    confusion: list[int]
    decisions: list[_Decision]
    rules: list[_Rule]


def answer_of(reply: str) -> dict[str, Any]:
    return answer_in(reply, "request", str)


def checked_labels(answer: dict[str, Any], request: LabelRequest) -> list[Label]:
    """One for each turn of the request."""
    try:
        given = msgspec.convert(answer, _Answer, strict=False)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise RefusedAnswer(f"The answer has the wrong shape: {one_line(presentable(str(error)))}.") from None
    if given.request != request.name:
        raise ReviewFailure(f"The answer is to another request than {request.name}.")
    check = _Check(request)
    trouble = {at for at in given.corrections if check.cites("corrections", at, "PERSON")}
    trouble |= {at for at in given.confusion if check.cites("confusion", at, "AGENT")}
    choices, rules = check.choices(given.decisions), check.rules(given.rules)
    if problems := list(dict.fromkeys(check.problems)):
        more = f"\n  and {len(problems) - _MOST_PROBLEMS} more" if len(problems) > _MOST_PROBLEMS else ""
        listed = "".join(f"\n  {each}" for each in problems[:_MOST_PROBLEMS])
        raise RefusedAnswer(f"Nothing was stored. Mend or remove these, and give the whole answer again:{listed}{more}")
    return [
        Label(at in trouble, tuple(dict.fromkeys(choices[at])), tuple(dict.fromkeys(rules[at])))
        for at in range(1, len(request.turns) + 1)
    ]


def anchored(request: LabelRequest, labels: list[Label]) -> list[AnchoredLabel]:
    pairs = zip(request.turns, labels, strict=True)
    return [AnchoredLabel(*place, label) for (_, places), label in pairs for place in places]


class _Check:
    def __init__(self, request: LabelRequest) -> None:
        self._request = request
        self.problems: list[str] = []

    def cites(self, field: str, number: int, *subjects: str) -> bool:
        turns = self._request.turns
        if not 1 <= number <= len(turns):
            self.problems.append(f"{field}: there is no turn {number}. The turns are 1 to {len(turns)}.")
        elif (subject := turns[number - 1][0]) not in subjects:
            self.problems.append(f"{field}: turn {number} is {subject}, and only {' or '.join(subjects)} turns count.")
        else:
            return True
        return False

    def choices(self, decisions: list[_Decision]) -> dict[int, list[LabelledChoice]]:
        cited = [each for each in decisions if self.cites("decisions", each.turn, "PERSON", "PLAN")]
        keys = [_key(f"{self._request.name} {each.turn} {_text(each.choice)}") for each in cited]
        others = {f"D{number}": key for number, key in enumerate(self._request.choices, 1)}
        others |= {str(each.turn): key for each, key in zip(cited, keys, strict=True)}
        found = defaultdict(list)
        for each, key in zip(cited, keys, strict=True):
            where, other = f"decisions, turn {each.turn}", str(each.conflicts or "").strip().upper()
            if other and (other not in others or other == str(each.turn)):
                self.problems.append(
                    f'{where}: "conflicts" must be a listed D number, another decision\'s turn, or "".'
                )
            rejected = [each.instead_of] if isinstance(each.instead_of, str) else each.instead_of or []
            alternatives = tuple(filter(None, map(_text, rejected[:_MOST_ALTERNATIVES])))
            choice, reason = self._sentence(where, each.choice), _text(each.why or "") or None
            found[each.turn].append(LabelledChoice(key, choice, alternatives, reason, others.get(other)))
        return found

    def rules(self, rules: list[_Rule]) -> dict[int, list[LabelledRule]]:
        known = {f"R{number}": rule for number, rule in enumerate(self._request.rules, 1)}
        found = defaultdict(list)
        for position, each in enumerate(rules, 1):
            if named := re.match(r"(?i)\s*(R\d{1,9})(?:$|[\s:.])", each.rule):
                if not (rule := known.get(named[1].upper())):
                    self.problems.append(f"rules: the request lists no {named[1]}. Write the rule as a sentence.")
                    continue
            else:
                sentence = self._sentence(f"rules, entry {position}", each.rule)
                rule = LabelledRule(_key(" ".join(re.findall(r"\w+", sentence.casefold()))), sentence)
            for number in each.turns:
                if self.cites("rules", number, "PERSON"):
                    found[number].append(rule)
        return found

    def _sentence(self, where: str, text: str) -> str:
        if len(text) > _LONGEST_TEXT or len(_text(text).encode()) < _SHORTEST_SENTENCE:
            self.problems.append(f"{where}: write one sentence that stands alone, of up to {_LONGEST_TEXT} characters.")
        return _text(text)


def _text(text: str) -> str:
    return one_line(presentable(text), _LONGEST_TEXT)


def _key(text: str) -> str:
    return f"{stable_hash(text):016x}"[-10:]
